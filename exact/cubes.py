"""Cuts a CNF into cubes of about equal work, for cube and conquer.

A cut parts the choices that a cube leaves to one cell into two sets, and each half rules the other
set out. A model has exactly one choice in that cell, so it is in exactly one half, whatever the
weights are. The weights are the sampler's sizes of the search's subtrees.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from e2exact.board.puzzle import Ints, Piece, canonical
from e2exact.board.runtime.errors import InputError
from e2exact.encodings.cnf import Cnf
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.depth_first import DepthFirstSearch, Paths
from e2exact.mitm.orders import ranked_orders, tree_size_model
from e2exact.mitm.route import Pruning, Route, build_route
from e2exact.mitm.sampler import Floats, sample_subtrees
from e2exact.mitm.simd import Bytes
from e2exact.search.tuning import TUNING

MAX_CUBES = 10_000
_PREFIXES_A_CUBE, _MANY_PREFIXES = 16, 2**18
_SAMPLES, _SAMPLE_WIDTH = 2048, 32
_EVEN_ENOUGH = 0.02  # of a cut's weight; within this, an earlier cell is preferred


def make_cubes(cnf: Cnf, count: int) -> list[list[int]]:
    """`count` cubes, or fewer if the cells have too few choices."""
    if not 1 <= count <= MAX_CUBES:
        raise InputError(f"cannot make {count} cubes", f"use 1 to {MAX_CUBES:,}")
    if count == 1 or not (cnf.problem.cells and cnf.problem.fillable):
        return [[]]
    order, prefixes, weights = weighted_prefixes(Candidates(cnf.problem), count)
    return list(_Cutter(cnf, order, prefixes, weights).cut(np.arange(len(weights)), {}, count))


def weighted_prefixes(candidates: Candidates, count: int) -> tuple[Ints, Ints, Floats]:
    """An order, the ways to fill its first cells within the budget, and the work below each."""
    budget = max(0, candidates.problem.ceiling)
    model = tree_size_model(candidates)
    order = ranked_orders(candidates, model, min(budget, TUNING.ranking_budget))[0]
    # A solver's counter of breaks knows no limit on a prefix but the budget.
    limits = np.full(len(order), budget, np.int32)
    route = build_route(candidates, order, limits, Pruning())
    nodes, paths = route.root[None], np.zeros((1, 0), np.uint16)
    while 0 < len(nodes) < _PREFIXES_A_CUBE * count and paths.shape[1] < len(order) - 1:
        most = _MANY_PREFIXES if len(nodes) >= count else 8 * _MANY_PREFIXES
        if (deeper := _prefixes(candidates, route, paths.shape[1] + 1, most)) is None:
            break
        nodes, paths = deeper
    sampled = np.random.default_rng(0).permutation(len(nodes))[:_SAMPLES]
    sizes = sample_subtrees(
        candidates, route, order, limits, nodes[sampled], paths.shape[1], _SAMPLE_WIDTH
    )
    breaks, weights = route.breaks_of(nodes), np.ones(len(nodes))
    for level in np.unique(breaks[sampled]):
        weights[breaks == level] += sizes[breaks[sampled] == level].mean()
    weights[sampled] = 1 + sizes
    return order, candidates.placements[candidates.kinds[order[: paths.shape[1]]], paths], weights


def _prefixes(
    candidates: Candidates, route: Route, depth: int, most: int
) -> tuple[Bytes, Paths] | None:
    dfs, found = DepthFirstSearch(), 0
    nodes, paths = [route.root[None][:0]], [np.zeros((0, depth), np.uint16)]
    dfs.begin(candidates.masks, route, depth)
    while not dfs.finished and found <= most:
        if arrived := dfs.advance(TUNING.unit_nodes):
            batch, bits, _ = dfs.arrivals()
            nodes.append(batch.copy())
            paths.append(bits)
            found += arrived
    return (np.concatenate(nodes), np.concatenate(paths)) if found <= most else None


class _Cutter:
    """A *choice* is the variables of a cell that the search does not tell apart."""

    def __init__(self, cnf: Cnf, order: Ints, prefixes: Ints, weights: Floats) -> None:
        self._weights, self._keys = weights, np.zeros_like(prefixes)
        self._choices: list[list[list[int]]] = []  # [depth][choice]
        problem, puzzle = cnf.problem, cnf.problem.puzzle
        for depth, index in enumerate(order.tolist()):
            options, witnesses = problem.options[index], cnf.witnesses[index]
            # Where a witness has several literals, its first names the piece in any rotation.
            by_piece = witnesses.shape[1] > 1
            looks = [tuple(look) for look in puzzle.sides[options].tolist()]
            looks = [canonical(look) for look in looks] if by_piece else looks
            groups: dict[Piece, set[int]] = defaultdict(set)
            for look, variable in zip(looks, witnesses[:, 0].tolist(), strict=True):
                groups[look].add(variable)
            self._choices.append([sorted(group) for group in groups.values()])
            if depth < prefixes.shape[1]:
                numbers = {look: number for number, look in enumerate(groups)}
                of_option = np.array([numbers[look] for look in looks])
                self._keys[:, depth] = of_option[options.searchsorted(prefixes[:, depth])]

    def cut(
        self, rows: NDArray[np.int64], left: dict[int, set[int]], count: int
    ) -> Iterator[list[int]]:
        """`left[depth]` is the choices that the cube still allows, where it has been cut."""
        found = count > 1 and (self._evenest(rows, count) or self._any(left, count))
        if not found:
            yield [
                literal for depth in sorted(left) for literal in self._literals(depth, left[depth])
            ]
            return
        depth, ours, share = found
        chosen = (
            np.isin(self._keys[rows, depth], list(ours))
            if depth < self._keys.shape[1]
            else rows < 0
        )
        yield from self.cut(rows[chosen], {**left, depth: ours}, share)
        yield from self.cut(
            rows[~chosen], {**left, depth: self._open(left, depth) - ours}, count - share
        )

    def _open(self, left: dict[int, set[int]], depth: int) -> set[int]:
        return left.get(depth) or set(range(len(self._choices[depth])))

    def _evenest(self, rows: NDArray[np.int64], count: int) -> tuple[int, set[int], int] | None:
        """A depth, the choices of one half, and the cubes that this half gets."""
        best, total = None, self._weights[rows].sum()
        for depth in range(self._keys.shape[1]):
            weights = np.bincount(self._keys[rows, depth], self._weights[rows]) / (total or 1)
            if np.count_nonzero(weights) < 2:
                continue
            ours, weight, aim = set[int](), 0.0, count // 2 / count
            for choice in np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)].tolist():
                if not ours or abs(weight + weights[choice] - aim) < abs(weight - aim):
                    ours.add(choice)
                    weight += weights[choice]
            share = min(max(round(weight * count), 1), count - 1)
            excess = max(weight / share, (1 - weight) / (count - share)) * count
            if best is None or excess < best[0] - _EVEN_ENOUGH:
                best = excess, (depth, ours, share)
        return best and best[1]

    def _any(self, left: dict[int, set[int]], count: int) -> tuple[int, set[int], int] | None:
        """Where the weights tell nothing, halve the cell that has most choices."""
        depth = max(range(len(self._choices)), key=lambda depth: len(self._open(left, depth)))
        choices = sorted(self._open(left, depth))
        return (depth, set(choices[::2]), count - count // 2) if len(choices) > 1 else None

    def _literals(self, depth: int, allowed: set[int]) -> list[int]:
        groups = self._choices[depth]
        if len(variables := [v for choice in allowed for v in groups[choice]]) == 1:
            return variables
        return [-v for choice, group in enumerate(groups) if choice not in allowed for v in group]
