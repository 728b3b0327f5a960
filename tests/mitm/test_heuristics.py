"""The formula and the sampler. No proof rests on them, but plans and brackets do."""

import numpy as np
import pytest

from e2exact import Problem, load_board
from e2exact.board.runtime.clock import Clock
from e2exact.mitm import orders
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.route import Pruning, build_route
from e2exact.mitm.sampler import sample_tree
from support.searching import all_fillings, noisy_band


def test_a_band_is_scanned_across_its_short_side():
    candidates = Candidates(Problem.refill(load_board("cas-437"), range(48, 96)))
    order = orders.ranked_orders(candidates, orders.tree_size_model(candidates), 6)[0]
    assert len({index % 16 for index in order[:3].tolist()}) == 1


def test_annealing_keeps_every_cell_and_mends_a_random_order():
    model = orders.tree_size_model(Candidates(noisy_band(1, rows=3)))
    shuffled = np.random.default_rng(0).permutation(24).astype(np.int32)
    mended, again = (orders.annealed(model, shuffled, 4, 4000, 5, Clock()) for _ in range(2))
    assert sorted(mended) == list(range(24))
    assert (mended == again).all()
    assert orders.log_tree_size(model, mended, 4) < orders.log_tree_size(model, shuffled, 4) - 3


@pytest.mark.parametrize("pruning", [Pruning(), Pruning(suffix_keys=400)])
def test_samples_average_to_the_size_of_the_tree(pruning):
    candidates = Candidates(noisy_band(2, rows=3, colours=9))
    order = np.array(sorted(range(24), key=lambda index: (index % 8, -index)), np.int32)
    limits = np.arange(24, dtype=np.int32) // 3 + 2
    _, nodes = all_fillings(candidates, order, limits, pruning)
    route = build_route(candidates, order, limits, pruning)
    samples = [sample_tree(candidates, route, order, limits, 200, seed) for seed in range(60)]
    assert np.mean([sample.nodes.sum() for sample in samples]) == pytest.approx(nodes, rel=0.2)
    assert samples[0].work < nodes
