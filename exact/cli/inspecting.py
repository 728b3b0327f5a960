"""Commands that solve nothing: score, show, info, convert, generate and fetch."""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import e2exact
from e2exact.board.runtime.errors import InputError
from e2exact.cli.jobs import Invocation
from e2exact.cli.options import (
    BoardArgument,
    BoardsArgument,
    CluesOption,
    InspectOptions,
    JsonOption,
    OutputOptions,
    PuzzleArgument,
    RegionOptions,
)
from e2exact.cli.output import BAD_INPUT, note
from e2exact.cli.printing import Answer
from e2exact.cli.reference import OUTPUT
from e2exact.cli.terminal import shown_link

if TYPE_CHECKING:
    from e2exact.board.board import Board

ToOption = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="Write this format: link, site-board, et2, placements, inf6102-solution, "
        "e2pieces, owen, heule, inf6102, site-csv, site-json, pycsp3, svg or png. "
        "Default: the format of the file's extension.",
        rich_help_panel=OUTPUT,
    ),
]


def score(
    boards: BoardsArgument,
    read: InspectOptions,
    clues: CluesOption = "keep",
    as_json: JsonOption = False,
) -> None:
    """Check that a board is legal, and score it.

    The score is the number of edges whose two colours match. For Eternity II, 480 is perfect. Many
    boards give one line each.

    Examples:
        e2exact score cas-437
    """
    from e2exact.board.lifted import LiftedBoard
    from e2exact.instances.inspection import score_loaded

    def work(board: "Board", number: int | None) -> Answer:
        given = read.puzzle is not None
        if not isinstance(board, LiftedBoard):
            found = score_loaded(board, clues, given=given)
            return Answer(found.to_json(), [str(found)])
        found = score_loaded(board, "none", given=given)
        if number is None:
            note(f"error: {board.refusal}")
        line = f"Not a legal board: {board.lying}."
        return Answer({**found.to_json(), "error": str(board.refusal)}, [line], code=BAD_INPUT)

    Invocation(OutputOptions(as_json=as_json)).run_each(boards, read, work)


def show(
    board: BoardArgument,
    region: RegionOptions,
    read: InspectOptions,
    out: OutputOptions,
    numbers: Annotated[bool, Option("--numbers", help="Draw each piece's number on it.")] = False,
) -> None:
    """Draw a board, a puzzle or a saved result.

    The picture is printed as text, or saved with -o as .svg or .png. A region that you name is
    marked in it.

    Examples:
        e2exact show cas-437
        e2exact show cas-437 --rows 7-8 -o board.png
    """

    def work() -> Answer:
        picture = e2exact.show(board, region.build(), numbers=numbers, **read.arguments)
        legal = not picture.to_json()["faults"]
        link = e2exact.viewer_link(picture.board) if picture.board.placed and legal else None
        if out.output:
            picture.save(out.output)
        if out.output or out.as_json:
            return Answer({**picture.to_json(), "url": link}, [f"Wrote {out.output}."])
        text = picture.text(ansi=sys.stdout.isatty() and not os.environ.get("NO_COLOR"))
        if link:
            text += f"\n{shown_link(link)}"
        return Answer({}, raw=f"{text}\n".encode())

    Invocation(out, [board, *read.files], "itself").run(work)


def info(
    source: PuzzleArgument,
    read: InspectOptions,
    out: OutputOptions,
    expected: Annotated[
        bool,
        Option(
            "--expected",
            help="Add Brendan Owen's estimate of the number of solutions, and of the nodes that "
            "a search needs. -o saves its plot as .svg or .png, or the answer as .json.",
        ),
    ] = False,
    clues: CluesOption = "keep",
) -> None:
    """List facts about a puzzle's pieces, colours and clues.

    This also gives any simple reason why the puzzle can have no perfect board.

    Examples:
        e2exact info official --expected
    """
    if out.output and not expected:
        raise InputError("-o saves the estimate or its plot", "add --expected")

    def work() -> Answer:
        found = e2exact.info(source, expected=expected, clues=clues, **read.arguments)
        draw = found.expected.save if found.expected else None
        return Answer(found.to_json(), str(found).split("\n"), draw=draw)

    Invocation(out, [source, *read.files], "picture").run(work)


def convert(
    source: BoardArgument,
    region: RegionOptions,
    read: InspectOptions,
    out: OutputOptions,
    target: Annotated[
        Path | None,
        Argument(
            metavar="[FILE]",
            help="The file to write, as with -o. Without one, or with -, the text is printed.",
        ),
    ] = None,
    to: ToOption = None,
) -> None:
    """Write a board or a puzzle in another format.

    A note says what the new format cannot hold, such as the clues. A region is emptied, apart from
    its clues. That makes a prefix: a partial board whose best endgame band or rank can find.

    Examples:
        e2exact convert cas-437 board.et2
        e2exact convert cas-437 prefix.url --bottom 3
        e2exact convert official --to owen
    """
    if target and out.output:
        raise InputError("there are two targets", "give only one, with -o")
    target = target or out.output
    target = None if target == Path("-") else target

    def work() -> Answer:
        done = _noted(e2exact.convert(source, target, region.build(), to=to, **read.arguments))
        if target:
            return Answer(done.to_json(), [f"Wrote {target} in the format {done.format}."])
        document = {**done.to_json(), "text": done.data.decode(errors="replace")}
        return Answer(document, raw=None if out.as_json else done.data)

    Invocation(OutputOptions(target, out.as_json), [source, *read.files], "itself").run(work)


def generate(
    size: Annotated[
        str,
        Argument(
            metavar="SIZE",
            help="The side of a square board, such as 8, or its height and width, such as 6x8.",
        ),
    ],
    out: OutputOptions,
    colours: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Use N inner colours. Default: the official puzzle's number, scaled to the size.",
        ),
    ] = None,
    frame_colours: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Use N colours between the pieces of the frame. With 0 the frame uses the inner "
            "colours. Default: the official puzzle's number, scaled to the size.",
        ),
    ] = None,
    seed: Annotated[
        int,
        Option(
            metavar="S",
            help="Make the puzzle from this seed. The same seed gives the same puzzle. Default: 0.",
        ),
    ] = 0,
    clues: Annotated[
        int, Option(metavar="N", help="Give N cells of the solution as clues. Default: 0.")
    ] = 0,
    damage: Annotated[
        int,
        Option(
            metavar="N",
            help="Swap N pairs of pieces in the solution, and write that board. Default: 0.",
        ),
    ] = 0,
    board: Annotated[
        bool, Option("--board", help="Write the solved board, and not only its pieces.")
    ] = False,
    to: ToOption = None,
) -> None:
    """Make a puzzle that has a perfect solution.

    This writes the puzzle's pieces, or its solved board, whole or damaged. Without -o the text is
    printed.

    Examples:
        e2exact generate 6 --seed 1 -o puzzle.json
        e2exact generate 6x8 --damage 3 -o damaged.url
    """
    from e2exact.instances.saving import choose_format

    match = re.fullmatch(r"([0-9]{1,9})(?:[x×X]([0-9]{1,9}))?", size.strip())
    if not match:
        raise InputError(f"cannot read the size {size!r}", "write it like 8 or 6x8")
    height = int(match[1])
    width = int(match[2]) if match[2] else height
    planted = e2exact.generate(
        width,
        height,
        colours=colours,
        frame_colours=frame_colours,
        seed=seed,
        damage=damage,
        clues=clues,
    )
    made = planted if board or damage else e2exact.Board.empty(planted.puzzle)

    def work() -> Answer:
        if out.output:
            done = _noted(e2exact.convert(made, out.output, to=to))
            if not out.as_json:
                return Answer({}, [f"Wrote {out.output} in the format {done.format}."])
        if out.as_json:
            return Answer({}, raw=e2exact.convert(made, to=choose_format(made, ".json")).data)
        return Answer({}, raw=_noted(e2exact.convert(made, to=to or choose_format(made))).data)

    Invocation(out, saves="itself").run(work)


def fetch(
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[NAME...]",
            help="The boards and puzzles to download. Without a name, all known names are listed.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List or download published boards and puzzles.

    Every command accepts these names, and downloads the file when it first needs it. Use fetch to
    see the names and their makers, or to download ahead of time.

    Examples:
        e2exact fetch
        e2exact fetch mcgavin-469
    """
    from e2exact.instances.downloads import cache_folder

    def work() -> Answer:
        data, folder = e2exact.fetch(*names or ()), cache_folder()
        lines = [f"{d.name:18}{'cached' if d.cached else '':8}{d.credit}" for d in data]
        document = {"folder": str(folder), "data": [each.to_json() for each in data]}
        return Answer(document, [*lines, f"The cache is {folder}."])

    Invocation(OutputOptions(as_json=as_json)).run(work)


def _noted(done: "e2exact.Conversion") -> "e2exact.Conversion":
    for text in done.notes:
        note(f"note: {text}")
    return done
