"""Work units: the one mechanism behind threads, checkpoints and clusters.

A *sweep* searches one budget from every start. It begins as one unit for each start. A unit runs
for a fixed number of nodes, and if that does not finish it, hands back its remainder as at most two
new units. So no unit dominates, and the units do not depend on who runs them, or when.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

import numpy as np

from e2exact.board.problem import Problem
from e2exact.board.puzzle import Ints
from e2exact.board.runtime.documents import Document, integer, integers
from e2exact.mitm.depth_first import Cursor
from e2exact.mitm.route import Pruning
from e2exact.mitm.sampler import Floats
from e2exact.mitm.spread import Plan

# A listing pauses when it holds this many placements, so that its memory stays flat.
_LISTED_AT_ONCE = 2**18


class Unit(NamedTuple):
    """The part of one start's tree that lies beyond the `cursor`. By default that is all of it."""

    start: int
    cursor: Cursor = Cursor()


class UnitReport(NamedTuple):
    """What one unit found, and the units that cover what it left."""

    nodes: int
    counted: int
    filling: tuple[int, ...] | None
    remainder: list[Unit]
    listed: Sequence[Ints] = ()
    by_depth: Floats | float = 0.0


@dataclass(frozen=True)
class Task:
    """All that decides the units of a sweep.

    A `counting` sweep goes on past a filling. If it is also `listing`, it hands the fillings over.
    A count may be `merged` at a depth, where equal nodes are then searched only once. Its units
    begin at the batches of that layer, and `merged_digest` is a checksum of the layer.
    """

    plan: Plan
    budget: int
    pruning: Pruning
    counting: bool = False
    listing: bool = False
    merged: int = 0
    merged_digest: int = 0


@dataclass
class Sweep:
    """The ledger of one task. A unit leaves `pending` only when its report is entered."""

    task: Task
    pending: list[Unit]
    nodes: int = 0
    count: int = 0
    filling: tuple[int, ...] | None = None
    nodes_by_start: dict[int, int] = field(default_factory=dict)
    # Each start's nodes at each depth. Checkpoints leave these out, since only planning needs them.
    by_depth: dict[int, Floats] = field(default_factory=dict)
    largest_unit: int = 0
    listed: list[Ints] = field(default_factory=list)  # These fillings are yet to be taken.

    @classmethod
    def of(cls, task: Task) -> "Sweep":
        return cls(task, [Unit(start) for start in reversed(task.plan.starts(task.budget))])

    @property
    def finished(self) -> bool:
        return not self.pending or self.filling is not None

    @property
    def exhausted(self) -> bool:
        """Whether every unit has reported, and none stopped at a filling."""
        return not self.pending and self.filling is None

    @property
    def full(self) -> bool:
        return is_full(self.listed)

    def enter(self, unit: Unit, report: UnitReport) -> None:
        pending = self.pending.copy()
        pending.remove(unit)
        # This is one step, so that Ctrl-C cannot drop a remainder or count a unit twice.
        vars(self).update(
            filling=self.filling or report.filling,
            pending=pending + report.remainder,
            count=self.count + report.counted,
            nodes=self.nodes + report.nodes,
            listed=[*self.listed, *report.listed],
        )
        self.nodes_by_start[unit.start] = self.nodes_by_start.get(unit.start, 0) + report.nodes
        # A start that was resumed from the middle would have only some of its counts.
        if unit.start in self.by_depth or not unit.cursor.taken:
            earlier = self.by_depth.get(unit.start, np.zeros(len(self.task.plan.order)))
            self.by_depth[unit.start] = earlier + report.by_depth
        self.largest_unit = max(self.largest_unit, report.nodes)

    def to_json(self, problem: Problem) -> Document:
        return {
            "plan": self.task.plan.to_json(problem),
            "budget": self.task.budget,
            "pruning": asdict(self.task.pruning),
            "counting": self.task.counting,
            "merged": self.task.merged,
            "merged_digest": self.task.merged_digest,
            "pending": [[unit.start, *unit.cursor] for unit in self.pending],
            "nodes_by_start": sorted(self.nodes_by_start.items()),
            "nodes": self.nodes,
            "count": self.count,
            "filling": self.filling,
        }

    @classmethod
    def from_json(cls, document: Document, problem: Problem) -> "Sweep":
        stored = document["pruning"]
        task = Task(
            Plan.from_json(document["plan"], problem),
            integer(document["budget"]),
            Pruning(
                integer(stored["suffix_keys"]),
                integer(stored["suffix_levels"]),
                bool(stored.get("cyclic")),
                bool(stored.get("chains")),
            ),
            document["counting"],
            merged=integer(document.get("merged", 0)),
            merged_digest=integer(document.get("merged_digest", 0)),
        )
        pending = [
            Unit(integer(start), Cursor(integer(floor), integers(taken), integer(digest)))
            for start, floor, taken, digest in document["pending"]
        ]
        nodes = {integer(start): integer(done) for start, done in document["nodes_by_start"]}
        filling = None if document["filling"] is None else integers(document["filling"])
        return cls(
            task, pending, integer(document["nodes"]), integer(document["count"]), filling, nodes
        )


def is_full(listed: Sequence[Ints]) -> bool:
    return bool(listed) and len(listed) * len(listed[0]) >= _LISTED_AT_ONCE
