"""The function `hunt`."""

from dataclasses import replace
from typing import Unpack

from e2exact.board.public import LimitFields, public
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.limits import Limits
from e2exact.board.runtime.machine import usable_memory_mb
from e2exact.builders.built import Built
from e2exact.builders.job import starting_board
from e2exact.hunting.job import run_hunt
from e2exact.instances import Source

# Unless it is told otherwise, a hunt takes this share of the machine's memory, up to so much. More
# would gain little, and would make the saved beam a burden on the disk.
_MEMORY_SHARE = 0.25
_MOST_MEMORY_MB = 16 * 1024


@public
def hunt(
    puzzle: Source,
    folder: FilePath,
    *,
    clues: str = "keep",
    limits: Limits | None = None,
    scheduler: str | None = None,
    **fields: Unpack[LimitFields],
) -> Built:
    """Build better and better boards, until a limit or Ctrl-C. The same call resumes.

    It also ends with a board that is perfect, or is proved optimal.

    Args:
        folder: Where it keeps `best.json`, `boards.jsonl`, `index.html` and its checkpoint. The
            folder is made if need be.
        scheduler: The address of a Dask scheduler whose workers are to share the work, or "local".
    """
    return run_hunt(starting_board(puzzle, clues), folder, _for_this_machine(limits), scheduler)


def _for_this_machine(limits: Limits | None) -> Limits:
    limits = limits or Limits()
    # The boards depend on the memory, and under a node limit they must not depend on the machine.
    if limits.memory_is_chosen or limits.node_limit is not None:
        return limits
    return replace(limits, memory_mb=min(int(_MEMORY_SHARE * usable_memory_mb()), _MOST_MEMORY_MB))
