"""One board's turn: a quick board if it has none, better boards, and a higher bound."""

import hashlib
import json
import zlib
from dataclasses import fields, replace
from functools import lru_cache
from typing import NamedTuple

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.puzzle import Puzzle
from e2exact.board.run import Method, Run
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document, integers
from e2exact.board.runtime.limits import Limits, Progress
from e2exact.mitm.beam.search import compile_kernels
from e2exact.mitm.candidates import Candidates
from e2exact.search import deepening, executor
from e2exact.search.improver import Improver
from e2exact.search.tuning import TUNING

_SEARCH = Method("search")
_PUZZLES_CACHED = 16


class Turn(NamedTuple):
    """All that a worker needs for one turn.

    `problem` is packed, and `state` is the search's, as in a checkpoint. A lower bound of `enough`
    drops the board, so the turn ends there.
    """

    problem: bytes
    state: Document | None
    enough: int
    seconds: float
    limits: Limits


class TurnResult(NamedTuple):
    """The search's new state, the breaks of the best refill if there is one, and the bound."""

    state: Document
    breaks: int | None
    lower_bound: int


def packed(problem: Problem) -> bytes:
    """Pack the puzzle apart from the rest, so that boards which share it unpack it only once."""
    own = {**problem.own_fields(), "placements": problem.board.placements}
    text = json.dumps(own, separators=(",", ":"))
    return _packed_puzzle(problem.puzzle) + b"\n" + text.encode()


def unpacked(problem: bytes) -> Problem:
    puzzle, _, text = problem.rpartition(b"\n")
    own = json.loads(text)
    return Problem.from_own_fields(own, Board(_unpacked_puzzle(puzzle), own["placements"]))


def key_of(problem: Problem) -> str:
    """Return a digest that is the same for the same problem, under any name."""
    own = json.dumps([problem.own_fields(), problem.board.placements]).encode()
    return hashlib.sha256(_essence(problem.puzzle) + own).hexdigest()


def group_of(problem: Problem) -> str:
    """Return a digest that is the same for problems with the same fillings at the same breaks.

    Those depend only on the pieces, the free cells, the pool, the rules, and the colours that the
    frozen pieces show to the free cells. They do not depend on what lies in the free cells now, nor
    on how the frozen pieces lie otherwise.
    """
    own = json.dumps(problem.own_fields()).encode()
    return hashlib.sha256(_essence(problem.puzzle) + own + problem.fixed.tobytes()).hexdigest()


@lru_cache(_PUZZLES_CACHED)
def _essence(puzzle: Puzzle) -> bytes:
    return json.dumps([puzzle.width, puzzle.pieces, puzzle.clues]).encode()


@lru_cache(_PUZZLES_CACHED)
def _packed_puzzle(puzzle: Puzzle) -> bytes:
    given = [getattr(puzzle, field.name) for field in fields(puzzle) if field.compare]
    return zlib.compress(json.dumps(given).encode())


@lru_cache(_PUZZLES_CACHED)
def _unpacked_puzzle(puzzle: bytes) -> Puzzle:
    return Puzzle(*json.loads(zlib.decompress(puzzle)))


def take_turn(turn: Turn, race_clock: Clock | None = None) -> TurnResult:
    """Look for better refills, and then raise the bound. A cluster's worker has no `race_clock`."""
    problem = unpacked(turn.problem)
    clock = _clock_for(turn, race_clock)
    improving = Run(problem, _SEARCH, clock)
    if turn.state and turn.state["filling"] is not None:
        improving.offer(integers(turn.state["filling"]))

    with executor.open_executor(Candidates(problem), clock, TUNING) as workers:
        improver = Improver(improving, workers)
        improver.first_board(clock)
        if turn.state:
            improver.wider_beams(TUNING.turn_improving_share * turn.seconds)

        nodes = 1 + int(turn.seconds * TUNING.typical_rate)
        allowance = clock.allowing(nodes=nodes, seconds=turn.seconds)
        proving = Run(problem, _SEARCH, allowance, enough=turn.enough)
        if improving.board:
            proving.offer(problem.filling_of(improving.board))
        state = deepening.go_on(proving, workers, turn.state)
    breaks = proving.upper_bound if proving.board else None
    return TurnResult(state, breaks, proving.lower_bound)


def _clock_for(turn: Turn, race_clock: Clock | None) -> Clock:
    limits = turn.limits
    if race_clock is None:
        return Clock(replace(limits, node_limit=None))
    part = race_clock.part(quiet=True, threads=limits.threads, memory_mb=limits.memory_mb)
    clock = part.unmetered()
    # The race's own watcher reads the boards' database, which is for its thread alone.
    clock.watch(lambda stage: Progress(stage=stage))
    return clock


def warm_up() -> None:
    executor.compile_kernels()
    compile_kernels()
