"""Boards as SVG, as PNG and as text for a terminal."""

from e2exact.board.board import Board
from e2exact.board.pictures.picture import Picture
from e2exact.board.result import Result

__all__ = ["Picture", "board_svg", "result_svg"]


def board_svg(board: Board) -> str:
    return Picture.of_board(board).svg()


def result_svg(result: Result) -> str:
    return Picture.of_result(result).svg()
