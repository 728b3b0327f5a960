"""The text of a model file in any format: its comments, its size, and its bytes as a stream."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from e2exact.board.runtime.limits import Limits
from e2exact.board.runtime.wording import plural
from e2exact.encodings.cnf import VERSION
from e2exact.encodings.cover import exact_cover
from e2exact.encodings.files.dimacs import Dimacs
from e2exact.encodings.files.lp import program_text
from e2exact.encodings.files.maps import Map
from e2exact.encodings.linear import linear_model


class ModelText(NamedTuple):
    variables: int
    clauses: int
    size: int
    chunks: Iterable[bytes]


def model_text(source: Map, *, apart: bool = False) -> ModelText:
    """If the map is kept `apart`, the comments say nothing about the problem."""
    if source.kind == "dlx":
        return _cover_text(source)
    return _dimacs_text(source, apart) if source.encoding else _linear_text(source, apart)


def _dimacs_text(source: Map, apart: bool) -> ModelText:
    assert source.encoding
    cnf = source.cnf()
    breaks = cnf.breaks if "wcnf" in source.kind else ()
    dimacs = Dimacs(cnf.formula, source.kind, breaks, source.shuffle)
    notes = _notes(source, f"the {source.encoding.name} encoding, version {VERSION}", apart)
    notes.append(f"{dimacs.variables} variables, {dimacs.clauses} clauses")
    if source.shuffle is not None:
        notes.append("the variables and the clauses are shuffled")
    first = 1
    for meaning, last in cnf.groups:
        notes.append(f"variables {first}-{last}: {meaning}")
        first = last + 1
    comments = source.comments(notes, apart=apart)
    size = len(comments) + dimacs.size()
    return ModelText(dimacs.variables, dimacs.clauses, size, chain([comments], dimacs.chunks()))


def _linear_text(source: Map, apart: bool) -> ModelText:
    program = linear_model(source.problem).program
    notes = _notes(source, f"the linear model, version {VERSION}", apart)
    notes.append("x_C_P_R: cell C has piece P, counted from 1, with rotation R")
    notes.append("b_C_S: side S of cell C is a break; m_C_S_K: it matches in colour K")
    chunks = source.comments(notes, apart=apart), program_text(program, source.kind, source.tag)
    return ModelText(len(program.names) + 1, len(program.rows) + 1, sum(map(len, chunks)), chunks)


def _cover_text(source: Map) -> ModelText:
    cover, cells = exact_cover(source.problem, Limits().memory_mb), source.problem.cells
    notes = [f"| {note}" for note in _notes(source, "exact cover with colours")[:-1]]
    text = "\n".join([*notes, *cover.dlx_lines(cells), ""]).encode()
    items = len(cover.primary) + len(cover.secondary) + len(cells)
    return ModelText(len(cover.options), items, len(text), [text])


def _notes(source: Map, model: str, apart: bool = False) -> list[str]:
    how_to_decode = "for the board in a solver's output: e2exact decode THIS_FILE OUTPUT"
    if apart:
        return [f"e2exact: {model}", f"{how_to_decode} --map MAP"]
    problem, puzzle = source.problem, source.problem.puzzle
    return [
        f"e2exact: {model}",
        f"{puzzle.height} rows, {puzzle.width} columns, "
        + _scope(problem.cells, problem.pinned, problem.max_breaks)
        + (", with pins or bans" if problem.constraints else ""),
        how_to_decode,
    ]


def _scope(cells: tuple[int, ...], pinned: tuple[int, ...], max_breaks: int | None) -> str:
    budget = "fewest breaks" if max_breaks is None else f"at most {plural(max_breaks, 'break')}"
    return f"{plural(len(cells), 'free cell')}, {len(pinned)} pinned, {budget}"
