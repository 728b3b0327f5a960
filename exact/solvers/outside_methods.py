"""The methods `sat` and `maxsat`, with an outside program as the solver.

Each model is checked against the formula, and its board is rescored. That there is no model, or no
better one, cannot be checked. Such a bound rests on the program's word, and the result says so.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from e2exact.board.greedy import greedy_filling
from e2exact.board.run import Run
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.stops import Reason, SideFailureError
from e2exact.board.runtime.wording import aim_of_budget, plural
from e2exact.encodings.cnf import Cnf, build_cnf
from e2exact.encodings.files.dimacs import Dimacs
from e2exact.encodings.formula import Truth
from e2exact.solvers.outside import Allowance, OutsideSolver, Reply, scratch_folder

# A MaxSAT solver answers SIGTERM with the best model that it has.
_GRACE_SECONDS = 0.7


class SolverFailedError(SideFailureError):
    """The program gave no answer. What it said before stands."""

    reason = Reason.SOLVER_LOST


class WrongAnswerError(SolverFailedError):
    """The program said something false, so none of its bounds can be believed."""


def solve_by_sat(run: Run) -> None:
    _Consultation(run).hold(_Consultation.climb)


def solve_by_maxsat(run: Run) -> None:
    _Consultation(run).hold(_Consultation.minimise)


class _Consultation:
    """`bound` is the lower bound by the program's word.

    A run's bound never falls, and the program may yet be caught in a wrong answer. So the run is
    told of that bound only at the end.
    """

    def __init__(self, run: Run) -> None:
        self.run = run
        self.solver = OutsideSolver.find(run.method.solver or "")
        self.encoding = run.method.encoding or "seam"
        self.bound = run.lower_bound

    def hold(self, ask: Callable[["_Consultation"], None]) -> None:
        run = self.run
        run.statistics.update(solver=self.solver.command, encoding=self.encoding)
        run.clock.watch(lambda stage: replace(run.progress(stage), lower_bound=self.bound))
        if run.board is None and run.problem.max_breaks != 0:
            run.offer(greedy_filling(run.problem))
        try:
            if not run.settled:
                ask(self)
        except WrongAnswerError:
            self.bound = 0
            raise
        finally:
            if self.bound > run.lower_bound:
                run.bound_rests_on = self.solver.command
                run.prove(self.bound)

    def climb(self) -> None:
        """Raise the budget of breaks until its CNF has a model."""
        run = self.run
        while self.bound < run.upper_bound and not run.clock.expired:
            run.clock.stage = f"outside solver {aim_of_budget(self.bound)}"
            cnf = build_cnf(replace(run.problem, max_breaks=self.bound), self.encoding)
            reply = self._ask(Dimacs(cnf.formula), Allowance())
            if reply is None or reply.usage.ending == "stopped":
                return
            if self._is_refutation(reply):
                self.bound += 1
            else:
                self._take_model(reply, cnf)

    def minimise(self) -> None:
        """Ask once for the optimum of the WCNF."""
        run = self.run
        run.clock.stage = "waiting for the outside MaxSAT solver"
        cnf = build_cnf(run.problem, self.encoding)
        reply = self._ask_in_either_dialect(cnf)
        if reply is None:
            return
        if reply.usage.ending == "stopped":
            self._salvage(reply, cnf)
        elif self._is_refutation(reply):
            if run.board:
                raise self._wrong("it says unsatisfiable, but there is a filling")
            self.bound = run.problem.ceiling + 1
        else:
            cost = int(self._take_model(reply, cnf)[cnf.breaks].sum())
            if reply.answer.claim == "optimal" and cost > run.upper_bound:
                raise self._wrong(
                    f"it calls a cost of {cost} optimal, but a filling has "
                    f"{plural(run.upper_bound, 'break')}"
                )
            if reply.answer.claim == "optimal":
                self.bound = cost
            elif not run.settled:
                raise self._failed("gave a model, and did not call it optimal")

    def _ask_in_either_dialect(self, cnf: Cnf) -> Reply | None:
        """Many solvers read only one of the two dialects of WCNF, and refuse the other."""
        for dialect in ("wcnf", "legacy-wcnf"):
            text = Dimacs(cnf.formula, dialect, cnf.breaks)
            reply = self._ask(text, Allowance(grace_seconds=_GRACE_SECONDS))
            if reply is None or reply.usage.ending != "exit":
                return reply
            if reply.answer.assignments or reply.answer.claim not in (None, "unknown"):
                return reply
            how = reply.crash or reply.garbled or "it printed no verdict"
        raise self._failed(f"answered neither dialect of WCNF, as a MaxSAT solver would: {how}")

    def _ask(self, text: Dimacs, allowance: Allowance) -> Reply | None:
        """Return None if the clock runs out while the formula is being written."""
        clock = self.run.clock
        self.run.statistics.update(variables=text.variables, clauses=text.clauses)
        try:
            with scratch_folder() as folder:
                path = Path(folder, "formula.cnf" if text.kind == "cnf" else "formula.wcnf")
                with path.open("wb") as stream:
                    for chunk in text.chunks():
                        if clock.expired:
                            return None
                        stream.write(chunk)
                return self.solver.run(path, text.variables, clock, allowance)
        except OSError as error:
            raise self._failed(f"could not be given its formula: {error.strerror}") from error
        except InputError as error:
            raise SolverFailedError(error.cause) from error

    def _is_refutation(self, reply: Reply) -> bool:
        """Whether the reply says unsatisfiable. Raise unless it says that, or claims a model."""
        answer = reply.answer
        if reply.usage.ending == "flood":
            raise self._failed("flooded its output")
        if reply.crash:
            raise self._failed(f"crashed: {reply.crash}")
        if reply.garbled:
            raise self._failed(f"gave no readable answer: {reply.garbled}")
        if answer.claim in (None, "unknown") and not answer.assignments:
            raise self._failed("ended without an answer")
        if reply.contradicts_itself:
            raise self._wrong("it says both satisfiable and unsatisfiable")
        return answer.claim == "unsatisfiable"

    def _take_model(self, reply: Reply, cnf: Cnf) -> Truth:
        if not reply.answer.assignments:
            raise self._failed("says satisfiable, and prints no model")
        truth = cnf.formula.truth(reply.answer.assignments[-1].literals)
        if not cnf.formula.holds(truth):
            raise self._wrong("its model does not satisfy the formula")
        breaks = self.run.offer(cnf.filling(truth))
        if breaks < self.bound:
            raise self._wrong(f"it ruled out {plural(breaks, 'break')}, and then gave such a board")
        return truth

    def _salvage(self, reply: Reply, cnf: Cnf) -> None:
        """Take the last good model of a program that was stopped, perhaps in mid-line."""
        for assignment in reversed(reply.answer.assignments[-2:]):
            truth = cnf.formula.truth(assignment.literals)
            if cnf.formula.holds(truth):
                self.run.offer(cnf.filling(truth))
                return

    def _failed(self, how: str) -> SolverFailedError:
        return SolverFailedError(f"the solver {self.solver.command} {how.rstrip('.')}")

    def _wrong(self, fault: str) -> WrongAnswerError:
        return WrongAnswerError(f"the solver {self.solver.command} gave a wrong answer: {fault}")
