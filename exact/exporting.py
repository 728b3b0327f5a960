"""`encode`: a problem as a file for a SAT, MaxSAT, MIP or exact cover solver."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from itertools import chain
from pathlib import Path
from typing import Unpack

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
from e2exact.board.runtime.wording import plural
from e2exact.encodings.cnf import Encoding
from e2exact.encodings.files.compression import is_standard_output, packing_writer, plain_suffix
from e2exact.encodings.files.maps import Map
from e2exact.encodings.files.model_text import ModelText, model_text
from e2exact.encodings.numbering import Numbering, Variable
from e2exact.instances import Source, load_as_puzzle

FORMATS = ("cnf", "icnf", "wcnf", "lp", "mps", "dlx")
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
        shuffle: The seed of the shuffle, or None.
        map: The file that holds the map, or None if the comments do.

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
    shuffle: int | None = None
    map: str | None = None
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
        if self.map:
            lines.append(f"Its map is in {self.map}.")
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
    shuffle: int | None = None,
    map: FilePath | None = None,
    to: str | None = None,
    legacy_wcnf: bool = False,
    dry_run: bool = False,
    force: bool = False,
    **fields: Unpack[RegionFields],
) -> Encoded:
    """Write the refill of a region, or the whole puzzle, as a model for another solver.

    Args:
        puzzle: A source, or a `Problem`, which brings its own region, clues and budget.
        path: The file to write. Its extension is `.cnf`, `.icnf`, `.wcnf`, `.lp`, `.mps` or `.dlx`,
            and then perhaps `.gz`, `.bz2` or `.xz`. Only a dry run needs no path. `"-"` is
            standard output.
        encoding: A name or an `Encoding`. The default is `"seam"`.
        max_breaks: The most breaks that a filling may have. A CNF allows none by default, and DLX
            never allows any. The other formats minimise the breaks.
        variables: A CSV file to write, which says what each variable means.
        cubes: Write iCNF with this many cubes. Each model lies in exactly one of them.
        break_symmetry: Keep only one of the turns of a whole board without clues.
        shuffle: Put the variables and the clauses in a random order, from this seed.
        map: Write the map to this file, and keep it out of the comments. `decode` then needs it.
        to: The format, such as `"wcnf"`. The default is that of the extension, or else CNF.
        legacy_wcnf: Write the older dialect of WCNF, which has a `p wcnf` line.
        dry_run: Only work out the size, and write nothing.
        force: Allow a file of more than 1 GB.
    """
    if path is None and not dry_run:
        raise InputError(
            "there is no file to write", "give -o FILE, or --dry-run for the size only"
        )
    kind = _kind(path, to, legacy_wcnf, cubed=cubes is not None)
    clausal = kind not in ("lp", "mps", "dlx")
    if not clausal and (encoding or break_symmetry or shuffle is not None):
        raise InputError(
            f"the options of a CNF encoding do not apply to .{kind}", "drop them, or write .cnf"
        )
    if kind == "dlx" and map is not None:
        raise InputError("DLX has no map", "drop --map")
    chosen = encoding if isinstance(encoding, Encoding) else Encoding(encoding or "seam")
    problem = problem_to_encode(puzzle, region, clues).constrained(pins, bans)
    budget = problem.max_breaks if max_breaks is None else max_breaks
    budget = 0 if budget is None and kind in ("cnf", "icnf", "dlx") else budget
    if kind == "dlx" and (budget or variables is not None):
        raise InputError("DLX has no breaks or variables", "drop --max-breaks and --variables")
    problem = replace(problem, max_breaks=budget)
    source = Map(problem, kind, chosen if clausal else None, break_symmetry, shuffle)
    with activity("building the model"):
        text = model_text(source, apart=map is not None)
    numbering = None if kind == "dlx" else Numbering(source)
    lines = []
    if cubes is not None:
        lines = _cube_lines(source, cubes)
        text = text._replace(
            size=text.size + sum(len(line) for line in lines), chunks=chain(text.chunks, lines)
        )
    file = None if path is None or dry_run else os.fspath(path)
    if file is not None:
        _check_outputs(file, variables, map)
        if text.size > LARGEST_UNFORCED and not force:
            raise InputError(
                f"this model would take {text.size / 1e9:.1f} GB as plain text",
                "add --force, or choose a smaller encoding or region",
            )
        if is_standard_output(file):
            # The reader may stop early, and decode must not then find an earlier run's map.
            _write_map(source, map)
            _write_model(text, file)
        else:
            # If the long write fails, the earlier formula keeps its map.
            _write_model(text, file)
            _write_map(source, map)
        if variables is not None and numbering:
            with atomic_writer(variables) as table:
                table.writelines(line.encode() for line in numbering.lines())
    return Encoded(
        text.variables,
        text.clauses,
        text.size,
        kind,
        encoding=chosen.name if clausal else None,
        max_breaks=budget,
        cells=problem.cells,
        pinned=problem.pinned,
        file=file,
        cubes=len(lines) or None,
        shuffle=shuffle,
        map=os.fspath(map) if file and map else None,
        _numbering=numbering,
        _problem=problem,
    )


def _cube_lines(source: Map, count: int) -> list[bytes]:
    from e2exact.cubes import make_cubes

    with activity("splitting the formula into cubes"):
        cubes = make_cubes(source.cnf(), count)
    return [" ".join(map(str, ["a", *cube, "0\n"])).encode() for cube in cubes]


def _check_outputs(file: str, variables: FilePath | None, map: FilePath | None) -> None:
    if is_standard_output(map):
        raise InputError("the map cannot go to standard output", "name a file for it")
    if str(variables) == "-" or (is_standard_output(variables) and is_standard_output(file)):
        raise InputError("the variables cannot go to standard output", "name a file for them")
    paths = [path for path in (variables, map) if path is not None]
    if not is_standard_output(file):
        paths.append(file)
    for path in paths:
        check_writable(path)
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise InputError("one file is named for two outputs", "give each its own file")


def _write_map(source: Map, file: FilePath | None) -> None:
    if file is not None:
        with packing_writer(file) as stream:
            stream.write(json.dumps(source.to_json()).encode() + b"\n")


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


def problem_to_encode(puzzle: Source | Problem, region: Region | None, clues: str) -> Problem:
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


def _kind(path: FilePath | None, to: str | None, legacy_wcnf: bool, *, cubed: bool) -> str:
    if to is not None:
        kind = to.lower()
        if kind not in FORMATS:
            raise InputError(f"unknown format {to!r}", f"use {', '.join(FORMATS)}")
    elif path is None or is_standard_output(path):
        kind = "wcnf" if legacy_wcnf else "cnf"
    else:
        kind = plain_suffix(path).removeprefix(".")
    if cubed != (kind == "icnf") and not (cubed and kind == "cnf"):
        raise InputError("cubes go into an iCNF file", "give both --cubes N and -o FILE.icnf")
    if kind not in FORMATS:
        raise InputError(
            f"cannot tell the format of {path}",
            "end its name in .cnf, .wcnf, .lp, .mps or .dlx, and then perhaps .gz, .bz2 or .xz",
        )
    if legacy_wcnf and kind != "wcnf":
        raise InputError(f"--legacy-wcnf does not apply to .{kind}", "drop it, or write .wcnf")
    return "legacy-wcnf" if legacy_wcnf else "icnf" if cubed else kind
