"""`bench`: run outside solvers over suites of formulas, and check all that they say."""

import hashlib
import math
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from e2exact.board.public import public
from e2exact.board.runtime.activity import activity
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.files import FilePath, check_writable, write_text
from e2exact.board.runtime.limits import Limits, Progress
from e2exact.board.runtime.signals import SIGNALS
from e2exact.board.runtime.wording import plural
from e2exact.experiments.cactus import draw_cactus
from e2exact.experiments.comparison import Comparison
from e2exact.experiments.judging import judge
from e2exact.experiments.manifest import ManifestRow, check_formula, checksum, read_manifest
from e2exact.experiments.models import check_whole, stated_size
from e2exact.experiments.records import Journal, Pairing, Record, RunLimits, SolverRun, as_csv
from e2exact.running.dispatch import Job, Workload, dispatch
from e2exact.running.store import SavedFile, appending_to
from e2exact.running.workers import Workers, open_workers
from e2exact.solvers.outside import Allowance, OutsideSolver

JOURNAL, TABLE, PLOT = "runs.jsonl", "runs.csv", "cactus.svg"

# A solver that sleeps spends no processor time, so it is ended after this many times the limit.
_WALL_TIME_FACTOR = 10
_TABLE_SECONDS = 1.0


class _Instance(NamedTuple):
    suite: str
    row: ManifestRow
    sha256: str
    variables: int

    @property
    def path(self) -> Path:
        return Path(self.suite, self.row.file)


class _Planned(NamedTuple):
    instance: _Instance
    solver: OutsideSolver


@public
def bench(
    suites: FilePath | Iterable[FilePath],
    solvers: str | Iterable[str],
    output: FilePath,
    *,
    time_limit: float = 60.0,
    memory_mb: int | None = None,
    cpu_time: bool = False,
    threads: int = 1,
    on_progress: Callable[[Progress], None] | None = None,
) -> Comparison:
    """Run outside SAT solvers over a suite, and check every model and every verdict.

    The same call resumes. After Ctrl-C it returns the runs that have finished. See docs/bench.md.

    Args:
        suites: A folder with a `manifest.csv`, or several of them.
        solvers: A command line such as `"cadical -q"`, or several of them.
        output: The folder for `runs.csv`, `cactus.svg` and the journal `runs.jsonl`.
        time_limit: The most seconds for each run.
        memory_mb: The most megabytes for each run. The default is no limit.
        cpu_time: Measure and limit processor time, in place of the time on the wall.
        threads: How many runs to make at once.
        on_progress: A function that is called with a `Progress` from time to time.
    """
    limits = _read_limits(time_limit, memory_mb, cpu_time)
    clock = Clock(Limits(threads=threads, on_progress=on_progress))
    commands = [solvers] if isinstance(solvers, str) else solvers
    programs = [OutsideSolver.find(command) for command in dict.fromkeys(commands)]
    folders = [suites] if isinstance(suites, str | os.PathLike) else suites
    with activity("checking the formulas"):
        instances = [instance for folder in folders for instance in _read_suite(folder)]
    if not (programs and instances):
        raise InputError("there is nothing to run", "name at least one suite and one solver")

    folder = _prepare_folder(output)
    with SIGNALS.raising(False), appending_to(folder / JOURNAL):
        journal = Journal(folder / JOURNAL)
        runs = _Runs(_plan(instances, programs, journal), limits, journal, folder, clock)
        try:
            with open_workers(clock, threads) as workers:
                dispatch(runs, workers, clock)
        finally:
            journal.close()
            comparison = runs.comparison()
            write_text(folder / TABLE, as_csv(comparison.rows).decode())
        with activity("drawing the plot"):
            draw_cactus(comparison, folder / PLOT)
    return comparison


def _read_limits(time_limit: float, memory_mb: int | None, cpu_time: bool) -> RunLimits:
    if not 0 < time_limit < math.inf:
        raise InputError(
            f"a time limit of {time_limit:g} is impossible here", "use a finite one above 0"
        )
    if memory_mb is not None and memory_mb < 1:
        raise InputError(f"a memory limit of {memory_mb} MB is too small", "use 1 or more")
    return RunLimits(float(time_limit), memory_mb, cpu_time)


def _read_suite(folder: FilePath) -> Iterator[_Instance]:
    for row in read_manifest(folder):
        check_formula(folder, row)
        path = Path(folder, row.file).absolute()
        if row.sha256 is None:
            check_whole(path)
        variables = stated_size(path).variables
        yield _Instance(os.fspath(folder), row, row.sha256 or checksum(path), variables)


def _prepare_folder(output: FilePath) -> Path:
    folder = Path(output)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in (JOURNAL, TABLE, PLOT):
            check_writable(folder / name)
            if (folder / name).exists() and not (folder / JOURNAL).exists():
                raise InputError(
                    f"{folder / name} would be lost, since there is no {JOURNAL} to resume from",
                    "move it away, or name another folder",
                )
        (folder / JOURNAL).touch()
    except OSError as error:
        raise InputError(
            f"cannot write into the folder {output}: {error.strerror}", "name another"
        ) from error
    return folder


def _plan(
    instances: list[_Instance], solvers: list[OutsideSolver], journal: Journal
) -> dict[Pairing, _Planned]:
    """All solvers meet one formula before the next, so that a partial table is fair."""
    builds = {solver: _build_of(solver) for solver in solvers}
    for solver, build in builds.items():
        if journal.has_only_other_builds(solver.command, build):
            warn(f"the program of {solver.command} has changed, so its runs are made again")
    plan: dict[Pairing, _Planned] = {}
    for instance in instances:
        for solver, build in builds.items():
            row = instance.row
            pairing = Pairing(row.file, instance.sha256, row.expected, solver.command, build)
            plan.setdefault(pairing, _Planned(instance, solver))
    return plan


def _build_of(solver: OutsideSolver) -> str:
    """Return the checksum of the solver's program, or one of all their checksums if it has more."""
    sums = [checksum(file) for file in solver.program_files()]
    return sums[0] if len(sums) == 1 else hashlib.sha256(" ".join(sums).encode()).hexdigest()


class _Runs(Workload[Pairing, Record | None]):
    """The planned runs that the journal lacks. A run that is stopped gives None."""

    def __init__(
        self,
        plan: dict[Pairing, _Planned],
        limits: RunLimits,
        journal: Journal,
        folder: Path,
        clock: Clock,
    ) -> None:
        self._plan, self._limits, self._journal, self._clock = plan, limits, journal, clock
        self._table, self._rows_saved = SavedFile(folder / TABLE), 0
        earlier = {pairing: journal.find(pairing, limits) for pairing in plan}
        self._done = {pairing: record for pairing, record in earlier.items() if record}
        self._resumed = len(self._done)
        self._waiting = iter([pairing for pairing in plan if pairing not in self._done])

    def goes_on(self, open_jobs: Collection[Pairing]) -> bool:
        done, planned = len(self._done), len(self._plan)
        stage = f"{done} of {plural(planned, 'run')} finished"
        if wrong := sum(record.status == "wrong" for record in self._done.values()):
            stage += f", with {plural(wrong, 'wrong answer')}"
        self._clock.report(Progress(stage=stage, fraction=done / planned))
        if done > self._rows_saved and self._table.age > _TABLE_SECONDS:
            self._table.save(lambda stream: stream.write(as_csv(self.comparison().rows)))
            self._rows_saved = done
        return not self._clock.expired

    def slots(self, workers: Workers) -> int:
        return workers.threads

    def next_jobs(self, open_jobs: Collection[Pairing]) -> Iterator[Job[Pairing, Record | None]]:
        for pairing in self._waiting:
            yield Job(pairing, partial(self._run, pairing))

    def enter(self, key: Pairing, value: Record | None) -> None:
        if value:
            self._journal.add(value)
            self._done[key] = value

    def wind_down(self, open_jobs: Collection[Pairing]) -> None:
        self._clock.stop()

    def _run(self, pairing: Pairing) -> Record | None:
        instance, solver = self._plan[pairing]
        reply = solver.run(instance.path, instance.variables, self._clock, _allow(self._limits))
        usage = reply.usage
        # A batch system signals every process of a job. A solver that dies of that has not crashed.
        if usage.ending == "stopped" or (reply.crash and self._clock.interrupted):
            return None
        status, detail = judge(reply, instance.path.absolute(), instance.row.expected)
        times = round(usage.seconds, 4), round(usage.cpu_seconds, 4)
        return Record(pairing, self._limits, status, detail, *times, round(usage.memory_mb, 1))

    def comparison(self) -> Comparison:
        rows = tuple(
            _row(planned.instance, self._done[pairing])
            for pairing, planned in self._plan.items()
            if pairing in self._done
        )
        interrupted = self._clock.interrupted
        return Comparison(rows, self._limits, len(self._plan), self._resumed, interrupted)


def _allow(limits: RunLimits) -> Allowance:
    memory_mb = limits.memory_mb or math.inf
    if limits.cpu_time:
        return Allowance(_WALL_TIME_FACTOR * limits.time_limit, limits.time_limit, memory_mb)
    return Allowance(limits.time_limit, memory_mb=memory_mb)


def _row(instance: _Instance, record: Record) -> SolverRun:
    row = instance.row
    return SolverRun(
        file=row.file,
        solver=record.pairing.solver,
        status=record.status,
        seconds=record.seconds,
        expected=row.expected,
        suite=instance.suite,
        family=row.family,
        grade=row.grade,
        encoding=row.encoding,
        wall_seconds=record.wall_seconds,
        cpu_seconds=record.cpu_seconds,
        memory_mb=record.memory_mb,
        detail=record.detail,
    )
