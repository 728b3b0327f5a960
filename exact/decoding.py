"""`decode`: from a solver's output to a checked board."""

import codecs
import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Literal

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.public import public
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.wording import plural
from e2exact.encodings.files.compression import rereadable, unpacking_reader
from e2exact.encodings.files.dimacs import highest_variable
from e2exact.encodings.files.maps import COMMENT_MARKS, Map, Opening, read_opening
from e2exact.encodings.files.model_text import model_text
from e2exact.encodings.files.solver_output import (
    Assignment,
    Claim,
    MipAnswer,
    SatAnswer,
    parse_mip_answer,
    parse_sat_answer,
    read_lines,
)
from e2exact.encodings.linear import linear_model
from e2exact.exporting import describe_filling, describe_free_cells
from e2exact.instances import viewer_link

Status = Literal["satisfiable", "unsatisfiable", "unknown", "cut-off"]

_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Decoded:
    """The answer of `decode`.

    That a formula is unsatisfiable, or a board optimal, is the solver's word and is not checked.

    Attributes:
        status: One of `"satisfiable"`, `"unsatisfiable"`, `"unknown"` and `"cut-off"`.
        claim: The solver's own word, or None.
        edited: With an unchecked claim, whether the file differs from what `encode` wrote. The
            claim is then not about the puzzle's own problem. It is None if only the map was given.
        board: The checked `Board` if the status is satisfiable, and otherwise None.
        score: That board's score, or None.
        breaks: Its breaks on seams that touch a free cell, or None.
        board_edges: Its letters for the viewer, or None.
        boards: With `all=True`, each distinct filling, the best first.
        problem: The `Problem` that the file describes.

    Methods:
        to_json: Return the answer as a dictionary.

    Internal:
        In a file that is `cubed`, the claim may be about some cubes alone.
    """

    problem: Problem
    status: Status
    claim: Claim | None
    board: Board | None = None
    edited: bool | None = None
    cubed: bool = False
    boards: tuple[Board, ...] = ()

    @property
    def score(self) -> int | None:
        return self.board.score if self.board else None

    @property
    def breaks(self) -> int | None:
        """The breaks on seams that touch a free cell."""
        return self.board.breaks_touching(self.problem.cells) if self.board else None

    @property
    def board_edges(self) -> str | None:
        return self.board.board_edges if self.board else None

    def to_json(self) -> Document:
        return {
            "status": self.status,
            "claim": self.claim,
            "edited": self.edited,
            "score": self.score,
            "max_score": self.problem.puzzle.max_score,
            "breaks": self.breaks,
            "max_breaks": self.problem.max_breaks,
            "width": self.problem.puzzle.width,
            "height": self.problem.puzzle.height,
            "board_edges": self.board_edges,
            "url": viewer_link(self.board) if self.board else None,
        }

    def __str__(self) -> str:
        if self.board:
            return "\n".join(self._about_the_board(self.board))
        if self.status == "unsatisfiable":
            return f"Unsatisfiable, by the solver's word, which is not checked: {self._refuted()}."
        if self.status == "unknown":
            return "Unknown: the solver stopped without an answer."
        lacking = "a whole model" if self.claim else "an answer"
        return f"Cut off: the output is cut off, or otherwise incomplete; it ends before {lacking}."

    def _about_the_board(self, board: Board) -> list[str]:
        breaks = plural(board.breaks_touching(self.problem.cells), "break")
        score, place = f"{board.score}/{board.max_score}", describe_free_cells(self.problem)
        lines = [
            f"Satisfiable: the solver's board is legal, and scores {score}.",
            f"It has {breaks} in {place}, {self.problem.conditions}.",
        ]
        if self.claim == "optimal":
            scope = " for the edited file" if self.edited else ""
            lines.append(f"The solver calls it optimal{scope}; that is not checked.")
        if self.boards:
            lines.append(f"The output holds {plural(len(self.boards), 'distinct filling')}.")
        return lines

    def _refuted(self) -> str:
        if self.edited:
            return (
                "the file was edited after encode wrote it, so that is about your formula, "
                "not the puzzle"
            )
        if self.cubed:
            return (
                "that is about the cubes which it was given; only all of them together cover "
                "the puzzle"
            )
        return f"there is no {describe_filling(self.problem)}"


class _Foreign(Exception):
    """The output cannot be about this model; the message says how that shows."""


@public
def decode(
    model: FilePath, output: FilePath, *, all: bool = False, map: FilePath | None = None
) -> Decoded:
    """Turn a solver's answer into a checked board.

    Args:
        model: The path of the file that `encode` wrote. If that went into a pipe, give the map's
            file in its place.
        output: The path of the solver's output, or `"-"` for standard input.
        all: Take every model in the output, and not just the last.
        map: The path of the map, if `encode` kept that apart.
    """
    # In a pipeline that begins with `encode`, the map is there only when the output has ended.
    lines = read_lines(output)
    with rereadable(model) as model_file:
        return _decode(model_file, map, lines, output, every=all)


def _decode(
    model: FilePath, map_file: FilePath | None, lines: list[str], output: FilePath, *, every: bool
) -> Decoded:
    opening = read_opening(model)
    source = _map_of(model, opening, map_file)
    try:
        if source.encoding:
            answer = parse_sat_answer(lines, output, many=every)
            decoded = _decode_assignment(source, model, opening, answer, output, every=every)
        else:
            decoded = _decode_values(source, parse_mip_answer(lines, output))
            if every and decoded.board:
                decoded = replace(decoded, boards=(decoded.board,))
    except _Foreign as sign:
        kind = "CNF" if source.encoding else "model"
        raise InputError(
            f"{output} belongs to another {kind} than {model}: {sign}",
            "name the file that the solver was given",
        ) from None
    if decoded.claim in ("unsatisfiable", "optimal"):
        edited = None if opening.is_map_file else _is_edited(model, source)
        return replace(decoded, edited=edited, cubed=source.kind == "icnf")
    return decoded


def _map_of(model: FilePath, opening: Opening, map_file: FilePath | None) -> Map:
    """Find the map of a model file, and refuse one that is another's."""
    if map_file is None:
        if opening.map:
            return opening.map
        if opening.map_id:
            raise InputError(f"the map of {model} is kept apart", "name its file with --map")
        raise InputError(
            f"{model} has no e2exact map in its opening comments",
            "name the file that encode wrote, and then the solver's output",
        )
    given = read_opening(map_file)
    if given.map is None:
        raise InputError(f"{map_file} is no map", "name the file that encode --map wrote")
    # A formula that has lost its comments, as competitions ask, is known by its clauses.
    if opening.map_id:
        is_its_own = opening.map_id == given.map_id
    else:
        is_its_own = not _is_edited(model, given.map)
    if not is_its_own:
        raise InputError(
            f"{map_file} is the map of another formula than {model}",
            "name the formula and the map that one run of encode wrote",
        )
    return given.map


def _is_edited(model: FilePath, source: Map) -> bool:
    """By the whole text, since a problem line may be stale, and some formats have none."""
    mark = COMMENT_MARKS[source.kind].encode() + (b"a" if source.kind == "icnf" else b"")
    with unpacking_reader(model) as stream:
        try:
            found = _digest(iter(partial(stream.read, 1 << 20), b""), mark)
        except EOFError:
            raise InputError(f"{model} is cut off", "encode it again") from None
    return found != _digest(model_text(source).chunks, mark)


def _digest(chunks: Iterable[bytes], marks: bytes) -> bytes:
    """Of the lines that neither begin with one of the marks nor are blank, whatever their ends."""
    ignored = re.compile(rb"\n(?:[" + re.escape(marks) + rb"][^\n]*|[ \t]*)(?=\n)")
    digest, rest = hashlib.sha256(), b"\n"
    for chunk in chain(chunks, [b"\n"]):
        text = rest + chunk.replace(b"\r", b"").removeprefix(codecs.BOM_UTF8)
        text = ignored.sub(b"", text)
        end = text.rindex(b"\n")
        digest.update(text[:end])
        rest = text[end:]
    return digest.digest()


def _decode_assignment(
    source: Map,
    model: FilePath,
    opening: Opening,
    answer: SatAnswer,
    output: FilePath,
    *,
    every: bool,
) -> Decoded:
    cnf, problem, counts = source.cnf(), source.problem, opening.counts
    if opening.is_map_file and source.kind == "cnf":
        counts = cnf.formula.variables, cnf.formula.count()
    # The file decides, since users may add clauses and variables of their own.
    variables, clauses = counts or (cnf.formula.variables, None)
    if counts is None and not opening.is_map_file and _highest_named(answer) > variables:
        # iCNF and the WCNF of 2022 state no count. Reading all their clauses is slow, so it waits
        # until the answer shows a need.
        variables = max(variables, highest_variable(model, source.kind))
    if answer.variables not in (None, variables):
        raise _Foreign(f"the solver read {answer.variables} variables, not {variables}")
    if clauses is not None and answer.clauses not in (None, clauses):
        raise _Foreign(f"the solver read {answer.clauses} clauses, not {clauses}")
    whole = [found for found in answer.assignments if _is_whole(found, variables, source.kind)]
    if not whole:
        return _without_board(problem, answer.claim, begun=bool(answer.assignments))
    if answer.claim == "unsatisfiable" and not every:
        raise InputError(
            f"{output} says UNSAT and has a model too", "keep the output of one run, or use --all"
        )
    if every and len(whole) < len(answer.assignments):
        warn(f"{output} also has a model that is cut off, which is left out")
    boards: dict[bytes, Board] = {}
    for literals in (found.literals for found in (whole if every else whole[-1:])):
        highest = max(map(abs, literals), default=0)
        truth = cnf.formula.truth(literals)
        if highest > variables or not cnf.formula.holds(truth):
            if highest == variables:
                raise _Foreign("its model does not satisfy the clauses")
            raise _Foreign(f"its model has {highest} variables, not {variables}")
        board = _checked(problem, cnf.filling(truth))
        boards.setdefault(board.edges.tobytes(), board)
    ranked = sorted(boards.values(), key=lambda board: -board.score)
    # After the last model, UNSAT says only that the solver found no other.
    claim = "satisfiable" if answer.claim == "unsatisfiable" else answer.claim
    return Decoded(problem, "satisfiable", claim, ranked[0], boards=tuple(ranked) if every else ())


def _highest_named(answer: SatAnswer) -> int:
    """Find the highest variable that a solver's log or its models speak of."""
    in_models = (abs(literal) for found in answer.assignments for literal in found.literals)
    return max(answer.variables or 0, max(in_models, default=0))


def _is_whole(assignment: Assignment, variables: int, kind: str) -> bool:
    # MaxSAT solvers print one line, and no closing 0.
    one_line = "wcnf" in kind and assignment.lines == 1 and assignment.whole_lines
    return assignment.closed or one_line or len(set(map(abs, assignment.literals))) >= variables


def _decode_values(source: Map, answer: MipAnswer) -> Decoded:
    problem = source.problem
    model = linear_model(problem)
    names = model.program.names
    if strangers := answer.values.keys() - {source.tag, *names}:
        raise _Foreign(f"it has the variable {min(strangers)[:30]}")
    chosen = {name for name, value in answer.values.items() if abs(value - 1) <= _TOLERANCE}
    in_cells = [
        [int(p) for p, variable in zip(options, placed, strict=True) if names[variable] in chosen]
        for options, placed in zip(problem.options, model.placed, strict=True)
    ]
    placing = (value for name, value in answer.values.items() if name.startswith("x_"))
    is_relaxed = any(_TOLERANCE < value < 1 - _TOLERANCE for value in placing)
    # A solver that stops early writes what it was working on, which need not be a solution. The
    # tag shows that such values are still about this model.
    has_stopped = answer.claim == "unknown" and source.tag in answer.values
    if (is_relaxed or has_stopped) and not all(in_cells):
        return Decoded(problem, "unknown", answer.claim)
    is_crowded = any(len(placements) > 1 for placements in in_cells)
    if answer.claim == "unsatisfiable" or not (all(in_cells) or is_crowded):
        return _without_board(problem, answer.claim, begun=any(in_cells))
    try:
        if is_crowded:
            raise _Foreign("it puts two pieces in one cell")
        board = _checked(problem, tuple(placements[0] for placements in in_cells))
    except _Foreign:
        if has_stopped:
            return Decoded(problem, "unknown", answer.claim)
        raise
    return Decoded(problem, "satisfiable", answer.claim, board)


def _without_board(problem: Problem, claim: Claim | None, *, begun: bool) -> Decoded:
    if claim in ("unsatisfiable", "unknown") and not begun:
        return Decoded(problem, claim, claim)
    return Decoded(problem, "cut-off", claim)


def _checked(problem: Problem, filling: tuple[int, ...]) -> Board:
    try:
        board = problem.apply(filling)
    except InputError as error:
        raise _Foreign(error.cause) from None
    if (breaks := board.breaks_touching(problem.cells)) > problem.ceiling:
        raise _Foreign(f"its board has {breaks} breaks, and the budget is {problem.ceiling}")
    return board
