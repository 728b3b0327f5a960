"""Regions and answers describe themselves briefly."""

import pytest

import e2exact
from e2exact import Region


@pytest.mark.parametrize(
    "region",
    [Region(), Region(top=3), Region(right=2), Region(rows=(2, 3)), Region(block=(1, 2, 3, 4))],
)
def test_cells_are_named_by_their_plainest_region(region):
    problem = e2exact.band_problem("cas-437", region)
    assert Region.of(problem.puzzle, problem.cells) == region
    assert Region.of(problem.puzzle, problem.cells[1:]).cells == problem.cells[1:]


def test_answers_have_short_reprs():
    found = e2exact.count("official", Region(block=(0, 0, 2, 2)))
    assert repr(found).startswith("<Count 1307 on 4 free cells")
    assert (
        repr(e2exact.info("official")) == "<Info on 'official_eternity2' 16×16: 22 colours, 1 clue>"
    )
