"""Finds a second witness for each claim that an audit leaves: a bound, a count or a mixture."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

from e2exact.board.board import Board
from e2exact.board.result import Result
from e2exact.board.run import Method
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.errors import InputError, SoundnessError
from e2exact.board.runtime.wording import plural
from e2exact.checking.audit import Audit, Rejected
from e2exact.checking.auditing import Audited, StatedCount
from e2exact.checking.certificate import check_proof_budget, proof_encoding, refuted_budget
from e2exact.checking.drat import check_proof
from e2exact.checking.formal import FormalChecker, takes_result
from e2exact.checking.ledgers import Question
from e2exact.checking.proof_files import locate_proof
from e2exact.checking.statements import check_score_bound
from e2exact.checking.witness import Checker, holds_a_search
from e2exact.instances import viewer_link
from e2exact.methods import METHODS, run_method
from e2exact.perfect import count_problem
from e2exact.recombination import Recombination, best_mixture
from e2exact.search.planner import plan_by_formula

# Where no search has shown that a proof is within reach, each witness in turn gets a trial: these
# seconds, and this many times the seconds that the result took.
_TRIAL_SECONDS = 30.0
_TRIAL_FACTOR = 50
# These methods share their kernels, so neither is a witness for the other.
_ON_OUR_KERNELS = {"search", "mitm"}


def names_a_method(method: Method) -> bool:
    return bool(method.name != "auto" or method.solver or method.encoding)


@dataclass
class Recheck:
    """The witnesses of one run of `verify`, and the audit in which they are recorded.

    `method`, `proof` and `formal_checker` are the user's choice. A proof that a result names itself
    is looked for in `proof_folder`.
    """

    audit: Audit
    clock: Clock
    method: Method
    proof: Path | None
    proof_folder: Path
    checker: Checker
    formal_checker: FormalChecker | None

    def check(self, audited: Audited) -> None:
        for bound in audited.bounds:
            with self.audit.within(bound.part):
                self._check_bound(bound.result)
                # This comes second, because a better filling says more against a false bound.
                check_score_bound(bound.fields, bound.result)
        if audited.count:
            self._check_count(audited.count)
        if audited.mixture:
            self._check_mixture(audited.mixture)

    def give_up(self, claim: str, failure: str = "the check could not go on") -> None:
        """Leave a claim undecided. The reason is the `failure`, unless the clock has run out."""
        if self.clock.interrupted:
            self.audit.give_up(claim, "a signal came first")
        elif self.clock.expired:
            self.audit.give_up(claim, "a limit came first")
        else:
            self.audit.give_up(claim, failure)

    def _check_bound(self, result: Result) -> None:
        problem = result.problem
        if not result.decided:
            self.audit.skip(f"the optimum, which a result that is {result.status} does not claim")
        if result.bound_rests_on:
            # The file may be a stranger's, so the program that it names is never started.
            self.audit.skip(
                f"the word of the outside solver {result.bound_rests_on}, on which the saved "
                "bound rests, and which counts for nothing here"
            )
        if problem.target is not None:
            self.audit.confirm(
                f"no refill scores {problem.target}: one without a break scores {problem.top_score}"
            )
        if self.formal_checker and (result.lower_bound or takes_result(result)):
            self._ask_the_formal_checker(self.formal_checker, result)
        elif result.lower_bound:
            self._find_witnesses(result)
        else:
            self.audit.confirm("the lower bound of 0, which needs no proof")
            if self.proof:
                self.audit.skip(f"{self.proof}, which was not needed")
            if result.proof:
                self.audit.skip(f"the proof {result.proof['file']}, which was not needed")

    def _find_witnesses(self, result: Result) -> None:
        """Ask each witness that the user named. If there is none, choose one."""
        by_method = names_a_method(self.method) or holds_a_search(self.method)
        if self.proof:
            self._check_certificate(result, self.proof)
        elif by_method:
            self._skip_own_proof(result)
        elif own_proof := self._find_own_proof(result):
            check_proof_budget(result)
            self._check_certificate(result, own_proof)
        elif not self._try_default_witnesses(result):
            self.give_up(_claim(result))
        if by_method and not self._solve_again(result, self.method):
            self.give_up(_claim(result))

    def _skip_own_proof(self, result: Result) -> None:
        if result.proof:
            self.audit.skip(f"the proof {result.proof['file']}, since another witness was named")

    def _find_own_proof(self, result: Result) -> Path | None:
        if not result.proof:
            return None
        path = locate_proof(result.proof, self.proof_folder)
        if path is None:
            self.audit.skip(f"the proof {result.proof['file']}, which is missing")
        return path

    def _check_certificate(self, result: Result, path: Path) -> None:
        """The CNF is built from the problem. Only its encoding and budget come from the file."""
        budget, encoding = refuted_budget(result), proof_encoding(result)
        if result.proof:
            # Refuting a larger budget refutes the smaller one too.
            budget = max(budget, result.proof["max_breaks"])
        problem = replace(result.problem, max_breaks=budget)
        checked = check_proof(problem, encoding, path, self.clock)
        if checked is None:
            self.give_up(_claim(result))
        elif checked.fault:
            raise Rejected(f"the proof {path} fails: {checked.fault}")
        else:
            self.audit.confirm(
                f"{_claim(result)}: {checked.program} accepts {path} as a refutation of the "
                f"{encoding.name} CNF with a budget of {budget}, built again from the problem",
                "certificate",
            )

    def _ask_the_formal_checker(self, checker: FormalChecker, result: Result) -> None:
        self._skip_own_proof(result)
        reply = checker.check(result, self.clock)
        for statement in reply.not_checked:
            self.audit.skip(f"by e2verify: {statement}")
        if reply.fault is not None:
            raise Rejected(f"e2verify does not confirm it: {reply.fault}")
        if reply.confirmed:
            self.audit.confirm(
                f"{_claim(result)}: confirmed by e2verify, which is proved correct", "formal"
            )
            for sentence in reply.claims:
                self.audit.confirm(f"in e2verify's words: {sentence}", "formal")
        else:
            self.give_up(_claim(result), reply.failure)

    def _try_default_witnesses(self, result: Result) -> bool:
        """Return whether the checker, or after it a method, has confirmed the bound."""
        searched = result.plan is not None and result.plan.get("searched", True)
        if searched or self.method.checkpoint or self.method.scheduler:
            return self._ask_the_checker(result)
        # No search has proved this bound, so it may be out of the checker's reach.
        seconds = _TRIAL_SECONDS + _TRIAL_FACTOR * max(0.0, result.seconds)
        own_method = result.method if result.method in METHODS else "search"
        other_method = "sat" if own_method in _ON_OUR_KERNELS else "search"
        return (
            self._ask_the_checker(result, seconds)
            or self._solve_again(result, Method(other_method), seconds)
            or self._solve_again(result, Method(own_method))
        )

    def _ask_the_checker(self, result: Result, seconds: float | None = None) -> bool:
        """Return whether the checker confirmed the bound in this time."""
        budget = refuted_budget(result)
        problem = replace(result.problem, max_breaks=budget)
        plan = result.plan or plan_by_formula(problem, budget)
        question = Question(problem, budget, plan, counting=False)
        ledger = self.checker.ask(question, self.clock.part(seconds))
        if ledger is None:
            return False
        if ledger.filling is not None:
            try:
                board = problem.apply(ledger.filling)
            except InputError as error:
                raise SoundnessError(f"the checker gave an illegal board: {error}") from error
            _reject_for(board, result, "the checker")
        if ledger.finished:
            self.audit.confirm(f"{_claim(result)}: confirmed by {ledger.support}", "checker")
        return ledger.finished

    def _solve_again(self, result: Result, method: Method, seconds: float | None = None) -> bool:
        """Return whether the method proved the bound in this time."""
        problem = replace(result.problem, max_breaks=refuted_budget(result))
        again = run_method(problem, method, self.clock.part(seconds), stop_when_improved=True)
        if again.board:
            _reject_for(again.board, result, again.method)
        if again.status != "infeasible":
            if again.failure:
                self.audit.skip(f"by {again.method}, since {again.failure.text}")
            return False
        claim = _claim(result)
        if again.bound_rests_on:
            claim += f", by the word of the outside solver {again.bound_rests_on}"
            self.audit.bound_rests_on = again.bound_rests_on
        if _are_one_method(again, result):
            self.audit.rests_on("same-method")
            self.audit.skip(f"{claim}: only solved again by {again.method}, the same method")
        else:
            self.audit.confirm(
                f"{claim}: solved again by {again.method}, another method", "other-method"
            )
        return True

    def _check_count(self, stated: StatedCount) -> None:
        self._refuse_formal("count")
        if stated.exactly is None and stated.at_least <= 0:
            self.audit.confirm("at least 0 fillings, which needs no count")
            return
        if names_a_method(self.method):
            count = self._count_by_method(stated)
        else:
            count = self._count_by_checker(stated)
        if count is None:
            self.give_up("the count")
        elif stated.exactly not in (None, count):
            raise Rejected(f"it states that count is {stated.exactly}, but it is {count}")
        elif stated.at_least > count:
            raise Rejected(f"it states at least {stated.at_least} fillings, but there are {count}")

    def _count_by_method(self, stated: StatedCount) -> int | None:
        """Count again, or return None at a limit. Only exact cover and the search can count."""
        by_cover = self.method.name == "cover"
        name = "cover" if by_cover else "search"
        if self.method.name != name:
            self.audit.skip("by the method that was named, which cannot count")
        count = count_problem(stated.problem, self.method, self.clock).count
        if count is None:
            return None
        if by_cover == stated.made_by_cover:
            self.audit.rests_on("same-method")
            self.audit.skip(f"the count, {count}: only counted again by {name}, the same method")
        else:
            self.audit.confirm(f"the count: {count} by {name}, another method", "other-method")
        return count

    def _count_by_checker(self, stated: StatedCount) -> int | None:
        problem = stated.problem
        plan = stated.plan or plan_by_formula(problem, problem.ceiling)
        question = Question(problem, problem.ceiling, plan, counting=True)
        ledger = self.checker.ask(question, self.clock)
        if ledger is None or not ledger.finished:
            return None
        self.audit.confirm(f"the count: {ledger.count} by {ledger.support}", "checker")
        return ledger.count

    def _check_mixture(self, stated: Recombination) -> None:
        self._refuse_formal("recombination")
        solver = self.method.solver or ("highs" if stated.solver == "scip" else "scip")
        if self.method.name not in ("auto", "mip"):
            self.audit.skip("by the method that was named, since only a MIP solver mixes boards")
        again = best_mixture(stated.parents, solver, self.clock)
        best = max(again.score, stated.score)
        if best > stated.upper_bound:
            raise Rejected(f"its upper bound is {stated.upper_bound}, but a mixture scores {best}")
        claim = f"no mixture scores over {stated.upper_bound}"
        if again.upper_bound > stated.upper_bound:
            self.give_up(claim)
        elif again.solver == stated.solver:
            self.audit.rests_on("same-method")
            self.audit.skip(f"{claim}: only solved again by {again.solver}, the same solver")
        else:
            self.audit.confirm(
                f"{claim}: solved again by {again.solver}, another solver", "other-method"
            )

    def _refuse_formal(self, kind: str) -> None:
        if self.formal_checker:
            raise InputError(f"e2verify checks bounds, and this is a {kind}", "drop --formal")


def _are_one_method(first: Result, second: Result) -> bool:
    if first.bound_rests_on and first.bound_rests_on == second.bound_rests_on:
        return True
    return first.method == second.method or {first.method, second.method} <= _ON_OUR_KERNELS


def _claim(result: Result) -> str:
    if result.lower_bound == 0:
        return "the lower bound of 0"
    if result.lower_bound > result.problem.seam_count:
        return "the pool cannot fill the free cells"
    return f"no filling has fewer than {plural(result.lower_bound, 'break')}"


def _reject_for(board: Board, result: Result, finder: str) -> NoReturn:
    """Reject a result, because a witness has found this board below its lower bound."""
    breaks = board.breaks_touching(result.cells)
    if breaks >= result.lower_bound:
        raise SoundnessError(f"{finder} gave a board with {breaks} breaks, over its budget")
    fault = (
        f"its lower bound is {result.lower_bound}, but {finder} found a filling with "
        f"{plural(breaks, 'break')}"
    )
    link = viewer_link(board)
    raise Rejected(f"{fault}: {link}" if link else fault)
