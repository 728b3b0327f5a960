"""Writes boards in any format, and finds out what was lost by reading them back."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from e2exact.board.board import EMPTY, Board
from e2exact.board.clues import pin_clues
from e2exact.board.pictures.picture import KINDS as PICTURES, Picture
from e2exact.board.public import public
from e2exact.board.puzzle import Piece, Puzzle, canonical
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, atomic_writer, check_writable
from e2exact.instances.formats import FORMATS, Format, recognise_format
from e2exact.instances.formats.links import link_notes
from e2exact.instances.parsing.assembly import assemble
from e2exact.instances.parsing.content import Content, file_of
from e2exact.instances.parsing.parsed import Reading, quoted

_WRITABLE = [*(name for name, entry in FORMATS.items() if entry.write), *PICTURES]
_BY_EXTENSION = {
    extension: [name for name, other in FORMATS.items() if extension in other.extensions]
    for entry in FORMATS.values()
    for extension in entry.extensions
} | {f".{kind}": [kind] for kind in PICTURES}


def check_target(
    path: FilePath, format: str | None = None, *, puzzle: Puzzle | None = None
) -> None:
    """Refuse a file that `save_board` could not write, before the work that would fill it.

    With `puzzle`, also refuse a format that cannot hold the size or the colours of its boards.
    """
    check_writable(path)
    _check_format(path, format)
    if puzzle is not None:
        board = _laid_out(Board.empty(puzzle))
        target = FORMATS.get(_format_name(board, path, format))
        if target and target.write:
            target.write(board)


def check_not_input(target: FilePath, *sources: object) -> None:
    for source in sources:
        if isinstance(source, str | os.PathLike) and os.path.isfile(target):  # noqa: PTH113
            found = file_of(source)
            if found and os.path.samestat(found, os.stat(target)):  # noqa: PTH116
                raise InputError(f"{target} is also the input", "write to another file")


@public
def save_board(board: Board, path: FilePath, format: str | None = None) -> list[str]:
    """Write a board to `path` atomically, and return notes on what the format could not hold.

    The `format` is by default that of the extension. `board` must be a `Board`, and no other
    source.
    """
    check_target(path, format)
    _, data, notes = render([board], path, format)
    with atomic_writer(path) as stream:
        stream.write(data)
    return notes


def render(
    boards: Sequence[Board], path: FilePath, format: str | None
) -> tuple[str, bytes, list[str]]:
    """The format chosen, the file's bytes, and notes on what it cannot hold."""
    _check_format(path, format)
    name = _format_name(boards[0], path, format)
    if len(boards) > 1 and (name in PICTURES or not FORMATS[name].one_line):
        raise InputError(
            f"the format {name} holds one board, not {len(boards)}",
            "pick one with FILE#N, or write links or JSON",
        )
    if name in PICTURES:
        return name, Picture(boards[0]).encode(name), []
    written = [_write(board, FORMATS[name]) for board in boards]
    notes = dict.fromkeys(note for _, notes in written for note in notes)
    return name, "".join(text for text, _ in written).encode(), list(notes)


def choose_format(board: Board, extension: str = ".txt") -> str:
    """The format that an extension stands for, given what there is to write."""
    names = _BY_EXTENSION[extension]
    if extension == ".txt" and (
        board.board_edges is None or (not board.placed and board.puzzle.clues)
    ):
        # A run must not lose its board or clues to a plain format; every reader goes by content.
        if board.placed:
            return "site-board"
        return "heule" if board.puzzle.width >= board.puzzle.height else "site-json"
    return names[0] if board.placed else names[-1]


def _format_name(board: Board, path: FilePath, format: str | None) -> str:
    return format.lower() if format else choose_format(board, Path(path).suffix.lower())


def _check_format(path: FilePath, format: str | None) -> None:
    if format is None and Path(path).suffix.lower() not in _BY_EXTENSION:
        raise InputError(
            f"cannot tell a format from the name {path}", f"end it in {', '.join(_BY_EXTENSION)}"
        )
    if format is not None and format.lower() not in _WRITABLE:
        raise InputError(f"cannot write the format {quoted(format)}", f"use {', '.join(_WRITABLE)}")


def _write(board: Board, target: Format) -> tuple[str, list[str]]:
    assert target.write is not None
    notes = []
    if target.holds_boards and not board.placed and target.name != "site-board":
        board = _laid_out(board)
        if EMPTY in board.placements:
            raise InputError("these pieces cannot all lie on the board", "use a format for puzzles")
        notes.append(f"the format {target.name} holds boards, so the pieces are laid out unsolved")
    text = target.write(board)
    notes += link_notes(board) if target.name == "link" else []
    return text, notes + _losses(board, text, target)


def _laid_out(board: Board) -> Board:
    """Each piece in some cell that it fits, if there is one, with the clues in place."""
    board = pin_clues(board)
    puzzle = board.puzzle
    offers = defaultdict(list)
    for piece in reversed(board.unplaced_pieces):
        offers[int(puzzle.placement_rims[4 * piece]).bit_count()].append(piece)
    placements = list(board.placements)
    for cell in range(puzzle.size):
        if placements[cell] == EMPTY:
            stock = offers[int(puzzle.cell_rims[cell]).bit_count()]
            turns = range(4 * stock[-1], 4 * stock.pop() + 4) if stock else ()
            placements[cell] = next((p for p in turns if puzzle.fits(cell, p)), EMPTY)
    return Board(puzzle, tuple(placements))


def _losses(board: Board, text: str, target: Format) -> list[str]:
    puzzle = board.puzzle
    lacks = f"the format {target.name} cannot hold"
    notes = []
    if board.placed and not target.holds_boards:
        notes.append(f"{lacks} placements, so only the pieces are written")
    try:
        content = Content("", text)
        entry = next(recognise_format(content).read(content))
        back = assemble(entry.read(Reading()), None, []).puzzle
    except InputError:
        back = None
    same_pieces = back and sorted(_looks(back)) == sorted(_looks(puzzle))
    if back and back.official and puzzle.official:
        if not same_pieces:
            notes.append(f"{lacks} all the colours' names")
    elif not same_pieces and target.holds_boards:
        notes.append(f"{lacks} this set of pieces; read the file with --puzzle")
    elif not same_pieces:
        flags = f"--format {target.name}"
        if target.name == "e2pieces":
            flags += " --side-order NESW"
        notes.append(f"{lacks} all that a reader needs; read the file with {flags}")
    if back and back.provenance.doubt and same_pieces and not puzzle.provenance.doubt:
        order = "NSWE" if target.name == "inf6102" else "NESW"
        notes.append(f"{lacks} all that a solver needs; give it --side-order {order} --rim 0")
    if back and (back.width, back.height) != (puzzle.width, puzzle.height):
        notes.append(f"{lacks} the size, so the board is read back on its side")
    if puzzle.clues and (len(back.clues) < len(puzzle.clues) if back else not target.one_line):
        notes.append(f"{lacks} {'all ' if back and back.clues else ''}the clues")
    if back and same_pieces and not puzzle.official and _looks(back) != _looks(puzzle):
        notes.append(f"{lacks} the pieces' numbers")
    return notes


def _looks(puzzle: Puzzle) -> list[Piece]:
    return [canonical(piece) for piece in puzzle.pieces]
