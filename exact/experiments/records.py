"""What `bench` keeps of its runs: a journal to resume from, and a CSV table for people."""

import csv
import io
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from e2exact.board.runtime.documents import check_version
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.validation import validated
from e2exact.board.runtime.wording import plural, printable
from e2exact.experiments.judging import Status
from e2exact.experiments.manifest import Verdict
from e2exact.running.json_lines import JsonLines

FORMAT_VERSION = 1
COLUMNS = (
    "file",
    "solver",
    "status",
    "seconds",
    "expected",
    "suite",
    "family",
    "grade",
    "encoding",
    "wall_seconds",
    "cpu_seconds",
    "memory_mb",
    "detail",
)

# A spreadsheet takes a cell that begins with one of these for a formula.
_FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class RunLimits:
    """The limits of each run. With `cpu_time`, the time limit is on processor time."""

    time_limit: float
    memory_mb: int | None
    cpu_time: bool


class Pairing(NamedTuple):
    """What makes a run the same run: a formula with its answer, and a build of a solver."""

    file: str
    formula_sha256: str
    expected: Verdict
    solver: str
    program_sha256: str


@dataclass(frozen=True)
class Record:
    """One line of the journal."""

    pairing: Pairing
    limits: RunLimits
    status: Status
    detail: str
    wall_seconds: float
    cpu_seconds: float
    memory_mb: float

    @property
    def seconds(self) -> float:
        return self.cpu_seconds if self.limits.cpu_time else self.wall_seconds

    def stands_under(self, limits: RunLimits) -> bool:
        """Whether the run would have gone the same way under these limits."""
        if limits == self.limits or self.status == "wrong":
            return True
        if self.status in ("timeout", "memout") or limits.cpu_time != self.limits.cpu_time:
            return False
        fits_memory = limits.memory_mb is None or self.memory_mb <= limits.memory_mb
        return self.seconds < limits.time_limit and fits_memory


@dataclass(frozen=True)
class SolverRun:
    """One solver's run on one formula, which is one row of `runs.csv`.

    Attributes:
        file: The formula, as its manifest names it.
        solver: The solver's command.
        status: One of those in docs/bench.md#what-is-checked, such as `"sat"` or `"timeout"`.
        seconds: The time that counts: `wall_seconds`, or with `cpu_time` the `cpu_seconds`.
        expected: The manifest's answer, `"sat"` or `"unsat"`.
        suite: The folder of that manifest.
        family: The formula's family.
        grade: Its grade.
        encoding: Its encoding, or None if the manifest names none.
        wall_seconds: The time from the solver's start to its end.
        cpu_seconds: The processor time of all its processes.
        memory_mb: The most memory that they held. It is never below about 15.
        detail: What went wrong, in words, or an empty string.
    """

    file: str
    solver: str
    status: Status
    seconds: float
    expected: Verdict
    suite: str
    family: str
    grade: int
    encoding: str | None
    wall_seconds: float
    cpu_seconds: float
    memory_mb: float
    detail: str


class Journal:
    """Every run that was ever finished in a folder, whichever solvers are named this time."""

    def __init__(self, path: Path) -> None:
        self._lines = JsonLines(path, resume=True)
        self._records: dict[Pairing, list[Record]] = {}
        damaged = 0
        for _, document in self._lines.entries():
            fields = dict(document or {})
            if type(fields.get("format_version")) is int:
                check_version(fields, FORMAT_VERSION, "journal of runs")
            fields.pop("format_version", None)
            try:
                self._remember(validated(Record, fields, "run", ""))
            except InputError:
                damaged += 1
        if damaged:
            warn(f"{path} has {plural(damaged, 'damaged line')}; such runs are made again")

    def find(self, pairing: Pairing, limits: RunLimits) -> Record | None:
        earlier = reversed(self._records.get(pairing, ()))
        return next((record for record in earlier if record.stands_under(limits)), None)

    def has_only_other_builds(self, solver: str, program_sha256: str) -> bool:
        builds = {known.program_sha256 for known in self._records if known.solver == solver}
        return bool(builds) and program_sha256 not in builds

    def add(self, record: Record) -> None:
        self._remember(record)
        fields = {**asdict(record), "pairing": record.pairing._asdict()}
        self._lines.append({"format_version": FORMAT_VERSION, **fields})

    def close(self) -> None:
        self._lines.finish(rescue=True)

    def _remember(self, record: Record) -> None:
        self._records.setdefault(record.pairing, []).append(record)


def as_csv(runs: Iterable[SolverRun]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS)
    writer.writerows([_cell(getattr(run, column)) for column in COLUMNS] for run in runs)
    return text.getvalue().encode()


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
