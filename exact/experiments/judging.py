"""Gives a solver's reply its status, by the expected answer and by the formula itself."""

from pathlib import Path
from typing import Literal, NamedTuple, get_args

from e2exact.experiments.manifest import Verdict
from e2exact.experiments.models import fault_of_model
from e2exact.solvers.outside import Reply

Status = Literal[
    "sat", "unsat", "wrong", "timeout", "memout", "flood", "crash", "garbled", "unknown"
]
STATUSES: tuple[Status, ...] = get_args(Status)
SOLVED: tuple[Status, ...] = ("sat", "unsat")

_LIMITS: dict[str, Status] = {"timeout": "timeout", "memout": "memout", "flood": "flood"}


class Judgement(NamedTuple):
    status: Status
    detail: str = ""


def judge(reply: Reply, formula: Path, expected: Verdict) -> Judgement:
    answer = reply.answer
    says_sat = answer.claim in ("satisfiable", "optimal")
    says_unsat = answer.claim == "unsatisfiable"
    # A false verdict is wrong even if the solver went on to hang or to crash.
    if says_unsat and expected == "sat":
        return Judgement("wrong", "it says unsatisfiable, but the manifest says satisfiable")
    if says_sat and expected == "unsat":
        if _fault(reply, formula):
            return Judgement("wrong", "it says satisfiable, but the manifest says unsatisfiable")
        return Judgement("wrong", "its model satisfies the formula, so the manifest is at fault")

    if reply.usage.ending in _LIMITS:
        return Judgement(_LIMITS[reply.usage.ending])
    if reply.crash:
        return Judgement("crash", reply.crash)
    if reply.garbled:
        return Judgement("garbled", reply.garbled)
    if says_sat:
        fault = _fault(reply, formula)
        return Judgement("wrong", fault) if fault else Judgement("sat")
    if says_unsat and reply.contradicts_itself:
        return Judgement("wrong", "it says both satisfiable and unsatisfiable")
    if says_unsat:
        return Judgement("unsat")
    return Judgement("unknown", "it gave up" if answer.claim else "it printed no verdict")


def _fault(reply: Reply, formula: Path) -> str | None:
    if not reply.answer.assignments:
        return "it says satisfiable, and prints no model"
    return fault_of_model(formula, reply.answer.assignments[-1].literals)
