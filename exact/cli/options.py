"""The arguments and options that commands share.

Nothing in `cli` imports numpy, numba or a solver at module level, so that `--help` is instant.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, TypedDict

from typer import Argument, Option

from e2exact.board.runtime.errors import Doubt, InputError
from e2exact.board.runtime.limits import Limits
from e2exact.cli.output import live_progress, note

if TYPE_CHECKING:
    from e2exact.board.board import Board
    from e2exact.board.constraints import Ban
    from e2exact.board.puzzle import Clue, Puzzle
    from e2exact.board.region import Region
    from e2exact.board.run import Method
    from e2exact.instances.loading import ReadArguments

_LABEL_LENGTH = 200
_SOURCES = "A bundled name, a file, a viewer link, or - for standard input."
BoardArgument = Annotated[str, Argument(metavar="BOARD", help=_SOURCES)]
BoardsArgument = Annotated[list[str], Argument(metavar="BOARD...", help=_SOURCES)]
PuzzleArgument = Annotated[str, Argument(metavar="PUZZLE", help=_SOURCES)]
PuzzlesArgument = Annotated[list[str], Argument(metavar="PUZZLE...", help=_SOURCES)]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON object.")]
CluesOption = Annotated[
    Literal["keep", "none", "centre", "all"],
    Option(help="Clues to pin. keep: the input's own, and official ones that the board obeys."),
]


def parse_numbers(text: str, flag: str, example: str, count: int | None = None) -> tuple[int, ...]:
    """The comma-separated whole numbers of an option's value."""
    parts = re.split(r"[,\s]+", text.strip(", "))
    if not all(re.fullmatch(r"-?[0-9]{1,9}", p) for p in parts) or count not in (None, len(parts)):
        raise InputError(f"cannot read {flag} {text!r}", f"write it like {flag} {example}")
    return tuple(map(int, parts))


def parse_range(text: str, flag: str) -> tuple[int, int]:
    """`A-B`, or a single number, as (first, last)."""
    match = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", text.strip())
    if not match or int(match[1]) > int(match[2] or match[1]):
        raise InputError(
            f"cannot use {flag} {text!r}", "give a number that is not negative, or a range like 0-3"
        )
    return int(match[1]), int(match[2] or match[1])


def parse_cells(text: str) -> tuple[int, ...]:
    cells: list[int] = []
    for part in re.split(r"[,\s]+", text.strip(", ")):
        match = re.fullmatch(r"(-?[0-9]{1,9})(?:-([0-9]{1,5}))?", part)
        if not match or (match[2] and not 0 <= int(match[1]) <= int(match[2])):
            raise InputError(f"cannot read --cells {text!r}", "write it like --cells 0-15,31")
        cells += range(int(match[1]), int(match[2] or match[1]) + 1)
    return tuple(cells)


@dataclass
class ReadOptions:
    puzzle: Annotated[
        str | None, Option(metavar="PUZZLE", help="Check the board's pieces against this set.")
    ] = None
    format: Annotated[
        str | None, Option(metavar="NAME", help="The input's format, if not recognised.")
    ] = None
    side_order: Annotated[
        str | None, Option(metavar="ORDER", help="The order of a piece's sides, like NESW or NSWE.")
    ] = None
    rim: Annotated[str | None, Option(metavar="COLOUR", help="The input's name for the rim.")] = (
        None
    )
    hints: Annotated[
        str | None, Option(metavar="FILE", help="Clues from a file: piece, place and rotation.")
    ] = None
    convention: Annotated[
        str | None,
        Option(
            metavar="WORDS", help="How placements or hints are written: piece1,row0,column0,cw."
        ),
    ] = None
    lifting: ClassVar[bool] = False

    @property
    def files(self) -> list[str | None]:
        """What is read beside the source, and so must not be written."""
        return [self.puzzle, self.hints]

    @property
    def arguments(self) -> "ReadArguments":
        return {
            "puzzle": self.puzzle,
            "format": self.format,
            "side_order": self.side_order,
            "rim": self.rim,
            "hints": self.hints,
            "convention": self.convention,
            "on_note": self._tell,
        }

    def _tell(self, text: str) -> None:
        # A solving command is about to refuse with these words, so it need not say them twice.
        if not isinstance(text, Doubt):
            note(text)

    def load(self, source: str) -> "Board":
        """The board in `source`; for a puzzle, its empty board."""
        from e2exact.instances import load_board, load_lifted

        return (load_lifted if self.lifting else load_board)(source, **self.arguments)

    def each(self, sources: Iterable[str]) -> "Iterator[tuple[str, Board | InputError]]":
        """Every board of every source, or its error, with a label that says where it was."""
        from e2exact.instances.loading import each_board

        for source in sources:
            try:
                yield from each_board(source, self.arguments, lifting=self.lifting)
            except InputError as error:
                yield source[:_LABEL_LENGTH], error


@dataclass
class LiftingReadOptions(ReadOptions):
    """For the commands that take a board whose rim faces inward."""

    lifting: ClassVar[bool] = True


@dataclass
class InspectOptions(LiftingReadOptions):
    """For the commands that solve nothing, and so only tell of a doubt."""

    def _tell(self, text: str) -> None:
        note(text)


@dataclass
class RegionOptions:
    top: Annotated[int | None, Option(metavar="N", help="The top N rows.")] = None
    bottom: Annotated[int | None, Option(metavar="N", help="The bottom N rows.")] = None
    left: Annotated[int | None, Option(metavar="N", help="The left N columns.")] = None
    right: Annotated[int | None, Option(metavar="N", help="The right N columns.")] = None
    rows: Annotated[str | None, Option(metavar="A-B", help="Rows A to B, from 0.")] = None
    cells: Annotated[
        str | None, Option(metavar="I,J-K,...", help="Cells and ranges, as row × width + column.")
    ] = None
    block: Annotated[str | None, Option(metavar="ROW,COL,HEIGHT,WIDTH", help="A rectangle.")] = None
    frame: Annotated[bool, Option("--frame", help="The outer ring.")] = False
    halo: Annotated[
        int | None, Option(metavar="R", help="The cells within R of a break or an empty cell.")
    ] = None

    def build(self) -> "Region | None":
        from e2exact.board.region import Region

        block = None
        if self.block is not None:
            row, column, height, width = parse_numbers(self.block, "--block", "0,0,2,2", count=4)
            block = row, column, height, width
        region = Region(
            top=self.top,
            bottom=self.bottom,
            left=self.left,
            right=self.right,
            rows=None if self.rows is None else parse_range(self.rows, "--rows"),
            cells=None if self.cells is None else parse_cells(self.cells),
            block=block,
            frame=self.frame,
            halo=self.halo,
        )
        return None if region == Region() else region


class Rules(TypedDict):
    pins: "list[Clue]"
    bans: "list[Ban]"


@dataclass
class RuleOptions:
    pin: Annotated[
        list[str] | None,
        Option(metavar="ROW,COL=PIECE/ROTATION", help="That piece, from 1, must lie there."),
    ] = None
    forbid: Annotated[
        list[str] | None,
        Option(metavar="ROW,COL=PIECE[/ROTATION]", help="That piece must not lie there."),
    ] = None

    def __post_init__(self) -> None:
        self._pins = [_parse_rule(text, "--pin", "") for text in self.pin or ()]
        self._bans = [_parse_rule(text, "--forbid", "?") for text in self.forbid or ()]

    def build(self, puzzle: "Puzzle") -> Rules:
        from e2exact.board.constraints import Ban
        from e2exact.board.puzzle import Clue

        def cell(row: int, column: int) -> int:
            if row >= puzzle.height or column >= puzzle.width:
                raise InputError(
                    f"the pin or ban at {row},{column} is off the board",
                    f"stay within rows 0-{puzzle.height - 1} and columns 0-{puzzle.width - 1}",
                )
            return row * puzzle.width + column

        return {
            "pins": [Clue(cell(r, c), piece - 1, turn or 0) for r, c, piece, turn in self._pins],
            "bans": [Ban(cell(r, c), piece - 1, turn) for r, c, piece, turn in self._bans],
        }


def _parse_rule(text: str, flag: str, optional: str) -> tuple[int, int, int, int | None]:
    number = "([0-9]{1,9})"
    match = re.fullmatch(
        f"{number},{number}={number}(?:/{number}){optional}", text.replace(" ", "")
    )
    if not match:
        raise InputError(f"cannot read {flag} {text!r}", f"write it like {flag} 1,2=139/0")
    return int(match[1]), int(match[2]), int(match[3]), None if match[4] is None else int(match[4])


@dataclass
class LimitOptions:
    time_limit: Annotated[float | None, Option(metavar="S", help="Stop after S seconds.")] = None
    node_limit: Annotated[
        int | None, Option(metavar="N", help="Stop searching after about N nodes; reproducible.")
    ] = None
    threads: Annotated[int | None, Option(metavar="N", help="Default: all cores.")] = None
    seed: Annotated[int, Option(metavar="S", help="Seed for every random choice.")] = 0
    memory: Annotated[int, Option(metavar="MB", help="Cap on the tables' memory.")] = 2048

    @contextmanager
    def live(self) -> Iterator[Limits]:
        """The limits, with progress shown on standard error while the block runs."""
        with live_progress() as show:
            yield Limits(
                time_limit=self.time_limit,
                node_limit=self.node_limit,
                threads=self.threads,
                seed=self.seed,
                memory_mb=self.memory,
                on_progress=show,
            )


@dataclass
class MethodOptions:
    method: Annotated[
        str, Option(metavar="NAME", help="auto, search, mitm, sat, maxsat, mip, cpsat or cover.")
    ] = "auto"
    solver: Annotated[
        str | None, Option(metavar="NAME", help="The back end of sat, maxsat or mip.")
    ] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="For sat and maxsat: direct, seam or heule.")
    ] = None
    checkpoint: Annotated[
        Path | None, Option(metavar="FILE", help="Save progress there, and resume from it.")
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Search on a Dask cluster; local starts one.")
    ] = None

    def build(self) -> "Method":
        from e2exact.board.run import Method

        return Method(self.method, self.solver, self.encoding, self.checkpoint, self.scheduler)


@dataclass
class OutputOptions:
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Save, in the format of FILE's extension."),
    ] = None
    as_json: JsonOption = False
