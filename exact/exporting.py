"""`encode`: a problem as a file for a SAT, MaxSAT, MIP or exact cover solver."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from itertools import chain
from typing import NamedTuple, Unpack

from e2exact.board.clues import pin_clues
from e2exact.board.constraints import Ban
from e2exact.board.problem import Problem
from e2exact.board.public import RegionFields, public
from e2exact.board.puzzle import Clue
from e2exact.board.region import Region
from e2exact.board.runtime.activity import activity
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, atomic_writer, check_writable
from e2exact.board.runtime.limits import Limits
from e2exact.board.runtime.wording import plural
from e2exact.encodings.cnf import VERSION, Encoding
from e2exact.encodings.cover import exact_cover
from e2exact.encodings.files.compression import packing_writer, plain_suffix
from e2exact.encodings.files.dimacs import Dimacs
from e2exact.encodings.files.lp import program_text
from e2exact.encodings.files.maps import Map
from e2exact.encodings.linear import linear_model
from e2exact.encodings.numbering import Numbering, Variable
from e2exact.instances import Source, load_as_puzzle

LARGEST_UNFORCED = 10**9


@dataclass(frozen=True)
class Encoded:
    """The answer of `encode`: the size of a model, and the meaning of its variables.

    Attributes:
        variables: The number of variables. For DLX, it counts options.
        clauses: The number of clauses. For LP and MPS it counts rows, and for DLX items.
        bytes: The size of the file before compression.
        kind: The format, such as `"cnf"`.
        encoding: The name of the CNF encoding, or None if there is none.
        max_breaks: The most breaks that the model allows, or None.
        cells: The free cells.
        pinned: The cells of the clues that stay in place.
        file: The file that was written, or None after a dry run.
        cubes: The number of cubes, or None.

    Methods:
        variable: Return the variable that puts this piece there: a number, or a name in LP and MPS.
            Pieces count from 1 here, as in the CSV file. In heule a variable has no rotation, so
            leave that out, or use `literals`.
        literals: Return the variables that are all true exactly if the piece lies like this. It
            works for any encoding, and pieces count from 1.
        to_json: Return the sizes as a dictionary.
    """

    variables: int
    clauses: int
    bytes: int
    kind: str
    encoding: str | None
    max_breaks: int | None
    cells: tuple[int, ...]
    pinned: tuple[int, ...]
    file: str | None
    cubes: int | None = None
    _numbering: Numbering | None = field(default=None, repr=False, compare=False)
    _problem: Problem | None = field(default=None, repr=False, compare=False)

    def variable(self, row: int, column: int, piece: int, rotation: int | None = None) -> Variable:
        """The variable that puts this piece (from 1) there: a number, or a name in LP and MPS.

        In heule a variable has no rotation; leave that out, or use `literals`.
        """
        first, *others = self.literals(row, column, piece, rotation)
        if others:
            raise InputError(
                "heule has no variable for a rotation", "leave it out, or use literals"
            )
        return first

    def literals(
        self, row: int, column: int, piece: int, rotation: int | None = None
    ) -> list[Variable]:
        """In any encoding, the variables that are all true exactly if the piece lies like this."""
        if self._numbering is None:
            raise InputError(
                "this has no variables to name", "use what encode returns for a CNF or a MIP"
            )
        return self._numbering.literals(row, column, piece, rotation)

    def to_json(self) -> Document:
        public = {f.name: getattr(self, f.name) for f in fields(self) if f.repr}
        return {**public, "cells": list(self.cells), "pinned": list(self.pinned)}

    def __str__(self) -> str:
        opening = f"Wrote {self.file}:" if self.file else "The file would have"
        lines = [f"{opening} {self._size()}."]
        if self._problem:
            which = "a" if self.kind in ("cnf", "icnf", "dlx") else "the best"
            lines.append(f"It asks for {which} {describe_filling(self._problem)}.")
        return "\n".join(lines)

    def _size(self) -> str:
        if self.kind == "dlx":
            columns, rows, model = "options", "items", "an exact cover problem"
        elif self.encoding:
            columns, rows, model = "variables", "clauses", f"the {self.encoding} encoding"
        else:
            columns, rows, model = "variables", "rows", "a linear model"
        size = f"{self.variables:,} {columns}, {self.clauses:,} {rows}, {self.bytes:,} bytes"
        if self.cubes:
            size += f", {plural(self.cubes, 'cube')}"
        return f"{size} ({model})"


def describe_filling(problem: Problem) -> str:
    """Say what a model asks for: its region, its budget, and all that constrains it."""
    place = describe_free_cells(problem)
    filling = f"filling of {place}"
    if problem.max_breaks == 0:
        filling = f"perfect {filling}"
    elif problem.max_breaks is not None:
        filling += f" that has at most {plural(problem.max_breaks, 'break')}"
    return f"{filling}, {problem.conditions}"


def describe_free_cells(problem: Problem) -> str:
    region = Region.of(problem.puzzle, problem.cells)
    cells = plural(len(problem.cells), "free cell")
    return f"{region} ({cells})" if region.cells is None else cells


class ModelText(NamedTuple):
    variables: int
    clauses: int
    size: int
    chunks: Iterable[bytes]


@public
def encode(
    puzzle: Source | Problem,
    path: FilePath | None = None,
    region: Region | None = None,
    *,
    clues: str = "keep",
    encoding: str | Encoding | None = None,
    max_breaks: int | None = None,
    pins: Iterable[Clue] = (),
    bans: Iterable[Ban] = (),
    variables: FilePath | None = None,
    cubes: int | None = None,
    break_symmetry: bool = False,
    legacy_wcnf: bool = False,
    dry_run: bool = False,
    force: bool = False,
    **fields: Unpack[RegionFields],
) -> Encoded:
    """Write the refill of a region, or the whole puzzle, as a model for another solver.

    Args:
        puzzle: A source, or a `Problem`, which brings its own region, clues and budget.
        path: The file to write. Its extension is `.cnf`, `.icnf`, `.wcnf`, `.lp`, `.mps` or `.dlx`,
            and then perhaps `.gz`, `.bz2` or `.xz`. Only a dry run needs no path.
        encoding: A name or an `Encoding`. The default is `"seam"`.
        max_breaks: The most breaks that a filling may have. A CNF allows none by default, and DLX
            never allows any. The other formats minimise the breaks.
        variables: A CSV file to write, which says what each variable means.
        cubes: Write iCNF with this many cubes. Each model lies in exactly one of them.
        break_symmetry: Keep only one of the turns of a whole board without clues.
        legacy_wcnf: Write the older dialect of WCNF, which has a `p wcnf` line.
        dry_run: Only work out the size, and write nothing.
        force: Allow a file of more than 1 GB.
    """
    if path is None and not dry_run:
        raise InputError(
            "there is no file to write", "give -o FILE, or --dry-run for the size only"
        )
    kind = _kind(path, legacy_wcnf, cubed=cubes is not None)
    clausal = kind not in ("lp", "mps", "dlx")
    if not clausal and (encoding or break_symmetry):
        raise InputError(
            f"the options of a CNF encoding do not apply to .{kind}", "drop them, or write .cnf"
        )
    chosen = encoding if isinstance(encoding, Encoding) else Encoding(encoding or "seam")
    problem = _problem(puzzle, region, clues).constrained(pins, bans)
    budget = problem.max_breaks if max_breaks is None else max_breaks
    budget = 0 if budget is None and kind in ("cnf", "icnf", "dlx") else budget
    if kind == "dlx" and (budget or variables is not None):
        raise InputError("DLX has no breaks or variables", "drop --max-breaks and --variables")
    problem = replace(problem, max_breaks=budget)
    source = Map(problem, kind, chosen if clausal else None, break_symmetry)
    with activity("building the model"):
        text = model_text(source)
    numbering = None if kind == "dlx" else Numbering(source)
    lines = []
    if cubes is not None:
        from e2exact.cubes import make_cubes

        with activity("splitting the formula into cubes"):
            made = make_cubes(source.cnf(), cubes)
        lines = [" ".join(map(str, ["a", *cube, "0\n"])).encode() for cube in made]
        text = text._replace(
            size=text.size + sum(map(len, lines)), chunks=chain(text.chunks, lines)
        )
    if variables is not None and not dry_run:
        check_writable(variables)
    file = None if path is None or dry_run else os.fspath(path)
    if file is not None:
        check_writable(file)
        if text.size > LARGEST_UNFORCED and not force:
            raise InputError(
                f"this model would take {text.size / 1e9:.1f} GB as plain text",
                "add --force, or choose a smaller encoding or region",
            )
        _write_model(text, file)
        if variables is not None and numbering:
            with atomic_writer(variables) as table:
                table.writelines(line.encode() for line in numbering.lines())
    name, scope = chosen.name if clausal else None, (budget, problem.cells, problem.pinned)
    return Encoded(*text[:3], kind, name, *scope, file, len(lines) or None, numbering, problem)


def _write_model(text: ModelText, file: str) -> None:
    written = 0
    with packing_writer(file) as stream:
        chunks = iter(text.chunks)
        while True:
            # Making the next chunk is most of the work, so that is part of the activity.
            with activity(f"writing {file}, {written / text.size:.0%} done"):
                chunk = next(chunks, None)
                if chunk is None:
                    return
                stream.write(chunk)
            written += len(chunk)


def _problem(puzzle: Source | Problem, region: Region | None, clues: str) -> Problem:
    if not isinstance(puzzle, Problem):
        board = pin_clues(load_as_puzzle(puzzle), clues)
        return Problem.refill(board, (region or Region()).on(board))
    if region or clues != "keep":
        raise InputError("a Problem has its own region and clues", "leave those arguments out")
    if puzzle.target is not None:
        raise InputError(
            f"even without a break this board scores {puzzle.top_score}, so there is nothing to "
            "encode",
            "lower the target",
        )
    return puzzle


def _kind(path: FilePath | None, legacy_wcnf: bool, *, cubed: bool) -> str:
    unnamed = "wcnf" if legacy_wcnf else "cnf"
    kind = unnamed if path is None else plain_suffix(path).removeprefix(".")
    if cubed != (kind == "icnf") and not (cubed and kind == "cnf"):
        raise InputError("cubes go into an iCNF file", "give both --cubes N and -o FILE.icnf")
    if kind not in ("cnf", "icnf", "wcnf", "lp", "mps", "dlx"):
        raise InputError(
            f"cannot tell the format of {path}",
            "end its name in .cnf, .wcnf, .lp, .mps or .dlx, and then perhaps .gz, .bz2 or .xz",
        )
    if legacy_wcnf and kind != "wcnf":
        raise InputError(f"--legacy-wcnf does not apply to .{kind}", "drop it, or write .wcnf")
    return "legacy-wcnf" if legacy_wcnf else "icnf" if cubed else kind


def model_text(source: Map) -> ModelText:
    if source.kind == "dlx":
        return _cover_text(source)
    return _dimacs_text(source) if source.encoding else _linear_text(source)


def _dimacs_text(source: Map) -> ModelText:
    assert source.encoding
    cnf = source.cnf()
    dimacs = Dimacs(cnf.formula, source.kind, cnf.breaks if "wcnf" in source.kind else ())
    notes = _notes(source, f"the {source.encoding.name} encoding, version {VERSION}")
    notes.append(f"{dimacs.variables} variables, {dimacs.clauses} clauses")
    first = 1
    for meaning, last in cnf.groups:
        notes.append(f"variables {first}-{last}: {meaning}")
        first = last + 1
    comments = source.comments(notes)
    size = len(comments) + dimacs.size()
    return ModelText(dimacs.variables, dimacs.clauses, size, chain([comments], dimacs.chunks()))


def _linear_text(source: Map) -> ModelText:
    program = linear_model(source.problem).program
    notes = _notes(source, f"the linear model, version {VERSION}")
    notes.append("x_C_P_R: cell C has piece P, counted from 1, with rotation R")
    notes.append("b_C_S: side S of cell C is a break; m_C_S_K: it matches in colour K")
    chunks = source.comments(notes), program_text(program, source.kind, source.tag)
    return ModelText(len(program.names) + 1, len(program.rows) + 1, sum(map(len, chunks)), chunks)


def _cover_text(source: Map) -> ModelText:
    cover, cells = exact_cover(source.problem, Limits().memory_mb), source.problem.cells
    notes = [f"| {note}" for note in _notes(source, "exact cover with colours")[:-1]]
    text = "\n".join([*notes, *cover.dlx_lines(cells), ""]).encode()
    items = len(cover.primary) + len(cover.secondary) + len(cells)
    return ModelText(len(cover.options), items, len(text), [text])


def _notes(source: Map, model: str) -> list[str]:
    problem, puzzle = source.problem, source.problem.puzzle
    return [
        f"e2exact: {model}",
        f"{puzzle.height} rows, {puzzle.width} columns, "
        + _scope(problem.cells, problem.pinned, problem.max_breaks)
        + (", with pins or bans" if problem.constraints else ""),
        "for the board in a solver's output: e2exact decode THIS_FILE OUTPUT",
    ]


def _scope(cells: tuple[int, ...], pinned: tuple[int, ...], max_breaks: int | None) -> str:
    budget = "fewest breaks" if max_breaks is None else f"at most {plural(max_breaks, 'break')}"
    return f"{plural(len(cells), 'free cell')}, {len(pinned)} pinned, {budget}"
