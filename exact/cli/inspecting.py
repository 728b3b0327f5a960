"""Commands that solve nothing: score, show, info, convert and generate."""

import itertools
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from e2exact.board.runtime.errors import InputError
from e2exact.cli.options import (
    BoardArgument,
    BoardsArgument,
    CluesOption,
    JsonOption,
    OutputOptions,
    PuzzleArgument,
    ReadOptions,
    RegionOptions,
)
from e2exact.cli.output import BAD_INPUT, answer, note

if TYPE_CHECKING:
    from e2exact.instances.inspection import Score

ToOption = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="The format to write: link, site-board, et2, inf6102-solution, e2pieces, owen, heule, "
        "inf6102, site-csv, site-json, pycsp3, svg or png.",
    ),
]


def score(
    boards: BoardsArgument,
    read: ReadOptions,
    clues: CluesOption = "keep",
    as_json: JsonOption = False,
) -> None:
    """Check and score boards. Many boards give one line each."""
    scores = _scores(boards, clues, read)
    opening = list(itertools.islice(scores, 2))
    if len(opening) == 1:
        only = opening[0][1]
        if isinstance(only, InputError):
            raise only
        answer(only.to_json(), str(only), as_json=as_json)
        return
    failed = False
    for label, outcome in itertools.chain(opening, scores):
        if isinstance(outcome, InputError):
            failed = True
            answer({"source": label, "error": str(outcome)}, f"error: {outcome}", as_json=as_json)
        else:
            answer({"source": label, **outcome.to_json()}, f"{label}: {outcome}", as_json=as_json)
    raise Exit(BAD_INPUT if failed else 0)


def show(
    board: BoardArgument, region: RegionOptions, read: ReadOptions, out: OutputOptions
) -> None:
    """Draw a board, a puzzle or a saved result: as text, or with -o as SVG or PNG."""
    from e2exact.instances import inspection, viewer_link

    if out.output:
        inspection.check_not_input(out.output, board, read.puzzle)
    picture = inspection.show(board, region.build(), **read.arguments)
    link = viewer_link(picture.board) if picture.board.placed else None
    if out.output:
        picture.save(out.output)
    if out.output or out.as_json:
        answer({**picture.to_json(), "url": link}, f"Wrote {out.output}.", as_json=out.as_json)
    else:
        print(picture.text(ansi=sys.stdout.isatty() and not os.environ.get("NO_COLOR")))
        if link:
            print(link)


def info(source: PuzzleArgument, read: ReadOptions, as_json: JsonOption = False) -> None:
    """Facts about a puzzle, and any simple reason why it has no perfect board."""
    from e2exact.instances import facts

    found = facts.info(source, **read.arguments)
    answer(found.to_json(), *str(found).split("\n"), as_json=as_json)


def convert(
    source: BoardArgument,
    read: ReadOptions,
    out: OutputOptions,
    target: Annotated[Path | None, Argument(metavar="[FILE]", help="The same as -o.")] = None,
    to: ToOption = None,
) -> None:
    """Write a board or puzzle in another format, and say what that cannot hold."""
    from e2exact.instances import inspection

    if target and out.output:
        raise InputError("there are two targets; give only one, with -o")
    target = target or out.output
    target = None if target == Path("-") else target
    done = inspection.convert(source, target, to=to, **read.arguments)
    _tell(done.notes)
    if target:
        answer(done.to_json(), f"Wrote {target} as {done.format}.", as_json=out.as_json)
    elif out.as_json:
        answer({**done.to_json(), "text": done.data.decode(errors="replace")}, as_json=True)
    else:
        sys.stdout.buffer.write(done.data)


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
    from e2exact import instances
    from e2exact.board.board import Board
    from e2exact.instances.inspection import convert
    from e2exact.instances.saving import choose_format

    match = re.fullmatch(r"([0-9]{1,9})(?:[x×X]([0-9]{1,9}))?", size.strip())
    if not match:
        raise InputError(f"cannot read the size {size!r}; write it like 8 or 6x8")
    planted = instances.generate(
        int(match[2] or match[1]),
        int(match[1]),
        colours=colours,
        frame_colours=frame_colours,
        seed=seed,
        damage=damage,
        clues=clues,
    )
    made = planted if board or damage else Board.empty(planted.puzzle)
    if out.output or not out.as_json:
        done = convert(made, out.output, to=to or (None if out.output else choose_format(made)))
        _tell(done.notes)
    if out.as_json:
        sys.stdout.buffer.write(convert(made, None, to=choose_format(made, ".json")).data)
    elif out.output:
        answer({}, f"Wrote {out.output} as {done.format}.", as_json=False)
    else:
        sys.stdout.buffer.write(done.data)


def _tell(notes: Sequence[str]) -> None:
    for text in notes:
        note(f"note: {text}")


def _scores(
    sources: list[str], clues: str, read: ReadOptions
) -> Iterator[tuple[str, "Score | InputError"]]:
    from e2exact.instances.inspection import score_all

    for source in sources:
        try:
            yield from score_all(source, clues=clues, **read.arguments)
        except InputError as error:
            yield source[:200], error


COMMANDS = (score, show, info, convert, generate)
