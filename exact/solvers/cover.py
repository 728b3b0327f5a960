"""The method `cover`: Knuth's exact cover with colours, by the xcover package."""

import multiprocessing
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

import numpy as np

from e2exact.board.problem import Problem
from e2exact.board.puzzle import Ints
from e2exact.board.run import Run
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Clock, Progress
from e2exact.encodings.cover import ExactCover
from e2exact.solvers.child import ChildLostError, Send, listen
from e2exact.solvers.relay import Relay, solve_in_child

_BYTES_AN_OPTION = 200
_KERNEL = "xcover.dancing_cells"


def solve(run: Run) -> None:
    _prepare(run.problem, run.clock)
    solve_in_child(run, _first_cover)


def count_covers(problem: Problem, clock: Clock) -> tuple[int, bool, Document]:
    """The perfect fillings found, whether they are all, and statistics."""
    # The child is killed inside xcover's kernel, so it could not send its last count.
    found, finished = multiprocessing.RawValue("q", 0), False
    statistics: Document = {"method": "cover"}

    def hear(message: Any) -> None:
        nonlocal finished
        finished = finished or message == "finished"
        clock.report(Progress(stage=f"{found.value} found"))

    try:
        with clock.interruptible():
            _prepare(problem, clock)
        if not clock.expired:
            listen(_count, (problem, found), clock, hear)
    except ChildLostError as error:
        statistics["error"] = str(error)
    return found.value, finished, statistics


def _prepare(problem: Problem, clock: Clock) -> None:
    """Refuse here what the child would fail on, and load the kernel for it to inherit."""
    needed = sum(map(len, problem.options)) * _BYTES_AN_OPTION >> 20
    if needed > clock.limits.memory_mb:
        raise InputError(f"this cover may need {needed} MB; raise --memory, or use the search")
    with clock.paused():
        _algorithm_c()


def _algorithm_c() -> Any:
    """From its own module: importing the package compiles a second, larger kernel, and warns."""
    package = find_spec("xcover")
    spec = package and PathFinder.find_spec(_KERNEL, package.submodule_search_locations)
    if not (spec and spec.loader):
        raise InputError("--method cover needs xcover; install e2exact with its cover extra")
    # Numba's cache looks the module up by name.
    module = sys.modules.setdefault(_KERNEL, module_from_spec(spec))
    if not hasattr(module, "algorithm_c"):
        try:
            spec.loader.exec_module(module)
        except (RuntimeError, OSError) as error:
            raise InputError(
                "xcover cannot keep its kernel; set NUMBA_CACHE_DIR to a writable folder with room"
            ) from error
    return module.algorithm_c


def _first_cover(run: Relay) -> None:
    run.announce("covering")
    placements, found = _covers(run.problem)
    if (chosen := next(found, None)) is None:
        run.prove(1)
    else:
        run.offer(placements[sorted(chosen)])


def _count(send: Send, problem: Problem, found: Any) -> None:
    for _ in _covers(problem)[1]:
        found.value += 1
    send("finished")


def _covers(problem: Problem) -> tuple[Ints, Iterator[list[int]]]:
    """Each option's placement, cell by cell, and the options of each cover."""
    cover = ExactCover(problem)
    by_cell = [cover.options(index) for index in range(len(problem.cells))]
    # Given no option at all, xcover reports a cover.
    if not (problem.fillable and by_cell and all(len(own[0]) for own in by_cell)):
        return np.empty(0, np.int32), iter([] if by_cell else [[]])
    placements, items, colours = (
        np.concatenate(part, axis=None) for part in zip(*by_cell, strict=True)
    )
    lengths = np.concatenate([np.full(len(rows), rows.shape[1]) for _, rows, _ in by_cell])
    arrays = (a.astype(np.uint32) for a in (items, np.append(0, lengths.cumsum()), colours))
    return placements, _algorithm_c()(*arrays, len(cover.names), len(cover.names) - cover.primary)
