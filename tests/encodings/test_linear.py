from dataclasses import replace

from hypothesis import given, settings

from e2exact.encodings.linear import linear_model
from support import brute_force
from support.problems import problems


@settings(max_examples=30)
@given(problem=problems(max_cells=3))
def test_a_filling_is_a_solution_exactly_within_the_budget(problem):
    budget = brute_force.optimum(problem) + 1
    model = linear_model(replace(problem, max_breaks=budget))
    for filling, breaks in list(brute_force.fillings(problem))[:40]:
        values = model.values(filling)
        assert model.filling(values) == filling
        assert values[model.program.breaks].sum() == breaks
        assert model.program.holds(values) == (breaks <= budget)
