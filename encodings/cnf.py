"""Problem → CNF in any of the three encodings, and a model → the filling that it stands for.

Stored proofs and maps refer to these exact clauses. Whatever changes a clause or a variable's
number needs a new VERSION, and the old one must still be built on request.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from e2exact.board.problem import Problem
from e2exact.board.puzzle import Ints
from e2exact.board.runtime.arguments import read_fields
from e2exact.board.runtime.errors import InputError
from e2exact.encodings.breakable import check_model_size, option_index
from e2exact.encodings.builder import CnfBuilder
from e2exact.encodings.cardinality import AT_MOST_ONE, at_most
from e2exact.encodings.direct import encode_direct
from e2exact.encodings.formula import Formula, Truth
from e2exact.encodings.heule import encode_heule
from e2exact.encodings.seam import encode_seam
from e2exact.encodings.symmetry import anchor

VERSION = 1
ENCODINGS = ("direct", "seam", "heule")


@dataclass(frozen=True)
class Encoding:
    """A CNF encoding with its options, for `encode`. See docs/sat.md#the-encodings.

    Attributes:
        name: One of `"direct"`, `"seam"` and `"heule"`.
        at_most_one: One of `"pairwise"`, `"sequential"` and `"commander"`. The default is pairwise
            for heule, and otherwise sequential.
        forbidden_colours: Whether heule has its redundant clauses on the colours that a piece
            lacks.
        one_to_one: Whether heule has its redundant clauses that keep a piece in one cell.
    """

    name: str = "seam"
    at_most_one: str | None = None
    forbidden_colours: bool = True
    one_to_one: bool = True

    def __post_init__(self) -> None:
        read_fields(self)
        if self.name not in ENCODINGS:
            raise InputError(f"unknown encoding {self.name!r}", "use direct, seam or heule")
        if self.at_most_one not in (None, *AT_MOST_ONE):
            raise InputError(
                f"unknown at-most-one {self.at_most_one!r}", "use pairwise, sequential or commander"
            )
        if self.name != "heule" and not (self.forbidden_colours and self.one_to_one):
            raise InputError(
                f"the encoding {self.name} has no redundant family to drop", "use --encoding heule"
            )

    def explicit(self) -> "Encoding":
        """The same encoding, with nothing left to a default."""
        default = "pairwise" if self.name == "heule" else "sequential"
        return replace(self, at_most_one=self.at_most_one or default)


@dataclass(frozen=True, eq=False)
class Cnf:
    """The models of `formula`, projected to placements, are the problem's acceptable fillings.

    `breaks` has a variable for each seam, which a break there makes true; it is empty if the budget
    is 0. `witnesses[i][k]` holds the literals, padded with 0, which together say that the i-th free
    cell has its k-th option. `groups` names ranges of variables, each by its last one.
    """

    problem: Problem
    formula: Formula
    breaks: Ints
    witnesses: list[Ints]
    groups: list[tuple[str, int]]

    def filling(self, truth: Truth) -> tuple[int, ...]:
        """The filling of a model."""
        return tuple(
            int(options[(truth[witness] | (witness == 0)).all(axis=1)].item())
            for options, witness in zip(self.problem.options, self.witnesses, strict=True)
        )

    def literals(self, filling: Sequence[int]) -> list[int]:
        """Literals that all hold exactly in the models with this filling."""
        rows = (
            witness[option_index(self.problem, index, placement)].tolist()
            for index, (witness, placement) in enumerate(zip(self.witnesses, filling, strict=True))
        )
        return list(dict.fromkeys(literal for row in rows for literal in row if literal))


def build_cnf(
    problem: Problem, encoding: str | Encoding = "seam", *, break_symmetry: bool = False
) -> Cnf:
    """Without `max_breaks` any number of breaks is allowed, which is the hard part of MaxSAT."""
    chosen = (Encoding(encoding) if isinstance(encoding, str) else encoding).explicit()
    check_model_size(problem)
    builder = CnfBuilder(problem, AT_MOST_ONE[str(chosen.at_most_one)])
    if chosen.name == "heule":
        witnesses = encode_heule(
            builder, forbidden_colours=chosen.forbidden_colours, one_to_one=chosen.one_to_one
        )
    else:
        witnesses = encode_direct(builder) if chosen.name == "direct" else encode_seam(builder)
    if not problem.fillable or problem.ceiling < 0:
        # Counting the pieces of each kind shows this at once; a solver would face a pigeonhole.
        builder.formula.add_clause([])
    for index, witness in enumerate(witnesses if problem.constraints else ()):
        allowed = problem.constraints.allow(problem.cells[index], problem.options[index])
        builder.formula.add(-witness[~allowed])
    if break_symmetry:
        homes = [witnesses[index][option, 0] for index, option in anchor(problem)]
        builder.formula.add_clause(np.unique(homes))
    builder.end_group("auxiliary")
    if problem.max_breaks:
        at_most(builder.formula, builder.breaks, problem.max_breaks)
        builder.end_group("the counter of breaks")
    return Cnf(problem, builder.formula, builder.breaks, witnesses, builder.groups)
