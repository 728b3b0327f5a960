"""Why a job ended before its limits did."""

from dataclasses import dataclass
from enum import Enum, auto

from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import OUT_OF_MEMORY


class Reason(Enum):
    SIGNAL = auto()
    CLUSTER_LOST = auto()
    SOLVER_LOST = auto()
    OUT_OF_MEMORY = auto()


@dataclass(frozen=True)
class Stop:
    """A reason, and the words that complete the sentence "It stopped because ..."."""

    reason: Reason
    text: str


SIGNALLED = Stop(Reason.SIGNAL, "it was interrupted")
MEMORY_RAN_OUT = Stop(Reason.OUT_OF_MEMORY, OUT_OF_MEMORY)


class SideFailureError(Exception):
    """Something beside the work has failed. What the work found until then still holds."""

    reason: Reason

    @property
    def stop(self) -> Stop:
        return Stop(self.reason, str(self))


def with_failure(statistics: Document, failure: Stop | None) -> Document:
    """Add a failure's words to an answer's statistics, where readers of its JSON look for them."""
    return statistics if failure is None else {**statistics, "error": failure.text}
