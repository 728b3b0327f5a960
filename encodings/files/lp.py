"""The text of LP and MPS files, through PuLP."""

import sys
import tempfile
from pathlib import Path
from typing import Any

from e2exact.board.runtime.errors import InputError
from e2exact.encodings.linear import Program


def program_text(program: Program, kind: str, tag: str) -> bytes:
    """The program as an `lp` or `mps` file, with one more variable and row: `tag` = 1.

    Solvers list that variable in their solution, which so shows what file it belongs to.
    """
    pulp = _import_pulp()
    # A minimisation with no constant, since PuLP's files lose a constant and MPS has no sense.
    model = pulp.LpProblem("e2exact", pulp.LpMinimize)
    continuous = set(program.matches.values())
    variables = [
        model.add_variable(name, 0, 1, pulp.LpContinuous if index in continuous else pulp.LpInteger)
        for index, name in enumerate(program.names)
    ]
    tagged = model.add_variable(tag, 0, 1, pulp.LpInteger)

    def total(plus: list[int], minus: list[int]) -> Any:
        terms = [(variables[v], 1) for v in plus] + [(variables[v], -1) for v in minus]
        # PuLP would give an empty sum a variable of its own.
        return pulp.LpAffineExpression(terms or [(tagged, 0)])

    model += total(program.breaks, []), "breaks"
    model += tagged == 1, "id"
    for number, (plus, minus, bound, equality) in enumerate(program.rows):
        sense = pulp.LpConstraintEQ if equality else pulp.LpConstraintLE
        model += pulp.LpConstraint(total(plus, minus), sense, f"r{number}", bound)
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model")
            (model.writeLP if kind == "lp" else model.writeMPS)(str(path))
            return path.read_bytes()
    except OSError as error:
        raise InputError(
            f"cannot write a temporary file: {error.strerror}", "set TMPDIR to another place"
        ) from error


def _import_pulp() -> Any:
    """PuLP imports highspy if it is installed, and that cannot share a process with OR-Tools."""
    hide = "highspy" not in sys.modules
    if hide:
        sys.modules["highspy"] = None  # type: ignore[assignment]
    try:
        import pulp
    finally:
        if hide:
            del sys.modules["highspy"]
    return pulp
