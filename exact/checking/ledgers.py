"""How far the stand-alone checker has got with each claim, and how a checkpoint stores that.

The checker cuts its search into numbered units. A checkpoint lists the units that are left, so it
may serve only a search whose units cover exactly the same nodes. That depends on two things. One is
the question, whose digest is the key under which a state is stored. The other is the *tree*, which
is the version of the checker's search, and which the state itself names.
"""

import hashlib
import json
from contextlib import ExitStack
from dataclasses import dataclass, field
from importlib.resources import files
from typing import NamedTuple

from e2exact.board.problem import Problem
from e2exact.board.runtime.documents import Document, integer, integers, reading_fields
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.checking import e2check
from e2exact.running.checkpoint import Checkpoint, open_checkpoint


class Question(NamedTuple):
    """Is there a filling with at most `budget` breaks? Or, if `counting`, how many are there?"""

    problem: Problem
    budget: int
    plan: Document | None
    counting: bool


@dataclass
class ClaimLedger:
    """The units of one question, and what they have found.

    This run has to search the units in `assigned`. Any others were searched by earlier runs, which
    counted `earlier_count` fillings in them.
    """

    tree: int
    units: int
    assigned: tuple[int, ...]
    earlier_count: int = 0
    counts: dict[int, int] = field(default_factory=dict)  # For each unit that this run finished.
    filling: list[int] | None = None

    @classmethod
    def resumed_from(cls, state: Document | None, tree: int, units: int) -> "ClaimLedger":
        """Go on from a stored state. Begin afresh without one, or if it is of other units."""
        with reading_fields("checkpoint"):
            if state is None or state["units"] != units:
                return cls(tree, units, assigned=tuple(range(units)))
            pending = integers(state["pending"])
            if len(set(pending)) < len(pending) or not all(0 <= unit < units for unit in pending):
                raise ValueError("its pending units are not those of this check")
            return cls(tree, units, assigned=pending, earlier_count=integer(state["count"]))

    def to_state(self) -> Document:
        pending = [unit for unit in self.assigned if unit not in self.counts]
        return {"tree": self.tree, "units": self.units, "pending": pending, "count": self.count}

    def enter(self, unit: int, findings: e2check.Findings) -> None:
        """Note what a unit found. That is one assignment, so a signal cannot leave it half done."""
        if findings.filling is None:
            self.counts[unit] = findings.fillings
        elif self.filling is None:
            # The unit stays pending, so that a resumed check finds its filling again.
            self.filling = findings.filling

    @property
    def count(self) -> int:
        return self.earlier_count + sum(self.counts.values())

    @property
    def units_left(self) -> int:
        return len(self.assigned) - len(self.counts)

    @property
    def finished(self) -> bool:
        """Whether every unit has been searched to its end. One that found a filling has not."""
        return self.units_left == 0

    @property
    def support(self) -> str:
        """Say in words on what the answer rests."""
        checker = "the checker, which shares no code"
        if earlier := self.units - len(self.assigned):
            return f"{checker}; for {earlier} of its {self.units} units it trusts the checkpoint"
        return checker


def tree_of(state: Document | None) -> int:
    """A check ends on the tree on which it began, since its stored units are that tree's."""
    if state is None:
        return e2check.NEWEST_TREE
    with reading_fields("checkpoint"):
        tree = integer(state["tree"])
    if tree not in e2check.TREES:
        raise InputError(f"the checkpoint names tree {tree}, which is too new", "upgrade e2exact")
    return tree


class StoredLedgers:
    """The checkpoint of one run of `verify`. It stays locked until the `stack` is closed.

    A checkpoint belongs to a problem, but a file may ask about many. So the first of them is taken
    as the checkpoint's problem, and the states of all are stored as its state.
    """

    def __init__(self, path: FilePath, first_problem: Problem, stack: ExitStack) -> None:
        checkpoint = stack.enter_context(open_checkpoint(path, "check", [first_problem]))
        assert checkpoint is not None
        self._checkpoint: Checkpoint = checkpoint
        self._first_problem = first_problem
        self._states: dict[str, Document] = checkpoint.state(first_problem) or {}

    @property
    def seconds_since_saving(self) -> float:
        return self._checkpoint.file.age

    def state_of(self, question: Question) -> Document | None:
        key, old_key = _key(question), _key_before_version_4(question)
        if old_key in self._states:
            self._states[key] = {**self._states.pop(old_key), "tree": 1}
        return self._states.get(key)

    def save(self, question: Question, ledger: ClaimLedger) -> None:
        self._states[_key(question)] = ledger.to_state()
        self._checkpoint.save(self._first_problem, self._states)


def _key(question: Question) -> str:
    return _digest(_facts(question))


def _key_before_version_4(question: Question) -> str:
    """Those checkpoints are all of tree 1, and name it by hashing its source with the question."""
    name = json.loads(files(__package__).joinpath("tree_1.json").read_bytes())["name"]
    return _digest([name, *_facts(question)])


def _facts(question: Question) -> list[object]:
    """List all that the units depend on, apart from the tree. Stored keys fix this very layout."""
    problem, budget, plan, counting = question
    puzzle = problem.puzzle
    region = puzzle.width, puzzle.pieces, problem.board.placements, problem.cells, problem.pool
    rules = [problem.pins, problem.bans] if problem.constraints else []
    cycle = None if plan is None else (plan["order"], plan["weights"])
    return [region, *rules, budget, cycle, counting]


def _digest(facts: list[object]) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()
