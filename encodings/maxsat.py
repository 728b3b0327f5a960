"""The MaxSAT model: a CNF's clauses are hard, and each seam adds the soft unit clause ¬break."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from e2exact.board.problem import Problem
from e2exact.encodings.cnf import Cnf, Encoding, build_cnf


@dataclass(frozen=True, eq=False)
class MaxSatModel:
    """All literals are Python ints, as python-sat needs them."""

    cnf: Cnf

    @cached_property
    def hard(self) -> list[list[int]]:
        return list(self.cnf.formula.clauses())

    @cached_property
    def break_variables(self) -> list[int]:
        variables: list[int] = self.cnf.breaks.tolist()
        return variables

    @property
    def variables(self) -> int:
        return self.cnf.formula.variables

    def filling(self, model: Sequence[int]) -> tuple[int, ...]:
        return self.cnf.filling(self.cnf.formula.truth(model))

    def blocking_clause(self, filling: Sequence[int]) -> list[int]:
        """The clause that rules out this filling, and no other."""
        return [-literal for literal in self.cnf.literals(filling)]


def maxsat_model(problem: Problem, encoding: str | Encoding = "seam") -> MaxSatModel:
    """The problem's `max_breaks`, if it has one, is among the hard clauses."""
    return MaxSatModel(build_cnf(problem, encoding))
