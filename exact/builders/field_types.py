"""The types of the fields of schedules and presets, as pydantic checks them.

Pydantic takes a tenth of a second to load, so import this module only where a check is made.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, WrapValidator

from e2exact.builders.orders import SYMMETRIES
from e2exact.builders.settings import as_whole


def _as_flag(value: Any) -> Any:
    """People also write 0 and 1 for false and true."""
    return bool(value) if value in (0, 1) else value


def _as_label(value: Any) -> Any:
    """A preset may be named after a score or a year."""
    return str(value) if isinstance(value, int | float) else value


def _as_written(value: Any, check: Callable[[Any], Any]) -> Any:
    """A weight of 1 must not become 1.0, since a stored beam names its run by the preset's text."""
    check(value)
    return value


_WHOLE = BeforeValidator(as_whole)
_MOST = 2**40

Whole = Annotated[int, _WHOLE]
Count = Annotated[int, Field(ge=0, le=_MOST), _WHOLE]
Symmetry = Annotated[int, Field(ge=0, le=SYMMETRIES - 1), _WHOLE]
Weight = Annotated[float, Field(ge=0, le=1000), WrapValidator(_as_written)]
Flag = Annotated[bool, BeforeValidator(_as_flag)]
Label = Annotated[str, BeforeValidator(_as_label)]
TailCells = Annotated[int, Field(ge=1, le=64), _WHOLE]
LiftedCells = Annotated[int, Field(ge=1, le=_MOST), _WHOLE]

# The backtracker needs each cell to come after its two neighbours towards the first corner.
BacktrackingOrder = Literal["corner", "rows", "diagonal", "pejic"]
BeamOrder = Literal["corner", "rows", "spiral", "rings", "zigzag", "diagonal", "pejic"]
Selector = Literal["random", "broken", "near", "band", "ring", "chessboard"]
Filler = Literal["greedy", "exact", "hungarian", "beam"]


@dataclass
class ScheduleFields:
    favoured: tuple[Whole, ...]
    quotas: tuple[tuple[Count, Count], ...]
    breaks: tuple[Count, ...]
    tail_rows: Count


@dataclass
class PresetHeading:
    name: Label
    command: Literal["mosaic", "backtrack", "improve"]


@dataclass
class MosaicParts:
    scans: tuple[tuple[BeamOrder, Symmetry], ...]
    cell_weight: Weight
    pair_weight: Weight
    patch_weight: Weight
    scarcity_weight: Weight
    tails: tuple[tuple[TailCells, Count], ...]


@dataclass
class BacktrackParts:
    scans: tuple[tuple[BacktrackingOrder, Symmetry], ...]
    schedule: dict[str, Any]  # `Schedule` checks what is inside.
    frame: Flag
    guided: Flag
    group: Count
    frame_breaks_from: Count
    ladder: Count
    least_depth: Count
    cell_breaks: Annotated[int, Field(ge=1, le=3), _WHOLE]
    mask: tuple[Count, ...]
    tails: tuple[tuple[TailCells, Count], ...]


@dataclass
class ImproveParts:
    operators: tuple[tuple[Selector, Filler, LiftedCells], ...]
    temperature: Weight
    traps: Count


# The parts that each command has, in the order in which a preset's file lists them.
PARTS: dict[str, type] = {
    "mosaic": MosaicParts,
    "backtrack": BacktrackParts,
    "improve": ImproveParts,
}
