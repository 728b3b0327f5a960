"""`suite`: a graded, seeded family of CNFs whose answers are known."""

import os
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from e2exact.board.public import public
from e2exact.board.result import Result
from e2exact.board.runtime.activity import activity
from e2exact.board.runtime.arguments import Span
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError, SoundnessError
from e2exact.board.runtime.files import FilePath, read_small, write_text
from e2exact.board.runtime.limits import Limits
from e2exact.board.runtime.wording import plural
from e2exact.checking.folders import README, RESULTS, prepare_folder
from e2exact.encodings.cnf import Encoding
from e2exact.encodings.shuffling import MAX_SEED
from e2exact.experiments.description import MAPS, Recipe, describe
from e2exact.experiments.families import FAMILIES, MAX_GRADE
from e2exact.experiments.manifest import MANIFEST, ManifestRow, Verdict, checksum, write_manifest
from e2exact.exporting import encode

MAX_COUNT = 1000
_LARGEST_README = 64 << 20


@dataclass(frozen=True)
class Suite:
    """The answer of `suite`: what it wrote. See docs/suites.md.

    Attributes:
        folder: The suite's folder.
        family: `"endgame"` or `"planted"`.
        seed: The seed.
        files: The names of the formulas in that folder, in the order of the manifest.
        sat: How many of them are satisfiable.
        unsat: How many are not.

    Methods:
        to_json: Return these as a dictionary, with the number of `formulas`.
    """

    folder: str
    family: str
    seed: int
    files: tuple[str, ...]
    sat: int
    unsat: int

    def to_json(self) -> Document:
        return {**vars(self), "files": list(self.files), "formulas": len(self.files)}

    def __str__(self) -> str:
        return (
            f"Wrote {plural(len(self.files), f'{self.family} formula')} in {self.folder}: "
            f"{self.sat} satisfiable and {self.unsat} unsatisfiable.\n"
            f"{MANIFEST} has the expected answers, and {README} describes the suite."
        )


@public
def suite(
    folder: FilePath,
    *,
    family: str = "endgame",
    grades: Span | None = None,
    count: int | None = None,
    seed: int = 0,
    encodings: str | Iterable[str] = "seam",
) -> Suite:
    """Write a graded family of CNFs, with their expected answers and the evidence for those.

    Ctrl-C raises `KeyboardInterrupt`, and leaves a suite of the formulas that were finished.

    Args:
        folder: The folder to write into. It is made if need be, and may not hold another suite.
        family: `"endgame"`, for bands of built boards in pairs, or `"planted"`, for whole puzzles.
        grades: The first and the last grade, from 1 to 9. The default is 1 to 7 for endgame, and 1
            to 4 for planted.
        count: The pairs or the puzzles in each grade. The default is 3 pairs, or 5 puzzles.
        seed: The seed of every random choice.
        encodings: The name of an encoding, or several. Each problem is written in each.
    """
    recipe = _recipe(family, grades, count, seed, encodings)
    target = _prepare(folder, recipe)
    rows: list[ManifestRow] = []
    # The description comes first, since it tells a later run whose folder this is.
    write_text(target / README, describe(recipe, rows, complete=False))
    try:
        for grade, number in product(recipe.grades, range(1, recipe.count + 1)):
            with activity(f"making problem {number} of {recipe.count} in grade {grade}"):
                rows += list(_write_draw(target, recipe, grade, number))
    except BaseException:
        if rows:
            _write_lists(target, recipe, rows, complete=False)
        raise
    _write_lists(target, recipe, rows, complete=True)
    sat = sum(row.expected == "sat" for row in rows)
    files = tuple(row.file for row in rows)
    return Suite(os.fspath(folder), recipe.family, seed, files, sat, len(rows) - sat)


def _recipe(
    family: str, grades: Span | None, count: int | None, seed: int, encodings: str | Iterable[str]
) -> Recipe:
    if family not in FAMILIES:
        raise InputError(f"unknown family {family!r}", f"use {' or '.join(FAMILIES)}")
    first, last = grades or FAMILIES[family].default_grades
    if not 1 <= first <= last <= MAX_GRADE:
        raise InputError(f"there are no grades {first}-{last}", f"stay within 1-{MAX_GRADE}")
    count = FAMILIES[family].default_count if count is None else count
    if not 1 <= count <= MAX_COUNT:
        raise InputError(f"cannot make {count} problems in a grade", f"use 1 to {MAX_COUNT}")
    given = [encodings] if isinstance(encodings, str) else encodings
    names = tuple(dict.fromkeys(Encoding(name).name for name in given))
    if not names:
        raise InputError("there is no encoding", "name direct, seam or heule")
    return Recipe(family, range(first, last + 1), count, Limits(seed=seed).seed, names)


def _prepare(folder: FilePath, recipe: Recipe) -> Path:
    """Make the folders. Only the same suite is written over, since two would mix their files."""
    target = prepare_folder(folder, [MANIFEST], [])
    if any(os.path.lexists(target / name) for name in (README, MANIFEST)):
        is_the_same = (target / README).is_file() and recipe.command.encode() in read_small(
            target / README, _LARGEST_README, "description", "name another folder"
        )
        if not is_the_same:
            raise InputError(
                f"{folder} already has another {README} or {MANIFEST}", "name another folder"
            )
    for name in (RESULTS, MAPS):
        prepare_folder(target / name, [], [])
    # No old answer may stand beside a new formula, even if this run is killed.
    (target / MANIFEST).unlink(missing_ok=True)
    return target


def _write_draw(folder: Path, recipe: Recipe, grade: int, number: int) -> Iterator[ManifestRow]:
    # Each draw has a generator of its own, so it is the same whatever else the suite holds.
    rng = random.Random(f"{recipe.family} {recipe.seed} {grade} {number}")
    draw = FAMILIES[recipe.family].draw(grade, number, rng)
    letters = "ab" if len(draw.results) > 1 else [""]
    for letter, result in zip(letters, rng.sample(draw.results, len(draw.results)), strict=True):
        words = recipe.family, f"g{grade}", f"{number:02}{letter}", draw.label
        name = "-".join(filter(None, words))
        expected, saved = _verdict(result), f"{RESULTS}/{name}.json"
        result.save(folder / saved)
        shuffle = rng.randint(0, MAX_SEED)
        for encoding in recipe.encodings:
            file, map_file = f"{name}-{encoding}.cnf", f"{MAPS}/{name}-{encoding}.map"
            encoded = encode(
                result.problem,
                folder / file,
                encoding=encoding,
                shuffle=shuffle,
                map=folder / map_file,
            )
            yield ManifestRow(
                file,
                recipe.family,
                grade,
                expected,
                encoding=encoding,
                variables=encoded.variables,
                clauses=encoded.clauses,
                nodes=draw.nodes,
                sha256=checksum(folder / file),
                map=map_file,
                result=saved,
            )


def _verdict(result: Result) -> Verdict:
    """Read the answer to a formula off the result for the very same problem."""
    budget = result.problem.max_breaks
    if budget is not None and result.breaks is not None and result.breaks <= budget:
        return "sat"
    if budget is not None and result.status == "infeasible":
        return "unsat"
    raise SoundnessError("a suite's result does not decide its formula")


def _write_lists(folder: Path, recipe: Recipe, rows: list[ManifestRow], *, complete: bool) -> None:
    write_manifest(folder, rows)
    write_text(folder / README, describe(recipe, rows, complete=complete))
