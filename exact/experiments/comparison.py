"""The answer of `bench`: its runs, and what they add up to for each solver and encoding."""

from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property

from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.wording import plural, printable, table
from e2exact.experiments.judging import SOLVED, STATUSES
from e2exact.experiments.records import RunLimits, SolverRun

_WRONG_ANSWERS_SHOWN = 10
_PENALTY = 2  # This is the 2 of PAR-2.


@dataclass(frozen=True)
class Entrant:
    """One solver on one encoding, which is a row of the table and a curve of the plot."""

    solver: str
    encoding: str | None
    runs: tuple[SolverRun, ...]
    time_limit: float

    @property
    def solving_times(self) -> list[float]:
        return sorted(run.seconds for run in self.runs if run.status in SOLVED)

    @property
    def statuses(self) -> Counter[str]:
        return Counter(run.status for run in self.runs)

    @property
    def par2(self) -> float:
        """The mean time, in which a run that solves nothing counts as twice the limit."""
        times = self.solving_times
        penalties = (len(self.runs) - len(times)) * _PENALTY * self.time_limit
        return (sum(times) + penalties) / len(self.runs)

    def to_json(self) -> Document:
        return {
            "solver": self.solver,
            "encoding": self.encoding,
            "runs": len(self.runs),
            "solved": len(self.solving_times),
            "par2": self.par2,
            **{status: self.statuses[status] for status in STATUSES},
        }


@dataclass(frozen=True, repr=False)
class Comparison:
    """The answer of `bench`. Printing it gives the table, after any wrong answers.

    Attributes:
        runs: The number of finished runs, with those of an earlier call.
        solved: How many of them gave the right answer, with a checked model if there is one.
        wrong: How many gave a wrong answer.
        rows: A `SolverRun` for each of them, in the order of the manifest.
        planned: The number of runs that were asked for.
        resumed: How many were taken over from an earlier call.
        interrupted: Whether a signal stopped the work.

    Methods:
        to_json: Return the counts, the wrong answers and the table, as a dictionary.
    """

    rows: tuple[SolverRun, ...]
    limits: RunLimits
    planned: int
    resumed: int
    interrupted: bool

    @property
    def runs(self) -> int:
        return len(self.rows)

    @property
    def solved(self) -> int:
        return sum(run.status in SOLVED for run in self.rows)

    @property
    def wrong(self) -> int:
        return len(self._wrong_answers)

    @property
    def _wrong_answers(self) -> list[SolverRun]:
        return [run for run in self.rows if run.status == "wrong"]

    @cached_property
    def entrants(self) -> list[Entrant]:
        """The best comes first. One that gave a wrong answer comes after all that gave none."""
        groups: dict[tuple[str, str | None], list[SolverRun]] = {}
        for run in self.rows:
            groups.setdefault((run.solver, run.encoding), []).append(run)
        entrants = [
            Entrant(solver, encoding, tuple(runs), self.limits.time_limit)
            for (solver, encoding), runs in groups.items()
        ]
        return sorted(entrants, key=lambda entrant: ("wrong" in entrant.statuses, entrant.par2))

    def to_json(self) -> Document:
        return {
            "wrong": self.wrong,
            "wrong_answers": [asdict(run) for run in self._wrong_answers],
            "runs": self.runs,
            "solved": self.solved,
            "planned": self.planned,
            "resumed": self.resumed,
            "interrupted": self.interrupted,
            **asdict(self.limits),
            "table": [entrant.to_json() for entrant in self.entrants],
        }

    def __repr__(self) -> str:
        return f"<Comparison: {plural(self.runs, 'run')}, {self.solved} solved, {self.wrong} wrong>"

    def __str__(self) -> str:
        lines = [*self._about_wrong_answers(), self._summary()]
        if self.rows:
            lines += [*self._table(), self._about_par2(), *self._about_failures()]
        return "\n".join(map(printable, lines))

    def _about_wrong_answers(self) -> list[str]:
        lines = [
            f"Wrong answer: {run.solver} on {self._name(run)}: {run.detail}."
            for run in self._wrong_answers[:_WRONG_ANSWERS_SHOWN]
        ]
        if self.wrong > len(lines):
            lines.append(f"runs.csv has {plural(self.wrong - len(lines), 'more wrong answer')}.")
        return lines

    def _name(self, run: SolverRun) -> str:
        has_one_suite = all(other.suite == run.suite for other in self.rows)
        return run.file if has_one_suite else f"{run.file} of {run.suite}"

    def _summary(self) -> str:
        wrong = plural(self.wrong, "wrong answer") if self.wrong else "no wrong answer"
        summary = f"Solved {self.solved} of {plural(self.runs, 'run')}, with {wrong}."
        if self.resumed:
            summary += f" Taken over from before: {plural(self.resumed, 'run')}."
        if self.runs < self.planned:
            stopped = "Interrupted" if self.interrupted else "Unfinished"
            return f"{stopped}, with {plural(self.planned - self.runs, 'run')} to go. {summary}"
        return summary

    def _table(self) -> list[str]:
        occurring = {run.status for run in self.rows}.difference(SOLVED)
        failures = [status for status in STATUSES if status in occurring]
        rows = [["solver", "encoding", "runs", "solved", "PAR-2", *failures]]
        for entrant in self.entrants:
            rows.append(
                [
                    entrant.solver,
                    entrant.encoding or "-",
                    str(len(entrant.runs)),
                    str(len(entrant.solving_times)),
                    f"{entrant.par2:.2f}",
                    *(str(entrant.statuses[status]) for status in failures),
                ]
            )
        return table(rows)

    def _about_par2(self) -> str:
        unit = "CPU seconds" if self.limits.cpu_time else "seconds"
        penalty = _PENALTY * self.limits.time_limit
        return f"PAR-2 is the mean of the {unit}, with an unsolved run counted as {penalty:g}."

    def _about_failures(self) -> list[str]:
        """Quote each solver's first failure, which often shows a mistake in its command."""
        first: dict[str, SolverRun] = {}
        for run in self.rows:
            if run.detail and run.status != "wrong":
                first.setdefault(run.solver, run)
        return [
            f"First failure of {run.solver}, on {self._name(run)}: {run.detail.rstrip('.')}."
            for run in first.values()
        ]
