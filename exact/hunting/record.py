"""What a hunt's checkpoint holds beside a builder's ledger."""

from dataclasses import asdict, dataclass, field

from e2exact.board.runtime.documents import Document, check_version
from e2exact.board.runtime.validation import validated

FORMAT_VERSION = 1


@dataclass(frozen=True)
class FinishedBeam:
    """One beam's own nodes and its best score. `total_nodes` is the hunt's work when it ended."""

    nodes: int
    score: int
    total_nodes: int


@dataclass(frozen=True)
class RunningBeam:
    width: int
    fraction: float
    nodes: int


@dataclass(frozen=True)
class Proof:
    """A region that is proved optimal."""

    name: str
    cells: tuple[int, ...]
    breaks: int


@dataclass
class Proving:
    """What the prover has done for the board with these `placements`."""

    placements: tuple[int, ...] = ()
    proved: list[Proof] = field(default_factory=list)
    last_effort: int = 0  # the nodes that its last turn was allowed
    settled: bool = False  # whether that turn ended with nodes to spare


@dataclass
class Record:
    beams: list[FinishedBeam] = field(default_factory=list)
    running: RunningBeam | None = None
    gains: list[tuple[int, int]] = field(default_factory=list)  # the work, and each new best score
    proving: Proving = field(default_factory=Proving)
    prover_nodes: int = 0
    format_version: int = FORMAT_VERSION

    def to_json(self) -> Document:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Document) -> "Record":
        check_version(saved, FORMAT_VERSION, "hunt's checkpoint")
        return validated(cls, saved, "checkpoint", "use an undamaged copy")
