"""A preset: which of its builder's parts are switched on. docs/presets.md explains each field."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, replace
from typing import Any

from e2exact.board.puzzle import Puzzle
from e2exact.board.runtime.documents import Document, check_version, integer
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, write_json
from e2exact.builders.backtrack.schedule import Schedule
from e2exact.builders.orders import PRESET_ORDERS, SYMMETRIES

FORMAT_VERSION = 1
SEE_EXAMPLE = "--preset NAME --print-preset shows a valid one"
SELECTORS = ("random", "broken", "near", "band", "ring", "chessboard")
FILLERS = ("greedy", "exact", "hungarian", "beam")
# The backtracker needs each cell to come after the two on the side of the first corner.
_BACKTRACKING_ORDERS = ("corner", "rows", "diagonal", "pejic")
_MOST = 2**40

Reader = Callable[[Any], Any]


def _number(least: int, most: int, *, whole: bool = True) -> Reader:
    def read(value: Any) -> Any:
        if type(value) is not float or whole:
            integer(value)
        if not least <= value <= most:
            raise ValueError(f"{value} is not from {least} to {most}")
        return value

    return read


def _among(choices: Collection[object]) -> Reader:
    def read(value: Any) -> Any:
        if value not in tuple(choices):
            raise ValueError(f"{value!r:.40} is not one of {', '.join(map(json.dumps, choices))}")
        return value

    return read


def _list_of(*readers: Reader) -> Reader:
    """Of single values; or with several readers, of rows."""

    def row(values: Any) -> Any:
        if len(values) != len(readers):
            raise ValueError(f"{values!r:.40} does not have {len(readers)} items")
        return tuple(read(value) for read, value in zip(readers, values, strict=True))

    return lambda items: tuple(map(row if len(readers) > 1 else readers[0], items))


def _schedule(value: Any) -> Schedule:
    return value if isinstance(value, Schedule) else Schedule.from_json(value)


_WEIGHT, _COUNT, _FLAG = _number(0, 1000, whole=False), _number(0, _MOST), _among((False, True))
_SYMMETRY, _CELLS = _number(0, SYMMETRIES - 1), _number(1, _MOST)
_TAILS = _list_of(_number(1, 64), _COUNT)
# The fields that each command has a part for.
_FIELDS: dict[str, dict[str, Reader]] = {
    "mosaic": {
        "scans": _list_of(_among(PRESET_ORDERS), _SYMMETRY),
        **dict.fromkeys(("cell_weight", "pair_weight", "patch_weight", "scarcity_weight"), _WEIGHT),
        "tails": _TAILS,
    },
    "backtrack": {
        "scans": _list_of(_among(_BACKTRACKING_ORDERS), _SYMMETRY),
        "schedule": _schedule,
        **dict.fromkeys(("frame", "guided"), _FLAG),
        **dict.fromkeys(("group", "frame_breaks_from", "ladder", "least_depth"), _COUNT),
        "cell_breaks": _number(1, 3),
        "mask": _list_of(_COUNT),
        "tails": _TAILS,
    },
    "improve": {
        "operators": _list_of(_among(SELECTORS), _among(FILLERS), _CELLS),
        "temperature": _WEIGHT,
        "traps": _COUNT,
    },
}


@dataclass(frozen=True, kw_only=True)
class Preset:
    """Each part is off unless it is given. For `backtrack`, give at least a `schedule`."""

    command: str
    name: str = ""
    scans: tuple[tuple[str, int], ...] = ()
    tails: tuple[tuple[int, int], ...] = ()

    cell_weight: float = 0
    pair_weight: float = 0
    patch_weight: float = 0
    scarcity_weight: float = 0

    schedule: Schedule = Schedule()  # noqa: RUF009 (it is frozen)
    frame: bool = False
    guided: bool = False
    group: int = 0
    cell_breaks: int = 1
    frame_breaks_from: int = 0
    mask: tuple[int, ...] = ()
    ladder: int = 0
    least_depth: int = 0

    operators: tuple[tuple[str, str, int], ...] = ()
    temperature: float = 0
    traps: int = 0

    def __post_init__(self) -> None:
        readers = {"command": _among(_FIELDS), "name": str, **_FIELDS.get(str(self.command), {})}
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            try:
                if name in readers:
                    object.__setattr__(self, name, readers[name](value))
                elif value != field.default:
                    raise ValueError(f"{self.command} has no such part")
            except (TypeError, ValueError) as error:
                cause = error.cause if isinstance(error, InputError) else error
                raise InputError(f"bad {name} in the preset: {cause}", SEE_EXAMPLE) from error
        if self.command == "backtrack" and len(self.scans) > 1:
            raise InputError("the backtracker follows one scan", "list only one in the preset")
        if self.traps and not self.operators:
            raise InputError("the preset has traps, but nothing to repair with", "add operators")

    @property
    def needs_corpus(self) -> bool:
        weights = self.cell_weight, self.pair_weight, self.patch_weight, self.scarcity_weight
        return any((*weights, self.traps, self.guided))

    def check_command(self, command: str) -> None:
        if command != self.command:
            raise InputError(f"that preset is not for {command}", f"use it with {self.command}")

    def check(self, puzzle: Puzzle) -> None:
        """Refuse a preset that was written for another puzzle."""
        # A group's quotas count pieces, and not the favoured colours.
        replace(self.schedule, quotas=() if self.group else self.schedule.quotas).check(puzzle)
        outside = max(0, int((puzzle.cell_rims == 0).sum()) - self.group)
        if self.group and any(count > outside for _, count in self.schedule.quotas):
            raise InputError(f"the preset's group leaves out {outside} pieces", "lower its quotas")
        if max(self.mask, default=0) >= puzzle.size:
            raise InputError("the preset's mask runs off the board", f"use 0 to {puzzle.size - 1}")

    def to_json(self) -> Document:
        own = {name: getattr(self, name) for name in ("name", "command", *_FIELDS[self.command])}
        document: Document = json.loads(json.dumps(own, default=Schedule.to_json))
        return {"format_version": FORMAT_VERSION, **document}

    def save(self, path: FilePath) -> None:
        write_json(path, self.to_json())

    @classmethod
    def from_json(cls, document: Document) -> "Preset":
        if not isinstance(document, dict) or "command" not in document:
            raise InputError("a preset is a JSON object with the field command", SEE_EXAMPLE)
        check_version({"format_version": 1, **document}, FORMAT_VERSION, "preset")
        values = {name: value for name, value in document.items() if name != "format_version"}
        if unknown := values.keys() - {field.name for field in fields(cls)}:
            raise InputError(f"a preset has no field {min(unknown)!r:.40}", SEE_EXAMPLE)
        if values["command"] == "backtrack" and "schedule" not in values:
            raise InputError("a preset for backtrack needs a schedule", SEE_EXAMPLE)
        return cls(**values)
