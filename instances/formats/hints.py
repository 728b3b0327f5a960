"""Clues from a file of their own, in any convention of placements."""

from dataclasses import replace

from e2exact.board.board import EMPTY, Board
from e2exact.board.clues import CENTRE_CLUE, official_clue
from e2exact.board.puzzle import Clue
from e2exact.board.runtime.errors import InputError
from e2exact.instances.formats import et2, nested, placements
from e2exact.instances.parsing.content import Content
from e2exact.instances.parsing.conventions import Convention, Sheet
from e2exact.instances.parsing.parsed import LineError, Reading
from e2exact.instances.parsing.placing import Placer, describe


def read_hints(content: Content, board: Board, reading: Reading) -> tuple[Clue, ...]:
    """The clues of `board` and those of the file. The placed pieces help to find the convention."""
    puzzle = replace(board.puzzle, provenance=(reading.puzzle or board.puzzle).provenance)
    sheet = _sheet(replace(content, size=(puzzle.width, puzzle.height)))
    if sheet is None:
        return puzzle.clues
    placer = Placer(puzzle, reading.notes, _as_clues(board.placements), hints=True)
    if text := reading.convention or placements.stated_in(content):
        found = placer.stated(sheet, Convention.parse(text))
    else:
        try:
            found = placer.inferred(sheet)
        except InputError as error:
            if not puzzle.official:
                raise
            raise InputError(error.cause, f"{error.cure}; {official_clue(CENTRE_CLUE)}") from error
        reading.notes.append(describe(found))
    hints = _as_clues(found.lying.placements.tolist())
    # The centre clue comes with the name `official`, so a file may overrule it.
    moved = any(CENTRE_CLUE.piece == hint.piece or CENTRE_CLUE.cell == hint.cell for hint in hints)
    own = [c for c in puzzle.clues if not (puzzle.official and moved and c == CENTRE_CLUE)]
    return (*own, *hints)


def _as_clues(placed: list[int] | tuple[int, ...]) -> list[Clue]:
    return [Clue(cell, *divmod(p, 4)) for cell, p in enumerate(placed) if p != EMPTY]


def _sheet(content: Content) -> Sheet | None:
    """None if the file says that there are no hints."""
    if content.is_json:
        found = list(nested.sheets(content))
    elif et2.recognises(content):
        found = [et2.sheet_of(grid) for grid in et2.grids(content)]
    else:
        rows, _ = content.rows
        if [row.values for row in rows] == [(0,)]:
            return None
        found = list(placements.sheets(content))
        counts = [row for row in rows if found and row.line < found[0].lines[0]]
        for line, (count, *more) in counts[-1:]:
            if isinstance(count, int) and not more and count != len(found[0].values):
                listed = len(found[0].values)
                raise LineError(
                    line, f"there are {listed} hints, not {count}", "correct the number"
                )
    if len(found) != 1:
        raise InputError("it is not one list of hints", "give a piece, place and rotation a line")
    return found[0]
