"""The arguments and options that commands share.

Nothing in `cli` imports numpy, numba or a solver at module level, so that `--help` is instant.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, NamedTuple, TypedDict

from typer import Argument, Option

from e2exact.board.runtime.errors import Doubt, InputError
from e2exact.board.runtime.limits import DEFAULT_MEMORY_MB, Limits
from e2exact.cli.heartbeat import HEARTBEAT
from e2exact.cli.output import note
from e2exact.cli.reference import LIMITS, LONG_RUNS, METHOD, OUTPUT, READING, REGION, RULES

if TYPE_CHECKING:
    from e2exact.board.board import Board
    from e2exact.board.constraints import Ban
    from e2exact.board.puzzle import Clue, Puzzle
    from e2exact.board.region import Region
    from e2exact.board.run import Method
    from e2exact.instances.loading import ReadArguments

_LABEL_LENGTH = 200
_BOARD = (
    "A file, a viewer link in quotes, a known name such as cas-437 (fetch lists more), or - for "
    "standard input. A saved result also serves as a board."
)
_BOARDS = f"{_BOARD} Give several, or a file of many boards, to work on each in turn."
_PUZZLE = (
    "official for Eternity II, or a file, a viewer link in quotes, a known name (fetch lists "
    "them), or - for standard input. A board also serves as a puzzle."
)
_PUZZLES = f"{_PUZZLE} Give several to work on each in turn."
BoardArgument = Annotated[str, Argument(metavar="BOARD", help=_BOARD)]
BoardsArgument = Annotated[list[str], Argument(metavar="BOARD...", help=_BOARDS)]
PuzzleArgument = Annotated[str, Argument(metavar="PUZZLE", help=_PUZZLE)]
PuzzlesArgument = Annotated[list[str], Argument(metavar="PUZZLE...", help=_PUZZLES)]
JsonOption = Annotated[
    bool,
    Option(
        "--json",
        help="Print the answer as one JSON object, or as one line for each board of a batch. "
        "Notes and progress still go to standard error.",
        rich_help_panel=OUTPUT,
    ),
]
CluesOption = Annotated[
    Literal["keep", "none", "centre", "all"],
    Option(
        metavar="WHICH",
        help="Which clue pieces must stay in place. keep pins the input's own clues, and the "
        "official ones that the board already obeys; for official that is the centre "
        "clue. none pins no clue, centre the official centre clue, and all the five "
        "official clues, or another set's own. Default: keep.",
        rich_help_panel=RULES,
    ),
]


def parse_numbers(text: str, flag: str, example: str, count: int | None = None) -> tuple[int, ...]:
    """Read the comma-separated whole numbers of an option's value."""
    parts = re.split(r"[,\s]+", text.strip(", "))
    if not all(re.fullmatch(r"-?[0-9]{1,9}", p) for p in parts) or count not in (None, len(parts)):
        raise InputError(f"cannot read {flag} {text!r}", f"write it like {flag} {example}")
    return tuple(map(int, parts))


def parse_range(text: str, flag: str) -> tuple[int, int]:
    """Read `A-B`, or a single number, and return the first and the last number."""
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
        str | None,
        Option(
            metavar="PUZZLE",
            help="Check the board's pieces against this set. A board that only numbers its "
            "pieces takes their colours from it.",
            rich_help_panel=READING,
        ),
    ] = None
    format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Read the input in this format: link, result, site-board, site-json, site-csv, "
            "et2, placements, e2pieces, owen, heule, inf6102, inf6102-solution, pycsp3, "
            "libblackwood, nested-json, tiles or short-list. Default: it is inferred.",
            rich_help_panel=READING,
        ),
    ] = None
    side_order: Annotated[
        str | None,
        Option(
            metavar="ORDER",
            help="The order in which the input lists a piece's sides, such as NESW or NSWE. "
            "Default: it is inferred.",
            rich_help_panel=READING,
        ),
    ] = None
    rim: Annotated[
        str | None,
        Option(
            metavar="COLOUR",
            help="The input's name for the colour that faces outward. Default: it is inferred.",
            rich_help_panel=READING,
        ),
    ] = None
    hints: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Read clues from this file, each as a piece, a place and a rotation.",
            rich_help_panel=READING,
        ),
    ] = None
    convention: Annotated[
        str | None,
        Option(
            metavar="WORDS",
            help="How the hints, or else the board's placements, are written. Name the columns "
            "in order, each with the number that it counts from, as in "
            "piece1,row0,column0,cw.",
            rich_help_panel=READING,
        ),
    ] = None
    lifting: ClassVar[bool] = False

    @property
    def files(self) -> list[str | None]:
        """These files are read beside the source, and so must not be written."""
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
        """Read the board in `source`. A puzzle gives its empty board."""
        from e2exact.instances import load_board, load_lifted

        load = load_lifted if self.lifting else load_board
        return load(source, **self.arguments)

    def each(self, sources: Iterable[str]) -> "Iterator[tuple[str, Board | InputError]]":
        """Give every board of every source, or its error, with a label that says where it was."""
        from e2exact.instances.loading import each_board

        for source in sources:
            try:
                yield from each_board(source, self.arguments, lifting=self.lifting)
            except InputError as error:
                yield source[:_LABEL_LENGTH], error


@dataclass
class LiftingReadOptions(ReadOptions):
    """These are for the commands that accept a board whose rim faces inward."""

    lifting: ClassVar[bool] = True


@dataclass
class InspectOptions(LiftingReadOptions):
    """These are for the commands that solve nothing, and so only tell of a doubt."""

    def _tell(self, text: str) -> None:
        note(text)


@dataclass
class RegionOptions:
    top: Annotated[
        int | None, Option(metavar="N", help="Take the top N rows.", rich_help_panel=REGION)
    ] = None
    bottom: Annotated[
        int | None, Option(metavar="N", help="Take the bottom N rows.", rich_help_panel=REGION)
    ] = None
    left: Annotated[
        int | None, Option(metavar="N", help="Take the N leftmost columns.", rich_help_panel=REGION)
    ] = None
    right: Annotated[
        int | None,
        Option(metavar="N", help="Take the N rightmost columns.", rich_help_panel=REGION),
    ] = None
    rows: Annotated[
        str | None,
        Option(metavar="A-B", help="Take rows A to B, both included.", rich_help_panel=REGION),
    ] = None
    cells: Annotated[
        str | None,
        Option(
            metavar="I,J-K,...",
            help="Take these cells and ranges of cells. A cell's number is row × width + column.",
            rich_help_panel=REGION,
        ),
    ] = None
    block: Annotated[
        str | None,
        Option(
            metavar="ROW,COL,HEIGHT,WIDTH",
            help="Take the rectangle of this size whose top left cell is at ROW,COL.",
            rich_help_panel=REGION,
        ),
    ] = None
    frame: Annotated[
        bool, Option("--frame", help="Take the outer ring of cells.", rich_help_panel=REGION)
    ] = False
    halo: Annotated[
        int | None,
        Option(
            metavar="R",
            help="Take the cells within R steps of a cell that has a break or is empty.",
            rich_help_panel=REGION,
        ),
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


class PinsAndBans(TypedDict):
    pins: "list[Clue]"
    bans: "list[Ban]"


@dataclass
class RuleOptions:
    pin: Annotated[
        list[str] | None,
        Option(
            metavar="ROW,COL=PIECE/ROTATION",
            help="Require this piece in this cell, as in 1,2=139/0. Pieces count from 1, and a "
            "rotation is 0 to 3 clockwise quarter turns. You can repeat this option.",
            rich_help_panel=RULES,
        ),
    ] = None
    forbid: Annotated[
        list[str] | None,
        Option(
            metavar="ROW,COL=PIECE[/ROTATION]",
            help="Keep this piece out of this cell: in the given rotation, or else in all four. "
            "You can repeat this option.",
            rich_help_panel=RULES,
        ),
    ] = None

    def __post_init__(self) -> None:
        self._pins = [_parse_rule(text, "--pin", needs_rotation=True) for text in self.pin or ()]
        self._bans = [
            _parse_rule(text, "--forbid", needs_rotation=False) for text in self.forbid or ()
        ]

    def build(self, puzzle: "Puzzle") -> PinsAndBans:
        from e2exact.board.constraints import Ban
        from e2exact.board.puzzle import Clue

        def cell(rule: _Rule) -> int:
            if rule.row >= puzzle.height or rule.column >= puzzle.width:
                raise InputError(
                    f"the pin or ban at {rule.row},{rule.column} is off the board",
                    f"stay within rows 0-{puzzle.height - 1} and columns 0-{puzzle.width - 1}",
                )
            return rule.row * puzzle.width + rule.column

        return {
            "pins": [Clue(cell(pin), pin.piece - 1, pin.rotation or 0) for pin in self._pins],
            "bans": [Ban(cell(ban), ban.piece - 1, ban.rotation) for ban in self._bans],
        }


class _Rule(NamedTuple):
    """A pin or a ban as the user wrote it, with the piece counted from 1."""

    row: int
    column: int
    piece: int
    rotation: int | None


def _parse_rule(text: str, flag: str, *, needs_rotation: bool) -> _Rule:
    number = "([0-9]{1,9})"
    match = re.fullmatch(f"{number},{number}={number}(?:/{number})?", text.replace(" ", ""))
    if not match or (needs_rotation and match[4] is None):
        raise InputError(f"cannot read {flag} {text!r}", f"write it like {flag} 1,2=139/0")
    rotation = None if match[4] is None else int(match[4])
    return _Rule(int(match[1]), int(match[2]), int(match[3]), rotation)


@dataclass
class LimitOptions:
    time_limit: Annotated[
        float | None,
        Option(
            metavar="S",
            help="Stop after S seconds of work, and give the best that is known by then. "
            "Start-up and compiling do not count. Default: no limit, but 45 for mosaic, "
            "chain, backtrack and improve, 60 for rank, 120 for report, and 10 for "
            "count --estimate.",
            rich_help_panel=LIMITS,
        ),
    ] = None
    node_limit: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Stop after about N nodes, which are steps of the search. Unlike a time limit, "
            "this lets a run be repeated exactly. Default: no limit.",
            rich_help_panel=LIMITS,
        ),
    ] = None
    threads: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Work on N threads, from 1 to 1024. Default: one for each core.",
            rich_help_panel=LIMITS,
        ),
    ] = None
    seed: Annotated[
        int,
        Option(
            metavar="S",
            help="Make every random choice from this seed, from 0 to 2147483647. Default: 0.",
            rich_help_panel=LIMITS,
        ),
    ] = 0
    memory: Annotated[
        int | None,
        Option(
            metavar="MB",
            help="Use at most this many megabytes for the search's tables. Default: 2048, or "
            "half of a container's quota if that is less. hunt takes a quarter of the machine's.",
            rich_help_panel=LIMITS,
        ),
    ] = None

    @contextmanager
    def live(self) -> Iterator[Limits]:
        """Give the limits, and show the progress on standard error while the block runs."""
        with HEARTBEAT.following() as show:
            yield Limits(
                time_limit=self.time_limit,
                node_limit=self.node_limit,
                threads=self.threads,
                seed=self.seed,
                memory_mb=DEFAULT_MEMORY_MB if self.memory is None else self.memory,
                on_progress=show,
            )


@dataclass
class MethodOptions:
    method: Annotated[
        str,
        Option(
            metavar="NAME",
            help="How to solve. search is the package's own search, and mitm its "
            "meet-in-the-middle method. sat, maxsat, mip and cpsat use general solvers, and "
            "cover is exact cover, which allows no break. Default: auto, which takes "
            "search, or sat if you give --encoding.",
            rich_help_panel=METHOD,
        ),
    ] = "auto"
    solver: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The solver behind the method. For sat: cadical195 (the default), kissat, "
            "glucose, minisat and others; a wrong name lists them all. maxsat takes the "
            "same, but not kissat or lingeling. Both also take the path of an outside program, "
            "with its options in the same quotes; the bound then rests on its word. For mip: "
            "scip (the default), highs or cbc.",
            rich_help_panel=METHOD,
        ),
    ] = None
    encoding: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="How sat and maxsat state the puzzle: direct, seam or heule. Default: seam.",
            rich_help_panel=METHOD,
        ),
    ] = None
    checkpoint: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Save the search's progress in this file, and resume from it if it exists.",
            rich_help_panel=LONG_RUNS,
        ),
    ] = None
    scheduler: Annotated[
        str | None,
        Option(
            metavar="ADDRESS",
            help="Search on the Dask cluster at this address. The word local starts a cluster on "
            "this machine.",
            rich_help_panel=LONG_RUNS,
        ),
    ] = None

    def build(self) -> "Method":
        from e2exact.board.run import Method

        return Method(self.method, self.solver, self.encoding, self.checkpoint, self.scheduler)


@dataclass
class OutputOptions:
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Save in this file, in the format of its extension. For a command that solves "
            "or builds, .json and .jsonl hold the whole answer, which verify reads, and "
            "other formats such as .url, .et2 or .svg hold the board alone. An input is "
            "never overwritten.",
            rich_help_panel=OUTPUT,
        ),
    ] = None
    as_json: JsonOption = False
