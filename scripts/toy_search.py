"""The small search of docs/why-fast.md, in plain Python. Running it prints that page's table.

It shows the ideas of the real search one at a time, and shares none of its kernels.
"""

from functools import cache
from itertools import accumulate

import e2exact

BOARD = "beam-466"
TOP, LEFT, HEIGHT, WIDTH = 14, 8, 2, 8
BUDGET = 3


def example():
    return e2exact.band_problem(BOARD, block=(TOP, LEFT, HEIGHT, WIDTH))


def in_columns(problem):
    """The free cells column by column, as indices into `problem.cells`."""
    width = problem.puzzle.width
    return sorted(range(len(problem.cells)), key=lambda index: problem.cells[index] % width)


class Search:
    """Fills the cells in order. The first n cells may be charged at most `limits[n - 1]` breaks.

    A node is a partial filling that keeps the limits. Its *frontier* has, for each unfilled cell,
    the colours that its filled neighbours show to it. Its *spare* has, for each n, the breaks that
    the first n cells may still be charged.
    """

    def __init__(self, problem, order, limits, *, charge_early=False, look_ahead=False):
        self.order, self.limits = order, tuple(limits)
        self.charge_early, self.look_ahead = charge_early, look_ahead
        self.colours = problem.puzzle.sides.tolist()
        self.options = [problem.options[index].tolist() for index in order]
        self.fixed = [problem.fixed[index].tolist() for index in order]
        # For each depth, the free neighbours by side, each named by its own depth.
        self.neighbours = [
            {side: order.index(other) for side, other in enumerate(links) if other >= 0}
            for links in problem.links[order].tolist()
        ]
        self.may_finish = cache(self.may_finish)
        self.nodes, self.fillings = 0, []

    def run(self):
        frontier = tuple(map(tuple, self.fixed))
        self.visit(0, frontier, self.limits, ())
        return self

    def visit(self, depth, frontier, spare, placed):
        if depth == len(self.order):
            by_cell = sorted(zip(self.order, placed, strict=True))
            self.fillings.append(tuple(placement for _, placement in by_cell))
            return
        used = {placement // 4 for placement in placed}
        for placement, left in self.children(depth, frontier[0], spare):
            if placement // 4 in used:
                continue
            after = self.frontier_after(depth, frontier, placement)
            if self.look_ahead and not self.may_finish(depth + 1, after, left):
                continue
            self.nodes += 1
            self.visit(depth + 1, after, left, (*placed, placement))

    def may_finish(self, depth, frontier, spare):
        """Whether the rest can keep the limits, if every piece may be used again and again."""
        return depth == len(self.order) or any(
            self.may_finish(depth + 1, self.frontier_after(depth, frontier, placement), left)
            for placement, left in self.children(depth, frontier[0], spare)
        )

    def children(self, depth, shown, spare):
        """Each placement that keeps the limits in this cell, with the breaks that it leaves."""
        found = []
        for placement in self.options[depth]:
            left = list(spare)
            for side, colour in enumerate(shown):
                if colour >= 0 and colour != self.colours[placement][side]:
                    for prefix in range(self.charged_to(depth, side), len(left)):
                        left[prefix] -= 1
            if min(left) >= 0:
                found.append((placement, tuple(left)))
        return found

    def charged_to(self, depth, side):
        """The depth of the cell that pays for a break on this side of the cell being filled."""
        earlier = self.neighbours[depth].get(side, depth)
        just_behind = 2 * (depth - earlier) < len(self.order)
        return earlier if self.charge_early and just_behind else depth

    def frontier_after(self, depth, frontier, placement):
        rest = list(frontier[1:])
        for side, other in self.neighbours[depth].items():
            if other > depth:
                shown = list(rest[other - depth - 1])
                shown[(side + 2) % 4] = self.colours[placement][side]
                rest[other - depth - 1] = tuple(shown)
        return tuple(rest)


def plain(problem, budget):
    """One search, which may spend the whole budget at once."""
    order = in_columns(problem)
    return [Search(problem, order, [budget] * len(order)).run()]


def spread(problem, budget, **ideas):
    """One search from each of budget + 1 parts. Its limit starts at 0, and each part adds 1."""
    order, parts = in_columns(problem), budget + 1
    heads = [part * len(order) // parts for part in range(parts)]
    searches = []
    for start in heads:
        positions = [(start + step) % len(order) for step in range(len(order))]
        limits = [begun - 1 for begun in accumulate(int(at in heads) for at in positions)]
        searches.append(Search(problem, [order[at] for at in positions], limits, **ideas).run())
    return searches


def searches(problem, budget):
    return {
        "one budget for the whole region": plain(problem, budget),
        "1. spread the budget": spread(problem, budget),
        "2. and charge early": spread(problem, budget, charge_early=True),
        "3. and look ahead": spread(problem, budget, charge_early=True, look_ahead=True),
    }


if __name__ == "__main__":
    print(f"{'search':32}{'nodes':>10}{'fillings found':>16}")
    for name, runs in searches(example(), BUDGET).items():
        nodes = sum(run.nodes for run in runs)
        fillings = sum(len(run.fillings) for run in runs)
        print(f"{name:32}{nodes:10,}{fillings:16}")
