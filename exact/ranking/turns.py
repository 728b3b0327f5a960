"""One board's turn: a quick board if it has none, better boards, and a higher bound."""

import json
import zlib
from dataclasses import replace
from typing import NamedTuple

from e2exact.board.problem import Problem
from e2exact.board.run import Method, Run
from e2exact.board.runtime.documents import Document, integers
from e2exact.board.runtime.limits import Clock, Limits, Progress
from e2exact.mitm.beam.search import compile_kernels
from e2exact.mitm.candidates import Candidates
from e2exact.search import deepening, executor
from e2exact.search.improver import Improver
from e2exact.search.tuning import TUNING

_SEARCH = Method("search")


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
    return zlib.compress(json.dumps(problem.to_json()).encode(), 1)


def unpacked(problem: bytes) -> Problem:
    return Problem.from_json(json.loads(zlib.decompress(problem)))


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
