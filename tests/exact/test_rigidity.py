import json
import random
from itertools import count

import pytest
from hypothesis import given, settings, strategies as st

from e2exact import (
    InputError,
    Limits,
    Problem,
    Region,
    RigidityReport,
    band_problem,
    estimate,
    estimate_rigidity,
    generate,
    load_board,
    rigidity,
    solve_problem,
    verify,
)
from e2exact.board.board import EMPTY
from e2exact.board.clues import pin_clues
from e2exact.board.defects import halo_cells
from e2exact.scope import Scope
from support import brute_force
from support.problems import random_board
from support.shared import SAMPLES, answers, data_file, needs_data
from support.solving import METHODS_WITH_BREAKS


def halo_sizes(board, radius, **scope):
    return [len(halo.problem.cells) for halo in Scope(radii=(radius, radius), **scope).halos(board)]


def swapped(board, a, b):
    return board.with_placements([a, b], [board.placements[b], board.placements[a]])


@pytest.fixture
def far_swap():
    """Two far inner pieces exchanged: neither half can be mended without the other's piece."""
    return swapped(generate(9, 5, colours=60, seed=2), 20, 24)


def test_halo_shapes(far_swap):
    assert halo_sizes(far_swap, 0) == [10]
    assert halo_sizes(far_swap, 0, per_component=True) == [5, 5]
    assert halo_sizes(far_swap, 1) == [25]
    assert halo_sizes(far_swap, 1, keep_frame=True) == [19]
    assert halo_sizes(far_swap, 1, metric="chebyshev", component=1) == [21]


@needs_data
def test_known_halo_sizes():
    board = pin_clues(load_board(data_file("mcgavin-469")), "none")
    for name, sizes in answers()["halo_cells"].items():
        scope = {flag: flag in name for flag in ("keep_frame", "per_component")}
        for radius, expected in sizes.items():
            found = halo_sizes(board, int(radius), metric=name.split("_")[0], **scope)
            assert found == (expected if scope["per_component"] else [expected])
    for known in answers()["perfect_refill"]:
        board = pin_clues(load_board(data_file(known["board"])), "none")
        assert halo_sizes(board, 4, metric="chebyshev") == [known["cells"]]


@pytest.mark.parametrize("method", METHODS_WITH_BREAKS)
def test_components_can_each_be_rigid_and_be_improvable_together(far_swap, method):
    apart = rigidity(far_swap, 0, per_component=True, method=method)
    together = rigidity(far_swap, 0, method=method)
    assert (apart.verdict, apart.board) == ("rigid", far_swap)
    assert together.verdict == "improvable"
    assert together.board.score > far_swap.score
    assert (apart.to_json()["scope"]["joint"], together.to_json()["scope"]["joint"]) == (
        False,
        True,
    )


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.booleans())
def test_search_and_mip_give_brute_forces_verdict(seed, perfect):
    rng = random.Random(seed)
    board = random_board(rng, 3, 3, 4, noise=rng.choice([0, 0.2]), swaps=rng.randint(1, 2))
    for method in ("search", "mip"):
        report = rigidity(board, (0, 1), per_component=True, perfect=perfect, method=method)
        optima = [(brute_force.optimum(r.problem), r.breaks_before) for r in report.regions]
        better = any(best == 0 if perfect else best < before for best, before in optima)
        refuted = "no-perfect-refill" if perfect and optima else "rigid"
        assert report.verdict == ("improvable" if better else refuted)


def test_a_halo_without_a_break_of_its_own_is_not_said_to_lack_a_perfect_refill():
    board = swapped(generate(6, 6, colours=1, frame_colours=9, seed=1), 1, 4)
    report = rigidity(board, 1, keep_frame=True, perfect=True)
    assert (report.verdict, report.perfect, report.regions[0].breaks) == ("rigid", False, 0)


def test_a_partial_board_is_completed_or_refuted():
    board = generate(6, 6, seed=2)
    inner = Region(block=(1, 1, 4, 4)).select(board.puzzle)
    frame = board.with_placements(inner, [EMPTY] * 16)
    report = rigidity(frame, 0, perfect=True)
    assert (report.verdict, report.board.score) == ("improvable", 60)
    wrong = frame.with_placements([7], [board.placements[14]])
    assert rigidity(wrong, 0, keep_frame=True, perfect=True).verdict == "improvable"
    with pytest.raises(InputError, match="--perfect"):
        rigidity(frame, 1)


def test_a_kept_frame_that_cannot_be_completed():
    for seed in count():
        board = random_board(random.Random(seed), 4, 4, 5, noise=0.05)
        inner = [5, 6, 9, 10]
        frame = board.with_placements(inner, [EMPTY] * 4)
        if not frame.breaks and brute_force.optimum(Problem.refill(frame, inner)):
            break
    assert rigidity(frame, 0, perfect=True).verdict == "no-perfect-refill"


def test_a_halo_too_large_is_open_with_bounds_and_an_estimate():
    board = random_board(random.Random(0), 12, 12, 14, noise=0.04)
    report = rigidity(board, 3, limits=Limits(node_limit=10**5))
    (region,) = report.regions
    assert (report.verdict, region.status) == ("open", "bounded")
    assert region.statistics["estimate"]["nodes"] > 10**7


def test_an_estimate_is_near_the_nodes_of_the_proof():
    problem = band_problem("cas-437", Region(rows=(4, 6)))
    expected, nodes = estimate(problem), solve_problem(problem).statistics["nodes"]
    assert expected.budget == 12
    assert expected.nodes / 5 < nodes < expected.nodes * 5


def test_the_stored_report_of_version_1_opens_whole():
    path = SAMPLES / "rigidity-v1.json"
    document = json.loads(path.read_text())
    report = RigidityReport.from_json(document)
    found = report.to_json()
    for region in found["regions"]:
        del region["score_bound"]
    assert found.items() >= document.items()
    assert load_board(path).placements == report.board.placements
    assert verify(path).valid
    document["scope"]["keep_frame"] = True
    assert not verify(document).valid


def test_the_default_radius_and_the_estimates_are_in_the_api(far_swap):
    assert rigidity(far_swap).scope.radii == (1, 1)
    found = estimate_rigidity(far_swap, (0, 1), per_component=True)
    assert len(found.regions) == 4
    assert found.total.nodes == sum(region.nodes for region in found.regions)


@given(st.sets(st.integers(0, 62), min_size=1), st.integers(0, 9), st.sampled_from([sum, max]))
def test_a_halo_is_every_cell_within_the_radius(cells, radius, combine):
    def away(a, b):
        return combine((abs(a // 9 - b // 9), abs(a % 9 - b % 9)))

    expected = [a for a in range(63) if any(away(a, b) <= radius for b in cells)]
    metric = "manhattan" if combine is sum else "chebyshev"
    assert halo_cells(generate(9, 7).puzzle, sorted(cells), radius, metric) == expected
