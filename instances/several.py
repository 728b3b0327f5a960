"""Helps the functions that take several boards at once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from e2exact.board.board import Board
from e2exact.board.runtime.errors import InputError
from e2exact.instances.loading import Source, load_board

Sources = Source | Iterable[Source]


def each_source(sources: Sources) -> Iterable[Source]:
    """Let a caller give one source or many. A string is one source, though it is iterable."""
    if isinstance(sources, Iterable) and not isinstance(sources, str):
        return sources
    return [sources]


def on_one_puzzle(boards: Sequence[Board]) -> list[Board]:
    """Put boards into the first one's pieces and colours, with the clues that they all obey."""
    puzzle = replace(boards[0].puzzle, clues=())
    recast = []
    for number, board in enumerate(boards, 1):
        board.puzzle.check_settled()
        if not board.placed:
            raise InputError(f"board {number} is a puzzle with no piece placed", "name a board")
        try:
            recast.append(load_board(board, puzzle=puzzle))
        except InputError:
            raise InputError(
                f"board {number} is of a different puzzle than board 1", "name boards of one puzzle"
            ) from None
    shared = [
        clue
        for clue in boards[0].puzzle.clues
        if all(board.placements[clue.cell] == clue.placement for board in recast)
    ]
    puzzle = replace(puzzle, clues=tuple(shared))
    return [Board(puzzle, board.placements) for board in recast]
