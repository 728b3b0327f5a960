"""Commands that solve nothing: score, show, info, convert, generate and fetch."""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import e2exact
from e2exact.board.runtime.errors import InputError
from e2exact.cli.jobs import Answer, Invocation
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

if TYPE_CHECKING:
    from e2exact.board.board import Board

ToOption = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="The format to write: link, site-board, et2, placements, inf6102-solution, "
        "e2pieces, owen, heule, inf6102, site-csv, site-json, pycsp3, svg or png.",
    ),
]


def score(
    boards: BoardsArgument,
    read: InspectOptions,
    clues: CluesOption = "keep",
    as_json: JsonOption = False,
) -> None:
    """Check and score boards. Many boards give one line each."""
    from e2exact.board.lifted import LiftedBoard
    from e2exact.instances.inspection import score_loaded

    def work(board: "Board", number: int | None) -> Answer:
        lifted = isinstance(board, LiftedBoard)
        found = score_loaded(board, "none" if lifted else clues, given=read.puzzle is not None)
        if not isinstance(board, LiftedBoard):
            return Answer(found.to_json(), [str(found)])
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
    numbers: Annotated[bool, Option("--numbers", help="Draw each piece's number.")] = False,
) -> None:
    """Draw a board, a puzzle or a saved result: as text, or with -o as SVG or PNG."""

    def work() -> Answer:
        picture = e2exact.show(board, region.build(), numbers=numbers, **read.arguments)
        legal = not picture.to_json()["faults"]
        link = e2exact.viewer_link(picture.board) if picture.board.placed and legal else None
        if out.output:
            picture.save(out.output)
        if out.output or out.as_json:
            return Answer({**picture.to_json(), "url": link}, [f"Wrote {out.output}."])
        text = picture.text(ansi=sys.stdout.isatty() and not os.environ.get("NO_COLOR"))
        return Answer({}, raw="".join(f"{part}\n" for part in (text, link) if part).encode())

    Invocation(out, [board, *read.files], "itself").run(work)


def info(
    source: PuzzleArgument,
    read: InspectOptions,
    out: OutputOptions,
    expected: Annotated[
        bool, Option("--expected", help="Add Owen's estimate of the solutions and the nodes.")
    ] = False,
    clues: CluesOption = "keep",
) -> None:
    """Facts about a puzzle, and any simple reason why it has no perfect board."""
    if out.output and not expected:
        raise InputError("-o saves the estimate or its plot", "add --expected")

    def work() -> Answer:
        found = e2exact.info(source, expected=expected, clues=clues, **read.arguments)
        draw = found.expected.save if found.expected else None
        return Answer(found.to_json(), str(found).split("\n"), draw=draw)

    Invocation(out, [source, *read.files], "picture").run(work)


def convert(
    source: BoardArgument,
    read: InspectOptions,
    out: OutputOptions,
    target: Annotated[Path | None, Argument(metavar="[FILE]", help="The same as -o.")] = None,
    to: ToOption = None,
) -> None:
    """Write a board or puzzle in another format, and say what that cannot hold."""
    if target and out.output:
        raise InputError("there are two targets", "give only one, with -o")
    target = target or out.output
    target = None if target == Path("-") else target

    def work() -> Answer:
        done = _noted(e2exact.convert(source, target, to=to, **read.arguments))
        if target:
            return Answer(done.to_json(), [f"Wrote {target} as {done.format}."])
        document = {**done.to_json(), "text": done.data.decode(errors="replace")}
        return Answer(document, raw=None if out.as_json else done.data)

    Invocation(OutputOptions(target, out.as_json), [source, *read.files], "itself").run(work)


def generate(
    size: Annotated[str, Argument(metavar="SIZE", help="A side like 8, or HEIGHTxWIDTH like 6x8.")],
    out: OutputOptions,
    colours: Annotated[
        int | None, Option(metavar="N", help="Inner colours. Default: by size, as in the official.")
    ] = None,
    frame_colours: Annotated[
        int | None, Option(metavar="N", help="Colours along the frame; 0 shares the inner ones.")
    ] = None,
    seed: Annotated[int, Option(metavar="S", help="The same seed gives the same puzzle.")] = 0,
    clues: Annotated[int, Option(metavar="N", help="Give N cells of the solution as clues.")] = 0,
    damage: Annotated[
        int, Option(metavar="N", help="Swap N pairs of pieces. Implies --board.")
    ] = 0,
    board: Annotated[
        bool, Option("--board", help="Write the planted board, and not just its pieces.")
    ] = False,
    to: ToOption = None,
) -> None:
    """Make a puzzle that has a perfect board, or that board, whole or damaged."""
    from e2exact.instances.saving import choose_format

    match = re.fullmatch(r"([0-9]{1,9})(?:[x×X]([0-9]{1,9}))?", size.strip())
    if not match:
        raise InputError(f"cannot read the size {size!r}", "write it like 8 or 6x8")
    planted = e2exact.generate(
        int(match[2] or match[1]),
        int(match[1]),
        colours=colours,
        frame_colours=frame_colours,
        seed=seed,
        damage=damage,
        clues=clues,
    )
    made = planted if board or damage else e2exact.Board.empty(planted.puzzle)

    def work() -> Answer:
        if out.output or not out.as_json:
            name = to or (None if out.output else choose_format(made))
            done = _noted(e2exact.convert(made, out.output, to=name))
        if out.as_json:
            return Answer({}, raw=e2exact.convert(made, to=choose_format(made, ".json")).data)
        lines = [f"Wrote {out.output} as {done.format}."]
        return Answer({}, lines, raw=None if out.output else done.data)

    Invocation(out, saves="itself").run(work)


def fetch(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME...]", help="Default: list all names.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List or download the published boards and puzzles that are known by name."""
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


COMMANDS = (score, show, info, convert, generate, fetch)
