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
from e2exact.board.runtime.documents import Document, integers
from e2exact.board.runtime.limits import Clock, Limits, Progress
from e2exact.mitm.beam.search import compile_kernels
from e2exact.mitm.candidates import Candidates
from e2exact.search import deepening, executor
from e2exact.search.improver import Improver
from e2exact.search.tuning import TUNING

_SEARCH = Method("search")
_PUZZLES_CACHED = 16


class Turn(NamedTuple):
    """`state` is the search's, as in a checkpoint. A bound of `enough` drops the board."""

    problem: bytes
    state: Document | None
    enough: int
    seconds: float
    limits: Limits


class Outcome(NamedTuple):
    state: Document
    breaks: int | None
    lower_bound: int


def packed(problem: Problem) -> bytes:
    """The puzzle, and then the rest. Most boards share a puzzle, which is then made only once."""
    own = {**problem.own_fields(), "placements": problem.board.placements}
    return _packed_puzzle(problem.puzzle) + b"\n" + json.dumps(own, separators=(",", ":")).encode()


def unpacked(problem: bytes) -> Problem:
    puzzle, _, text = problem.rpartition(b"\n")
    own = json.loads(text)
    return Problem.from_own_fields(own, Board(_unpacked_puzzle(puzzle), own["placements"]))


def key_of(problem: Problem) -> str:
    """The same for the same problem, under any name."""
    own = json.dumps([problem.own_fields(), problem.board.placements]).encode()
    return hashlib.sha256(_essence(problem.puzzle) + own).hexdigest()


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


def take_turn(turn: Turn, job: Clock | None = None) -> Outcome:
    """On a cluster there is no clock of the whole `job`."""
    problem, limits = unpacked(turn.problem), turn.limits
    clock = job.part(quiet=True).unmetered() if job else Clock(replace(limits, node_limit=None))
    clock.limits = replace(clock.limits, threads=limits.threads, memory_mb=limits.memory_mb)
    # The job's own watcher reads the boards' database, which is for its thread alone.
    clock.watch(lambda stage: Progress(stage=stage))

    def share(seconds: float) -> Clock:
        if clock.repeatable:
            return clock.part(nodes=1 + int(seconds * TUNING.typical_rate))
        return clock.part(seconds)

    hunt = Run(problem, _SEARCH, clock)
    if turn.state and turn.state["filling"] is not None:
        hunt.offer(integers(turn.state["filling"]))
    with executor.open_executor(Candidates(problem), clock, TUNING) as workers:
        improver, seconds = Improver(hunt, workers), TUNING.turn_improving_share * turn.seconds
        improver.first_board(clock)
        if turn.state:
            improver.wider_beams(seconds)
        run = Run(problem, _SEARCH, share(turn.seconds), enough=turn.enough)
        if hunt.board:
            run.offer(problem.filling_of(hunt.board))
        state = deepening.go_on(run, workers, turn.state)
    return Outcome(state, run.upper_bound if run.board else None, run.lower_bound)


def warm_up() -> None:
    executor.compile_kernels()
    compile_kernels()
