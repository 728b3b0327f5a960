"""MOSAIC's engines. Each fills a block exactly, and composes a board from such fillings."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Protocol

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.runtime.errors import InputError
from e2exact.builders.attempts import Attempt, Builder
from e2exact.builders.orders import Block


class Engine(Protocol):
    """An engine is a module with these functions."""

    def fillings(self, problem: Problem, attempt: Attempt) -> Iterator[tuple[int, ...]]:
        """Each filling once, fewest breaks first, up to the problem's budget or the stop."""

    def builder(self, start: Board, blocks: Sequence[Block], reserve: float) -> Builder:
        """Composes the blocks in this order, holding back `reserve` per cent of inner pieces."""


# Each engine, with its default block.
ENGINES = {"search": (1, 1), "rc2": (4, 4)}


def load_engine(name: str) -> Engine:
    if name not in ENGINES:
        raise InputError(f"unknown engine {name!r}; use {' or '.join(ENGINES)}")
    engine: Engine = import_module(f"e2exact.builders.mosaic.{name}_engine")
    return engine
