"""A preset says which of its builder's parts are switched on. docs/presets.md explains each one."""

from dataclasses import dataclass, fields, replace

from e2exact.board.public import public
from e2exact.board.puzzle import Puzzle
from e2exact.board.runtime.arguments import refusal
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, write_json
from e2exact.board.runtime.validation import validated
from e2exact.builders.backtrack.rules import Rules
from e2exact.builders.backtrack.schedule import Schedule, trusted_schedule
from e2exact.builders.orders import Scan
from e2exact.builders.settings import as_document, given_fields

FORMAT_VERSION = 1
_SEE_EXAMPLE = "--preset NAME --print-preset shows a valid one"


@dataclass(frozen=True, kw_only=True)
class Preset:
    """A strategy for one builder.

    Make one from keywords: its `command`, and the parts that are listed in
    docs/presets.md#the-parts. The parts are attributes too. Each is off unless it is given. For
    `backtrack`, give at least a `schedule`.

    Attributes:
        command: The builder that it is for: `"mosaic"`, `"backtrack"` or `"improve"`.

    Methods:
        save: Write it as JSON.
        to_json: Return what `save` writes, as a dictionary.
    """

    command: str
    name: str = ""

    # These two are for mosaic and backtrack.
    scans: tuple[tuple[str, int], ...] = ()
    tails: tuple[tuple[int, int], ...] = ()

    # These are for mosaic.
    cell_weight: float = 0
    pair_weight: float = 0
    patch_weight: float = 0
    scarcity_weight: float = 0

    # These are for backtrack. `Rules` explains the parts that it reads, and has their defaults.
    schedule: Schedule = trusted_schedule()  # noqa: RUF009 (it is frozen)
    frame: bool = Rules.frame
    guided: bool = False
    group: int = Rules.group
    cell_breaks: int = Rules.cell_breaks
    frame_breaks_from: int = Rules.frame_breaks_from
    mask: tuple[int, ...] = Rules.mask
    ladder: int = Rules.ladder
    least_depth: int = Rules.least_depth

    # These are for improve.
    operators: tuple[tuple[str, str, int], ...] = ()
    temperature: float = 0
    traps: int = 0

    def __post_init__(self) -> None:
        from e2exact.builders.field_types import PARTS, PresetHeading

        schedule = _as_schedule(self.schedule)
        given = _as_document({**vars(self), "schedule": schedule})
        checked = _checked_fields(PresetHeading, given)
        checked |= _checked_fields(PARTS[checked["command"]], given)
        defaults = {
            field.name: field.default for field in fields(Preset) if field.name != "command"
        }
        for name, default in _as_document(defaults).items():
            if name not in checked and given[name] != default:
                raise InputError(
                    f"bad {name} in the preset: {self.command} has no such part", _SEE_EXAMPLE
                )
        # From here on, every list is a tuple and every number is Python's own.
        vars(self).update(defaults | checked, schedule=schedule)
        if self.command == "backtrack" and len(self.scans) > 1:
            raise InputError("the backtracker follows one scan", "list only one in the preset")
        if self.traps and not self.operators:
            raise InputError("the preset has traps, but nothing to repair with", "add operators")

    @property
    def needs_corpus(self) -> bool:
        weights = self.cell_weight, self.pair_weight, self.patch_weight, self.scarcity_weight
        return any(weights) or self.traps > 0 or self.guided

    def check_command(self, command: str) -> None:
        if command != self.command:
            raise InputError(f"that preset is not for {command}", f"use it with {self.command}")

    def check(self, puzzle: Puzzle) -> None:
        """Refuse a preset that was written for another puzzle."""
        if self.group:
            # These quotas count the pieces outside the group, and not the favoured colours.
            replace(self.schedule, quotas=()).check(puzzle)
            outside = max(0, int((puzzle.cell_rims == 0).sum()) - self.group)
            if any(count > outside for _, count in self.schedule.quotas):
                raise InputError(
                    f"the preset's group leaves out {outside} pieces", "lower its quotas"
                )
        else:
            self.schedule.check(puzzle)
        if max(self.mask, default=0) >= puzzle.size:
            raise InputError("the preset's mask runs off the board", f"use 0 to {puzzle.size - 1}")

    def to_json(self) -> Document:
        from e2exact.builders.field_types import PARTS

        values = _as_document(vars(self))
        names = ["name", "command", *(field.name for field in fields(PARTS[self.command]))]
        return {"format_version": FORMAT_VERSION, **{name: values[name] for name in names}}

    @public
    def save(self, path: FilePath) -> None:
        write_json(path, self.to_json())

    @classmethod
    def from_json(cls, document: Document) -> "Preset":
        given = given_fields(document, Preset, "command", FORMAT_VERSION, _SEE_EXAMPLE)
        if given["command"] == "backtrack" and "schedule" not in given:
            raise InputError("a preset for backtrack needs a schedule", _SEE_EXAMPLE)
        return cls(**given)


def backtracking_rules(preset: Preset) -> Rules:
    """Translate a preset for `backtrack` into what the backtracker itself reads."""
    rules = Rules(
        schedule=preset.schedule,
        tails=preset.tails,
        frame=preset.frame,
        group=preset.group,
        cell_breaks=preset.cell_breaks,
        frame_breaks_from=preset.frame_breaks_from,
        mask=preset.mask,
        ladder=preset.ladder,
        least_depth=preset.least_depth,
    )
    return replace(rules, scan=Scan(*preset.scans[0])) if preset.scans else rules


def _as_document(values: Document) -> Document:
    return as_document({**values, "schedule": values["schedule"].to_json()})


def _checked_fields(kind: type, given: Document) -> Document:
    """Check those of the given values that the dataclass `kind` has a field for."""
    own = {field.name: given[field.name] for field in fields(kind)}
    return dict(vars(validated(kind, own, "preset", _SEE_EXAMPLE)))


def _as_schedule(value: object) -> Schedule:
    if isinstance(value, Schedule):
        return value
    if isinstance(value, dict):
        return Schedule.from_json(value)
    raise refusal("the preset's schedule", value, "give a Schedule, or its JSON object")
