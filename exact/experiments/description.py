"""A suite's README: how its formulas were made and their checksums, but none of the answers."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version

from e2exact.encodings.cnf import VERSION
from e2exact.experiments.families import FAMILIES
from e2exact.experiments.manifest import MANIFEST, ManifestRow

MAPS = "maps"

_COLUMNS = 96
_ENCODINGS = {
    "direct": "a variable for each cell, piece and rotation, and a clause against each pair of "
    "neighbours that disagree",
    "seam": "a variable for each cell, piece and rotation, linked to variables for the colours of "
    "each edge",
    "heule": "a variable for each cell and piece, and for each edge and colour, after Marijn "
    "Heule, *Solving edge-matching problems with satisfiability solvers* (2008)",
}


@dataclass(frozen=True)
class Recipe:
    """All that a suite depends on, beside the release."""

    family: str
    grades: range
    count: int
    seed: int
    encodings: tuple[str, ...]

    @property
    def command(self) -> str:
        """The command that writes this suite, into a folder of the reader's choice."""
        grades = f"{self.grades[0]}-{self.grades[-1]}"
        encodings = " ".join(f"--encoding {name}" for name in self.encodings)
        return (
            f"e2exact suite --family {self.family} --grades {grades} --count {self.count} "
            f"--seed {self.seed} {encodings} -o FOLDER"
        )


def describe(recipe: Recipe, rows: Sequence[ManifestRow], *, complete: bool) -> str:
    family = FAMILIES[recipe.family]
    unfinished = "**This suite is unfinished.** Run the command below again to complete it."
    paragraphs = [
        f"# Edge-matching formulas: the {recipe.family} family",
        *([] if complete else [unfinished]),
        _wrap(family.description),
        "\n".join(f"- Grade {grade}: {family.describe_grade(grade)}" for grade in recipe.grades),
        "## Encodings",
        _wrap(
            "The files are DIMACS CNF, and the last word of a name is the encoding. A limit on "
            "mismatches is a sequential counter. Variables and clauses are shuffled."
        ),
        "\n".join(_wrap(f"- `{name}`: {_ENCODINGS[name]}.", "  ") for name in recipe.encodings),
        "## Origin",
        f"e2exact {version('e2exact')}, with version {VERSION} of its encodings, writes them by:",
        f"```sh\n{recipe.command}\n```",
        _wrap(
            f"The expected answers are in `{MANIFEST}`. `results/` holds the evidence for them, "
            f"which `e2exact verify FOLDER` checks, and `{MAPS}/` lets `e2exact decode` turn a "
            "model into a board. Leave those three out to hand on the formulas without answers."
        ),
        "## Checksums",
        "These are SHA-256, and `grep 'cnf$' README.md | sha256sum --check` checks them.",
        "\n".join(["```text", *(f"{row.sha256}  {row.file}" for row in rows), "```"]),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(text, _COLUMNS, subsequent_indent=indent, break_on_hyphens=False)
