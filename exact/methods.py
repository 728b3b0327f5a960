"""The registry of methods, and the one way to run any of them on a problem."""

from dataclasses import fields, replace
from importlib import import_module
from typing import Any, NamedTuple, Unpack

from e2exact.board.problem import Problem
from e2exact.board.public import LimitFields, public
from e2exact.board.result import Result
from e2exact.board.run import Method, Run
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Limits
from e2exact.running.stopping import until_stopped


class Adapter(NamedTuple):
    """A module with `solve(run)`, and the settings of `Method` that it takes.

    If it takes `solver` or `encoding`, it also has `check(method)`, which refuses a bad choice.
    """

    module: str
    settings: tuple[str, ...] = ()
    allows_breaks: bool = True


METHODS = {
    "search": Adapter("e2exact.search.deepening", ("checkpoint", "scheduler")),
    "mitm": Adapter("e2exact.search.bandsaw"),
    "sat": Adapter("e2exact.solvers.sat", ("solver", "encoding")),
    "maxsat": Adapter("e2exact.solvers.maxsat", ("solver", "encoding")),
    "mip": Adapter("e2exact.solvers.mip", ("solver",)),
    "cpsat": Adapter("e2exact.solvers.cpsat"),
    "cover": Adapter("e2exact.solvers.cover", allows_breaks=False),
}


@public
def solve_problem(
    problem: Problem,
    *,
    method: str | Method = "auto",
    limits: Limits | None = None,
    **fields: Unpack[LimitFields],
) -> Result:
    """Find the filling of a problem that has the fewest breaks, and prove it optimal.

    At a limit or Ctrl-C, the result has the bounds that were reached.
    """
    return run_method(problem, method, Clock(limits))


def run_method(
    problem: Problem,
    method: str | Method,
    clock: Clock,
    *,
    stop_when_improved: bool = False,
    **tuning: Any,
) -> Result:
    """`solve_problem` as one step of a longer job, on its clock. `tuning` goes to the adapter."""
    chosen = resolve_method(method)
    check_budget(problem, chosen)
    with clock.paused():
        run = Run(problem, chosen, clock, stop_when_improved=stop_when_improved)
    with until_stopped(run.clock):
        with clock.paused():
            adapter = import_module(METHODS[chosen.name].module)
            check_method(chosen)
        # A checkpoint may hold better bounds, and must be written, even if there is no work.
        if not run.clock.expired or chosen.checkpoint:
            adapter.solve(run, **tuning)
    if run.plan is None and run.lower_bound and not clock.interrupted:
        with clock.interruptible(), clock.paused():
            from e2exact.search.planner import plan_by_formula

            if plan := plan_by_formula(problem, run.lower_bound - 1):
                run.plan = {**plan, "searched": False}
    return run.result()


def check_method(method: Method) -> None:
    """Refuse a bad method, solver or encoding, and an outside program that cannot be started."""
    chosen = resolve_method(method)
    if chosen.solver or chosen.encoding:
        import_module(METHODS[chosen.name].module).check(chosen)


def is_outside_method(method: Method) -> bool:
    """Whether the method's solver is a program of the user's, whose bounds cannot be checked."""
    chosen = resolve_method(method)
    if not chosen.solver or chosen.name not in ("sat", "maxsat"):
        return False
    from e2exact.solvers.backends import is_outside

    return is_outside(chosen.solver)


def check_budget(problem: Problem, method: Method) -> None:
    if problem.max_breaks != 0 and not METHODS[method.name].allows_breaks:
        raise InputError(
            f"the method {method.name} allows no breaks",
            "choose another, or ask for a perfect "
            "filling: solve or count without --max-breaks, or --perfect",
        )


def resolve_method(method: str | Method) -> Method:
    """Settle `auto`, and refuse settings that the method does not take."""
    method = Method(method) if isinstance(method, str) else method
    given = [f.name for f in fields(method) if f.name != "name" and getattr(method, f.name)]
    if method.name == "auto":
        method = replace(method, name="sat" if method.encoding else "search")
    if method.name not in METHODS:
        raise InputError(f"unknown method {method.name!r}", f"use auto, {', '.join(METHODS)}")
    for setting in given:
        if setting not in METHODS[method.name].settings:
            takers = " or ".join(name for name in METHODS if setting in METHODS[name].settings)
            raise InputError(
                f"--{setting} does not apply to the method {method.name}", f"use --method {takers}"
            )
    return method
