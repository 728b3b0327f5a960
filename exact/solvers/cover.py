"""The method `cover`: Knuth's exact cover with colours, by the xcover package."""

import multiprocessing
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

import numpy as np

from e2exact.board.problem import Problem
from e2exact.board.run import Run
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Limits, Progress
from e2exact.encodings.cover import exact_cover
from e2exact.running.stopping import until_stopped
from e2exact.solvers.child import Send, listen
from e2exact.solvers.relay import Relay, solve_in_child

_KERNEL = "xcover.dancing_cells"


def solve(run: Run) -> None:
    _algorithm_c(run.clock)
    solve_in_child(run, _first_cover)


def count_covers(problem: Problem, clock: Clock) -> tuple[int, bool]:
    """The perfect fillings found, and whether they are all."""
    # The child is killed inside xcover's kernel, from where it could not send its last count.
    found, heard = multiprocessing.RawValue("q", 0), set[str | None]()

    def hear(message: str | None) -> None:
        heard.add(message)
        clock.report(Progress(stage="counting by exact cover"))

    with until_stopped(clock):
        _algorithm_c(clock)
        listen(_count, (problem, clock.what_is_left(), found), clock, hear)
    return found.value, "finished" in heard


def _algorithm_c(clock: Clock) -> Any:
    """From its own module: importing the package compiles a second, larger kernel, and warns."""
    package = find_spec("xcover")
    spec = package and PathFinder.find_spec(_KERNEL, package.submodule_search_locations)
    if not (spec and spec.loader):
        raise InputError(
            "--method cover needs xcover",
            "add the cover extra, with `pip install '.[cover]'` or `uv sync --extra cover`",
        )
    # Numba's cache looks the module up by name.
    module = sys.modules.setdefault(_KERNEL, module_from_spec(spec))
    if not hasattr(module, "algorithm_c"):
        try:
            with clock.paused():
                spec.loader.exec_module(module)
        except (RuntimeError, OSError) as error:
            raise InputError("xcover cannot keep its kernel", "set NUMBA_CACHE_DIR") from error
    return module.algorithm_c


def _first_cover(run: Relay) -> None:
    run.announce("waiting for the exact cover solver")
    if (filling := next(perfect_fillings(run.problem, run.clock), None)) is None:
        run.prove(1)
    else:
        run.offer(filling)


def _count(send: Send, problem: Problem, limits: Limits, found: Any) -> None:
    for _ in perfect_fillings(problem, Clock(limits)):
        found.value += 1
    send("finished")


def perfect_fillings(problem: Problem, clock: Clock) -> Iterator[list[int]]:
    primary, secondary, options = exact_cover(problem, clock.limits.memory_mb)
    # Given no option at all, xcover reports a cover.
    if not options:
        return iter([] if primary else [[]])
    number = {name: index for index, name in enumerate(primary + secondary)}
    rows = [{f"c{cell}": 0, f"p{placement // 4 + 1}": 0, **own} for cell, placement, own in options]
    items = np.array([number[name] for row in rows for name in row], np.uint32)
    colours = np.array([colour for row in rows for colour in row.values()], np.uint32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.uint32)
    covers = _algorithm_c(clock)(items, starts, colours, len(number), len(secondary))
    return ([options[option][1] for option in sorted(chosen)] for chosen in covers)
