"""The shape of each kind of saved answer: which fields it has, and what each may hold.

A file that does not have its shape is *damaged*, which is bad input. A file that has it may still
be *false*, which is for `statements.py` to find. A field is listed here only if `verify` checks it
or counts it as a remark. Any other field, at any depth, is reported as not checked.
"""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from e2exact.board.board import EMPTY
from e2exact.board.runtime.documents import Document, check_version
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.validation import refusal
from e2exact.board.runtime.wording import printable
from e2exact.checking import certificate

_LONGEST_NAME = 80
_CURE = "use an undamaged copy"


def _puzzle_size(info: ValidationInfo) -> int:
    return int(info.context or 0)


def _damaged(field: str | None, reason: str) -> InputError:
    return InputError(f"bad {field} in the file: {reason}", _CURE)


def _check_range(values: list[int], first: int, last: int, info: ValidationInfo) -> list[int]:
    for value in values:
        if not first <= value <= last:
            raise _damaged(info.field_name, f"{value} is not between {first} and {last}")
    return values


def _check_indices(values: list[int], info: ValidationInfo) -> list[int]:
    return _check_range(values, 0, _puzzle_size(info) - 1, info)


def _check_placements(values: list[int], info: ValidationInfo) -> list[int]:
    return _check_range(values, EMPTY, 4 * _puzzle_size(info) - 1, info)


def _check_whole_board(values: list[int], info: ValidationInfo) -> list[int]:
    if len(values) != _puzzle_size(info):
        raise _damaged(
            info.field_name, f"it has {len(values)} cells for {_puzzle_size(info)} pieces"
        )
    return values


Indices = Annotated[list[int], AfterValidator(_check_indices)]  # of cells, or of pieces
Placements = Annotated[list[int], AfterValidator(_check_placements)]
WholeBoard = Annotated[Placements, AfterValidator(_check_whole_board)]
Piece = Annotated[list[NonNegativeInt], Field(min_length=4, max_length=4)]
Pin = tuple[int, int, int]
Ban = tuple[int, int, int | None]
Verdict = Literal["rigid", "no-perfect-refill", "improvable", "open"]
# In a board, other programs write whole numbers as 3.0 or "3".
LooseInt = Annotated[int, Field(strict=False)]


class Fields(BaseModel):
    """A JSON object whose unknown fields are kept, so that they can be named."""

    model_config = ConfigDict(strict=True, extra="allow", defer_build=True)


class Remarks(Fields):
    """These fields say how an answer came about. No claim depends on them."""

    name: str | None = None
    source: str | None = None
    done: str | None = None
    method: str | None = None
    seconds: float | None = None
    interrupted: bool | None = None
    statistics: dict[str, Any] | None = None
    seed: int | None = None


class PlanFields(Fields):
    order: list[int]
    weights: list[int]
    budget: int
    searched: bool = True


class ProofFields(Fields):
    format_version: int
    format: Literal["drat"] = "drat"
    file: str
    sha256: str
    max_breaks: NonNegativeInt
    encoding: str | None
    encoding_version: int
    at_most_one: str | None = None
    forbidden_colours: bool | None = None
    one_to_one: bool | None = None
    solver: str | None = None
    seconds: float | None = None

    @field_validator("format_version")
    @classmethod
    def _is_not_newer(cls, version: int) -> int:
        check_version({"format_version": version}, certificate.FORMAT_VERSION, "certificate")
        return version


class PuzzleFields(Fields):
    """A puzzle and the board that stood on it before the work."""

    width: PositiveInt
    height: PositiveInt
    pieces: list[Piece]
    placements_before: WholeBoard
    pinned: Indices
    official: bool
    motifs_order: str | None
    name: str | None

    @model_validator(mode="after")
    def _has_a_piece_for_each_cell(self) -> Self:
        if self.width * self.height != len(self.pieces):
            raise _damaged("pieces", f"{len(self.pieces)} do not fill {self.width}×{self.height}")
        return self


class FreeCellFields(Fields):
    cells: Indices
    pool: Indices
    max_breaks: NonNegativeInt | None


class RuleFields(Fields):
    pins: list[Annotated[Pin, Field(strict=False)]] = []
    bans: list[Annotated[Ban, Field(strict=False)]] = []
    target: int | None = None


class BoundFields(FreeCellFields, RuleFields, Remarks):
    """What a result says about its free cells, apart from the board itself."""

    status: Literal["optimal", "infeasible", "bounded", "unknown"]
    lower_bound: int
    bound_rests_on: str | None = None
    breaks_before: int | None
    breaks: int | None
    score: int | None
    score_bound: int | None = None
    max_score: int | None = None
    url: str | None = None
    method: str
    seconds: float
    interrupted: bool
    statistics: dict[str, Any]
    plan: PlanFields | None
    proof: ProofFields | None


class WholeResultFields(PuzzleFields, BoundFields):
    format_version: int
    placements: WholeBoard | None
    board_edges: str | None


class ProvedRegionFields(Fields):
    name: str
    cells: Indices
    breaks: int
    plan: PlanFields | None = None  # `certify` adds it.


class ResultFields(WholeResultFields):
    """A result, with the fields that a builder adds."""

    score_before: int | None = None
    proved: list[ProvedRegionFields] = []
    filled_last: dict[str, list[int]] | None = None
    settings: dict[str, Any] | None = None
    version: str | None = None


class CountFields(PuzzleFields, FreeCellFields, RuleFields, Remarks):
    format_version: int
    count: int | None
    at_least: NonNegativeInt
    plan: PlanFields | None = None


class HaloFields(Fields):
    radius: int
    component: int | None


class WholeHaloFields(HaloFields, WholeResultFields):
    """A region of a rigidity report of version 1, which is a whole result."""


class CompactHaloFields(HaloFields, BoundFields):
    """A region of a rigidity report of version 2, which leaves out the board."""

    filling: Placements | None


class BoardBeforeFields(PuzzleFields, FreeCellFields):
    """The board of a rigidity report, which is saved as a problem with no free cell."""


class ScopeFields(Fields):
    radius: NonNegativeInt
    first_radius: NonNegativeInt
    metric: Literal["manhattan", "chebyshev"]
    per_component: bool
    component: int | None
    keep_frame: bool
    perfect: bool
    joint: bool | None = None
    pinned: Indices = []
    text: str | None = None


class RadiusFields(Fields):
    radius: int
    verdict: Verdict


class RigidityFields(Remarks):
    format_version: int
    board_before: BoardBeforeFields
    scope: ScopeFields
    verdict: Verdict
    bound_rests_on: str | None = None
    radii: list[RadiusFields] = []
    perfect: bool | None = None
    score_before: int | None = None
    score: int | None = None
    board_edges: str | None = None
    url: str | None = None
    width: int | None = None
    height: int | None = None
    pieces: list[Piece] = []
    board: Placements = []


class WholeRigidityFields(RigidityFields):
    regions: list[WholeHaloFields]


class CompactRigidityFields(RigidityFields):
    regions: list[CompactHaloFields]


class HintFields(Fields):
    pos: LooseInt
    piece: LooseInt
    rot: LooseInt


class BoardFields(Remarks):
    """A board that was saved with its score."""

    format_version: int
    score: int
    max_score: int | None = None
    breaks: int | None = None
    placed: int | None = None
    size: LooseInt | None = None
    width: LooseInt | None = None
    height: LooseInt | None = None
    board: list[LooseInt | None] | list[list[LooseInt | None]] | None = None
    board_edges: str | None = None
    url: str | None = None
    pieces: list[list[LooseInt | str] | str] | None = None
    hints: list[HintFields] | None = None
    doubt: str | None = None


class RecombinationFields(BoardFields):
    status: Literal["optimal", "bounded"]
    score_before: int
    upper_bound: int
    solver: str
    parents: list[WholeBoard]


def check_shape(document: Document, shape: type[Fields], kind: str) -> list[str]:
    """Refuse a damaged document. Return the names of its unknown fields, each name once."""
    try:
        fields = shape.model_validate(document, context=_count_pieces(document))
    except ValidationError as error:
        first = error.errors()[0]
        # In the path to a field, pydantic also names the types that it tried, such as "list[int]".
        first["loc"] = tuple(step for step in first["loc"] if "[" not in str(step))
        raise refusal(first, kind, _CURE) from None
    return sorted(set(_unknown_fields(fields, "")))


def _count_pieces(document: Document) -> int:
    """Count the pieces, which set the range of cells and placements."""
    for holder in (document.get("board_before"), document):
        if isinstance(holder, dict) and isinstance(holder.get("pieces"), list):
            return len(holder["pieces"])
    return 0


def _unknown_fields(value: object, path: str) -> Iterator[str]:
    """Name each by its path, such as `proved.note`. The items of a list share one path."""
    if isinstance(value, Fields):
        for name in value.model_extra or ():
            yield path + printable(name[:_LONGEST_NAME])
        for name in type(value).model_fields:
            yield from _unknown_fields(getattr(value, name), f"{path}{name}.")
    elif isinstance(value, list) and value and isinstance(value[0], Fields):
        for item in value:
            yield from _unknown_fields(item, path)
