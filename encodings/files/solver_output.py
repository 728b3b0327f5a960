"""Reads what solvers print. Nothing here knows the formula, and nothing here is believed."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.encodings.files.compression import unpacking_reader

Claim = Literal["satisfiable", "optimal", "unsatisfiable", "unknown"]

_MAX_MB = 512
_SAT_CLAIMS: dict[str, Claim] = {
    "SATISFIABLE": "satisfiable",
    "SAT": "satisfiable",
    "OPTIMUM FOUND": "optimal",
    "UNSATISFIABLE": "unsatisfiable",
    "UNSAT": "unsatisfiable",
    "UNKNOWN": "unknown",
    "INDETERMINATE": "unknown",
    "INDET": "unknown",
    "TIMEOUT": "unknown",
}
# The status lines of CBC, SCIP and HiGHS. The first pattern that matches decides.
_MIP_CLAIMS: dict[str, Claim] = {
    r"stopped on .*no integer solution|no solution available": "unknown",
    r"(integer |solution status: )?infeasible\b": "unsatisfiable",
    r"(solution status: )?optimal\b": "optimal",
    r"stopped on |solution status:|time limit reached|status unknown": "unknown",
}
_INTEGERS = re.compile(r"(?:[-+]?[0-9]{1,10}(?: |$))++")
_ECHOED_HEADER = re.compile(r"'p cnf ([0-9]{1,12}) ([0-9]{1,15})'")
_ECHOED_VARIABLES = re.compile(r"[c|] .*Number of variables: ([0-9]{1,12})")
_NAMED_VALUE = re.compile(r"(?:\*\* ?)?(?:[0-9]+ )?((?:[xbm]_[0-9]+|id)_\w+) (\S+)", re.ASCII)
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;]*m")


@dataclass
class Assignment:
    """`closed` says that the solver marked its end, and `whole_lines` that its last line ends."""

    literals: list[int] = field(default_factory=list)
    closed: bool = False
    whole_lines: bool = True
    lines: int = 0


@dataclass
class SatAnswer:
    """`variables` and `clauses` are the size of the formula, where the solver's log echoes it."""

    claim: Claim | None = None
    assignments: list[Assignment] = field(default_factory=list)
    variables: int | None = None
    clauses: int | None = None


@dataclass
class MipAnswer:
    claim: Claim | None = None
    values: dict[str, float] = field(default_factory=dict)


def read_sat_answer(path: FilePath, *, many: bool = False) -> SatAnswer:
    return parse_sat_answer(read_lines(path), path, many=many)


def parse_sat_answer(lines: list[str], path: FilePath, *, many: bool = False) -> SatAnswer:
    """Competition `s` and `v` lines, MiniSat's or iglucose's result, or MaxSAT's bit strings.

    A solver that lists `many` models may end with UNSAT.
    """
    answer, value_lines, recognised = SatAnswer(), [], not any(lines)
    for number, line in enumerate(lines, 1):
        mark, _, rest = line.partition(" ")
        mark = mark.lower()
        if mark in ("p", "h") or "e2exact-map" in rest:
            raise InputError(f"{path} is a formula", "name the solver's output second")
        if mark == "sat" and re.fullmatch("[-0-9 ]+", rest):
            # iglucose writes its word and its model on one line.
            value_lines.append((number, rest))
            line = mark
        if claim := _SAT_CLAIMS.get((rest if mark == "s" else line).upper()):
            if {claim, answer.claim} >= {"unsatisfiable", "satisfiable"} and not many:
                raise InputError(
                    f"{path} says both SAT and UNSAT", "keep the output of one run, or use --all"
                )
            answer.claim = claim
        elif mark == "v":
            value_lines.append((number, rest))
        elif _INTEGERS.fullmatch(line.removesuffix(" -")):
            value_lines.append((number, line))
        elif line == "c UNKNOWN" or line.startswith("c caught signal"):
            answer.claim = answer.claim or "unknown"
        elif found := _ECHOED_HEADER.search(line):
            answer.variables, answer.clauses = int(found[1]), int(found[2])
        elif found := _ECHOED_VARIABLES.match(line):
            answer.variables = int(found[1])
        recognised = recognised or mark in ("c", "s", "o")
    # Rows of figures in a log are no model, if the solver marks its model's lines.
    marked = [entry for entry in value_lines if lines[entry[0] - 1][0] in "vV"]
    answer.assignments = _assignments(path, marked or value_lines, len(lines))
    if not (recognised or answer.claim or value_lines):
        raise InputError(
            f"{path} is not the output of a SAT or MaxSAT solver", "name what it printed"
        )
    return answer


def _assignments(path: FilePath, lines: list[tuple[int, str]], unended: int) -> list[Assignment]:
    """Some solvers print several. `unended` is the number of the line that has no line end."""
    if lines and all(re.fullmatch("[01]*", text) for _, text in lines) and len(lines[0][1]) > 1:
        return _bit_strings(lines, unended)
    found: list[Assignment] = []
    for number, text in lines:
        if number == unended:
            text = text.removesuffix("-").strip()
        if text and not _INTEGERS.fullmatch(text):
            raise InputError(
                f"{path}, line {number}: cannot read the model", "run the solver again"
            )
        literals = list(map(int, text.split()))
        again = found and [abs(v) for v in found[-1].literals[:1]] == [abs(v) for v in literals[:1]]
        if not found or found[-1].closed or (again and len(literals) > 1):
            found.append(Assignment())
        current = found[-1]
        current.closed = literals[-1:] == [0]
        current.literals += filter(None, literals)
        current.whole_lines, current.lines = number != unended, current.lines + 1
    return found


def _bit_strings(lines: list[tuple[int, str]], unended: int) -> list[Assignment]:
    """Adjacent lines are one string."""
    found: list[Assignment] = []
    previous = -1
    for number, bits in lines:
        if number != previous + 1:
            found.append(Assignment())
        current, previous = found[-1], number
        numbered = enumerate(bits, len(current.literals) + 1)
        current.literals += [variable if bit == "1" else -variable for variable, bit in numbered]
        current.whole_lines, current.lines = number != unended, current.lines + 1
    return found


def parse_mip_answer(lines: list[str], path: FilePath) -> MipAnswer:
    """CBC's solution file, or any other with a variable's name and value on each line."""
    answer, relaxed = MipAnswer(), False
    for number, line in enumerate(lines, 1):
        if "e2exact-map" in line or "e2exact-id" in line:
            raise InputError(f"{path} is a model", "name the solver's solution file second")
        if found := _NAMED_VALUE.match(line):
            try:
                # Some solvers go on to list dual values under the same names.
                answer.values.setdefault(found[1], float(found[2]))
            except ValueError:
                if number < len(lines):
                    raise InputError(
                        f"{path}, line {number}: {found[2]!r:.20} is no number",
                        "use the file as the solver wrote it",
                    ) from None
        elif answer.claim is None:
            matching = (c for pattern, c in _MIP_CLAIMS.items() if re.match(pattern, line.lower()))
            answer.claim, relaxed = next(matching, None), "no integer solution" in line
    if any(lines) and not (answer.claim or answer.values):
        raise InputError(
            f"{path} is not a MIP solver's solution file", "write one with: cbc FILE solve solu OUT"
        )
    if relaxed or answer.claim == "unsatisfiable":
        answer.values = {k: v for k, v in answer.values.items() if k.startswith("id_")}
    return answer


def read_lines(path: FilePath) -> list[str]:
    """With single spaces. The last line is empty, unless the text stops in the middle of one."""
    data = bytearray()
    with unpacking_reader(path) as stream, suppress(EOFError):
        while block := stream.read1(1 << 20):
            data += block
            if len(data) > _MAX_MB << 20:
                raise InputError(f"{path} is past the limit of {_MAX_MB} MB", "drop its comments")
    # PowerShell redirects output as UTF-16.
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    else:
        text = data.decode("utf-8-sig", "replace")
    text = _TERMINAL_CODES.sub("", text).replace("\x1a", "")
    return [" ".join(line.split()) for line in re.split(r"\r*\n|\r", text)]
