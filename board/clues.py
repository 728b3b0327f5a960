"""Which clues a run pins."""

from contextlib import suppress
from dataclasses import replace

from e2exact.board.board import EMPTY, Board
from e2exact.board.puzzle import Clue, Puzzle
from e2exact.board.runtime.errors import InputError

CENTRE_CLUE = Clue(8 * 16 + 7, 138, 0)
OFFICIAL_CLUES = (
    CENTRE_CLUE,
    Clue(2 * 16 + 2, 207, 1),
    Clue(2 * 16 + 13, 254, 1),
    Clue(13 * 16 + 2, 180, 1),
    Clue(13 * 16 + 13, 248, 2),
)


def pin_clues(board: Board, clues: str = "keep") -> Board:
    """`board` with the chosen clues in place. Its puzzle lists these clues and no others.

    `keep` pins what the input pins, and the official clues that the board already obeys. Every run
    starts here, so this also refuses a puzzle whose reading is in doubt.
    """
    board.puzzle.check_settled()
    puzzle = replace(board.puzzle, clues=_chosen(board, clues))
    placements = list(board.placements)
    homes = {placement // 4: cell for cell, placement in enumerate(placements)}
    for clue in puzzle.clues:
        present = placements[clue.cell]
        if present == EMPTY and clue.piece not in homes:
            placements[clue.cell] = clue.placement
        elif present != clue.placement:
            found = (
                f"has that piece at {puzzle.where(homes[clue.piece])}"
                if present == EMPTY
                else f"has piece {present // 4 + 1} with rotation {present % 4} there"
            )
            raise InputError(
                f"the clue at {puzzle.where(clue.cell)} is piece {clue.piece + 1} with rotation "
                f"{clue.rotation}, but the board {found}",
                "use --clues none",
            )
    return Board(puzzle, tuple(placements))


def official_clue(clue: Clue) -> str:
    place = divmod(clue.cell, 16)
    return f"the official clue is piece {clue.piece + 1}, rotation {clue.rotation}, at {place}"


def notes_on_clues(puzzle: Puzzle) -> list[str]:
    """Where a piece of an official clue is pinned otherwise: mirrored or turned, most likely."""
    pinned = {clue.piece: clue for clue in puzzle.clues if puzzle.official}
    return [
        f"piece {clue.piece + 1} is pinned with rotation {pinned[clue.piece].rotation} at "
        f"{divmod(pinned[clue.piece].cell, 16)}, but {official_clue(clue)}"
        for clue in OFFICIAL_CLUES
        if pinned.get(clue.piece, clue) != clue
    ]


def _chosen(board: Board, clues: str) -> tuple[Clue, ...]:
    puzzle = board.puzzle
    if clues == "none":
        return ()
    if clues == "keep":
        known = OFFICIAL_CLUES if puzzle.official else ()
        obeyed = [clue for clue in known if board.placements[clue.cell] == clue.placement]
        # An input's own clue that contradicts one of these is reported against the board.
        cells, pieces = {c.cell for c in puzzle.clues}, {c.piece for c in puzzle.clues}
        return (
            *puzzle.clues,
            *(c for c in obeyed if c.cell not in cells and c.piece not in pieces),
        )
    if clues not in ("centre", "all"):
        raise InputError(f"unknown choice of clues {clues!r}", "use keep, none, centre or all")
    if puzzle.official:
        return (CENTRE_CLUE,) if clues == "centre" else OFFICIAL_CLUES
    if clues == "all" and puzzle.clues:
        return puzzle.clues
    raise InputError(
        f"--clues {clues} names clues of the official set, and this is another puzzle",
        "use --clues keep or none",
    )


def describe_clues(board: Board) -> str:
    """Name the pinned clues, for the sentence that says what was proved."""
    if board.puzzle.official and set(board.puzzle.clues) == set(OFFICIAL_CLUES):
        return "all five clues pinned"
    return describe_clues_by_place(board)


def describe_clues_by_place(board: Board) -> str:
    """Name the pinned clues by their rows and columns.

    Saved rigidity reports hold these words, and `verify` compares them, so they must not change.
    """
    clues = board.puzzle.clues
    if not clues:
        return "no clue pinned"
    if board.puzzle.official and clues == (CENTRE_CLUE,):
        return "the centre clue pinned"
    count = "1 clue" if len(clues) == 1 else f"{len(clues)} clues"
    if len(clues) > 8:
        return f"{count} pinned"
    places = ", ".join(str(divmod(clue.cell, board.puzzle.width)) for clue in clues)
    return f"{count} pinned at {places}"


def with_known_clues(board: Board) -> Board:
    """The same placements, in a puzzle that lists the clues that `keep` would pin."""
    return Board(replace(board.puzzle, clues=_chosen(board, "keep")), board.placements)


def choice_of_clues(board: Board) -> str | None:
    """The value of --clues that pins just the clues of this board's puzzle, if there is one."""
    for choice in ("keep", "none", "centre"):
        with suppress(InputError):
            if set(_chosen(board, choice)) == set(board.puzzle.clues):
                return choice
    return None
