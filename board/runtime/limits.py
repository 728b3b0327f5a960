"""What a run may spend, and what it reports meanwhile. `clock.py` enforces the limits."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from e2exact.board.runtime.arguments import read_fields
from e2exact.board.runtime.errors import InputError

MAX_THREADS = 1024
UNLIMITED = 2**62


class _Unchosen(int):
    """A default, which can be told from the same number given by a user."""


DEFAULT_MEMORY_MB: int = _Unchosen(2048)


@dataclass(frozen=True, kw_only=True)
class Progress:
    """A snapshot of a running job, for `on_progress`.

    Every attribute but `stage` is None where the job has nothing to say.

    Attributes:
        stage: What the job is doing, in words.
        lower_bound: The fewest breaks that are still possible.
        breaks: The breaks of the best filling so far.
        score: The best score so far.
        nodes_per_second: The speed of the search.
        fraction: The share of this stage that is done, from 0 to 1.
        seconds_left: A low and a high estimate of the time that is left.
        seconds: The time so far.
        width: For a builder, the width of its beam.
        boards: For a builder, the number of boards that have the best score.
    """

    stage: str
    lower_bound: int | None = None
    breaks: int | None = None
    score: int | None = None
    nodes_per_second: float | None = None
    fraction: float | None = None
    seconds_left: tuple[float, float] | None = None
    seconds: float | None = None
    width: int | None = None
    boards: int | None = None


@dataclass(frozen=True, kw_only=True)
class Limits:
    """When to stop, and what the work may use.

    Attributes:
        time_limit: The most seconds of solving. Start-up and compilation do not count.
        node_limit: This caps a search's work in place of its time, so that a run can be repeated
            exactly.
        threads: The default is every core that the process may use, within a container's quota.
        seed: The seed of every random choice.
        memory_mb: This caps the tables. The default is lowered to fit a container's quota.
        on_progress: A function that is called with a `Progress` from time to time.
    """

    time_limit: float | None = None
    node_limit: int | None = None
    threads: int | None = None
    seed: int = 0
    memory_mb: int = DEFAULT_MEMORY_MB
    on_progress: Callable[[Progress], None] | None = None

    def __post_init__(self) -> None:
        for name in ("node_limit", "memory_mb"):
            # These two are rough, so a fraction or infinity has a plain meaning.
            if isinstance(value := getattr(self, name), float) and value >= 0:
                object.__setattr__(self, name, int(min(value, UNLIMITED)))
        if self.on_progress is False:  # type: ignore[comparison-overlap]
            object.__setattr__(self, "on_progress", None)  # This allows `verbose and show`.
        memory_is_chosen = self.memory_is_chosen
        read_fields(self)
        if not memory_is_chosen:
            object.__setattr__(self, "memory_mb", DEFAULT_MEMORY_MB)
        if self.time_limit is not None and not self.time_limit >= 0:
            raise InputError(f"a time limit of {self.time_limit} is impossible", "use 0 or more")
        if self.node_limit is not None and self.node_limit < 0:
            raise InputError(f"a node limit of {self.node_limit} is impossible", "use 0 or more")
        if self.threads is not None and not 1 <= self.threads <= MAX_THREADS:
            raise InputError(f"cannot run on {self.threads} threads", f"use 1 to {MAX_THREADS}")
        if not 0 <= self.seed < 2**31:
            raise InputError(f"the seed {self.seed} is out of range", f"use 0 to {2**31 - 1}")
        if self.memory_mb < 1:
            raise InputError(f"a memory cap of {self.memory_mb} MB is too small", "use 1 or more")

    @property
    def memory_is_chosen(self) -> bool:
        """Whether `memory_mb` was given. If not, a job may fit it to the machine."""
        return not isinstance(self.memory_mb, _Unchosen)

    def less(self, seconds: float) -> "Limits":
        """Return these limits for a job that has already spent so many seconds."""
        if self.time_limit is None:
            return self
        return replace(self, time_limit=max(0.0, self.time_limit - seconds))
