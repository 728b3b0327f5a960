"""What a ranking returns."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal

from e2exact.board.clues import describe_clues
from e2exact.board.problem import Problem
from e2exact.board.region import Region
from e2exact.board.result import Result
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.wording import duration, plural, table
from e2exact.instances import viewer_link
from e2exact.ranking.field import Entry, Field
from e2exact.ranking.turns import unpacked

Verdict = Literal["optimal", "dropped", "open", "error"]

_ROWS, _SOURCE_WIDTH, _SCOPES = 10, 40, 3


@dataclass(frozen=True)
class Bar:
    """What a board must be able to score to stay: the `target`, and more than the `nth` best."""

    target: int | None
    nth: int | None

    @property
    def score(self) -> int:
        return max(self.target or 0, 0 if self.nth is None else self.nth + 1)

    def verdict(self, score: int | None, bound: int | None) -> Verdict:
        if score is not None and score == bound:
            return "optimal"
        return "dropped" if bound is None or bound < self.score else "open"


class Scopes:
    """The first few regions and settings of the problems, since each proof is about its own."""

    def __init__(self) -> None:
        self._regions: dict[object, str] = {}
        self._settings: dict[str, None] = {}

    def add(self, problem: Problem) -> None:
        key = problem.puzzle.width, problem.puzzle.height, problem.cells
        if len(self._regions) <= _SCOPES and key not in self._regions:
            self._regions[key] = str(Region.of(problem.puzzle, problem.cells))
        if len(self._settings) <= _SCOPES:
            self._settings[f"{describe_clues(problem.board)}{problem.constraints}"] = None

    def __str__(self) -> str:
        regions, settings = (
            " or ".join([*dict.fromkeys(texts[:_SCOPES]), *["another"] * (len(texts) > _SCOPES)])
            for texts in (list(self._regions.values()), list(self._settings))
        )
        return f"by refilling {regions}, with {settings}"


@dataclass(frozen=True)
class Ranked:
    """One board. It is `dropped` if its result proves that it cannot reach the ranking's bar."""

    source: str
    verdict: Verdict
    result: Result | None
    error: str | None = None

    def to_json(self) -> Document:
        if self.result is None:
            return {"source": self.source, "error": self.error}
        link = self.result.board and viewer_link(self.result.board)
        return {
            "source": self.source,
            **self.result.to_json(),
            "url": link,
            "standing": self.verdict,
        }


@dataclass(frozen=True, repr=False)
class Ranking:
    """Iterate over it for each board as a `Ranked`, the best first."""

    _field: Field
    _bar: Bar
    _scopes: Scopes
    keep: int | None
    seconds: float
    interrupted: bool
    error: str | None = None

    def __len__(self) -> int:
        return self._field.size

    def __iter__(self) -> Iterator[Ranked]:
        return map(self._ranked, self._field.best_first())

    @cached_property
    def verdicts(self) -> Counter[Verdict]:
        """How many boards have each verdict."""
        groups = "select score, bound, count(*) from boards group by score, bound"
        counts: Counter[Verdict] = Counter()
        for score, bound, count in self._field.ask(groups):
            counts[self._bar.verdict(score, bound)] += count
        errors = self._field.one("select count(error) from details")
        counts.update({"error": errors, "dropped": -errors})
        return counts

    @property
    def decided(self) -> bool:
        return not self.verdicts["open"]

    def errors(self, most: int) -> list[tuple[str, str]]:
        """The source and the message of the first boards that could not be read or refilled."""
        return list(
            self._field.ask(
                "select source, error from details where error is not null limit ?", most
            )
        )

    def _ranked(self, entry: Entry) -> Ranked:
        if entry.error:
            return Ranked(entry.source, "error", None, entry.error)
        problem, state = unpacked(entry.problem), entry.state or {}
        filling = state.get("filling", problem.standing)
        result = Result(
            problem,
            None if filling is None else problem.apply(filling),
            state.get("lower_bound", 0 if problem.fillable else problem.seam_count + 1),
            "search",
            entry.spent,
            statistics=state.get("statistics", {}),
            plan=state.get("plan"),
        )
        return Ranked(entry.source, self._bar.verdict(result.score, result.score_bound), result)

    def __str__(self) -> str:
        rows: list[tuple[str, ...]] = [("", "source", "score", "bound", "status")]
        for place, one in enumerate(islice(self, max(_ROWS, self.keep or 0)), 1):
            found = (one.result.score, one.result.score_bound) if one.result else (None, None)
            source = (
                one.source
                if len(one.source) <= _SOURCE_WIDTH
                else f"...{one.source[3 - _SOURCE_WIDTH :]}"
            )
            rows.append(
                (str(place), source, *("-" if n is None else str(n) for n in found), one.verdict)
            )
        return "\n".join([*table(rows), self.summary])

    @property
    def summary(self) -> str:
        counts, target = self.verdicts, self._bar.target
        aims = [f"reach {target}"] * (target is not None)
        aims += [f"beat the best {self.keep}"] * (self._bar.nth is not None)
        parts = [f"{counts['optimal']} proved optimal"]
        if aims or counts["dropped"]:
            parts.append(
                f"{counts['dropped']} dropped as unable to {' or to '.join(aims) or 'be filled'}"
            )
        parts += [
            f"{counts['open']} open",
            *[f"{counts['error']} in error"] * bool(counts["error"]),
        ]
        reaching = ""
        if target is not None:
            count = self._field.one("select count(*) from boards where score >= ?", target)
            reaching = f" Boards that reach {target}: {count}."
        ending = " Interrupted." * self.interrupted
        ending += f" It stopped because {self.error}." if self.error else ""
        return (
            f"Ranked {plural(len(self), 'board')} in {duration(self.seconds)}, {self._scopes}: "
            f"{', '.join(parts)}.{reaching}{ending}"
        )

    def __repr__(self) -> str:
        return f"<Ranking of {plural(len(self), 'board')}, {self.verdicts['open']} open>"
