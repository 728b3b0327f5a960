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
from e2exact.board.runtime.stops import Stop
from e2exact.board.runtime.wording import duration, plural, table
from e2exact.instances import viewer_link
from e2exact.ranking.field import Entrant, Field
from e2exact.ranking.turns import unpacked

Verdict = Literal["optimal", "dropped", "open", "error"]

_LEAST_ROWS = 10
_SOURCE_WIDTH = 40
_SCOPES_NAMED = 3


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
        if len(self._regions) <= _SCOPES_NAMED and key not in self._regions:
            self._regions[key] = str(Region.of(problem.puzzle, problem.cells))
        if len(self._settings) <= _SCOPES_NAMED:
            self._settings[f"{describe_clues(problem.board)}{problem.constraints}"] = None

    def __str__(self) -> str:
        regions = _alternatives(list(self._regions.values()))
        return f"by refilling {regions}, with {_alternatives(list(self._settings))}"


def _alternatives(texts: list[str]) -> str:
    named = list(dict.fromkeys(texts[:_SCOPES_NAMED]))
    if len(texts) > _SCOPES_NAMED:
        named.append("another")
    return " or ".join(named)


@dataclass(frozen=True)
class Ranked:
    """One board of a `Ranking`.

    Attributes:
        source: A label that says where the board came from.
        verdict: One of `"optimal"`, `"dropped"`, `"open"` and `"error"`. A board is dropped if its
            result proves that it cannot reach the target, or beat those that are kept. In JSON this
            is its `standing`.
        result: The board's `Result`, or None if the board was bad.
        error: What was wrong with a bad board, or None.

    Methods:
        to_json: Return the board's line of `rank --json`, as a dictionary.
    """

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
    """The answer of `rank`.

    Iterate over it to get a `Ranked` for each board, the best first. Print it to get the table.

    Attributes:
        verdicts: How many boards have each verdict.
        decided: Whether no board is left open.
        seconds: The time of ranking.
        interrupted: Whether a signal stopped the run.
    """

    _field: Field
    _bar: Bar
    _scopes: Scopes
    keep: int | None
    seconds: float
    interrupted: bool
    failure: Stop | None = None
    suggestion: Region | None = None  # If nothing was decided, this band probably could be.

    @property
    def error(self) -> str | None:
        """The words for the side failure that ended the ranking, if there was one."""
        return self.failure.text if self.failure else None

    def __len__(self) -> int:
        return self._field.size

    def __iter__(self) -> Iterator[Ranked]:
        return map(self._ranked, self._field.best_first())

    @cached_property
    def verdicts(self) -> Counter[Verdict]:
        """How many boards have each verdict."""
        counts: Counter[Verdict] = Counter()
        for score, bound, count in self._field.counts_by_score_and_bound():
            counts[self._bar.verdict(score, bound)] += count
        # A board in error has no bound, so it was counted as dropped.
        errors = self._field.count_errors()
        counts.update({"error": errors, "dropped": -errors})
        return counts

    @property
    def decided(self) -> bool:
        return not self.verdicts["open"]

    def errors(self, most: int) -> list[tuple[str, str]]:
        """List the source and the message of the first boards that could not be refilled."""
        return self._field.errors(most)

    def _ranked(self, entrant: Entrant) -> Ranked:
        if entrant.error:
            return Ranked(entrant.source, "error", None, entrant.error)
        problem, state = unpacked(entrant.problem), entrant.state or {}
        filling = state.get("filling", problem.standing)
        result = Result(
            problem,
            None if filling is None else problem.apply(filling),
            state.get("lower_bound", 0 if problem.fillable else problem.seam_count + 1),
            "search",
            entrant.spent,
            statistics=state.get("statistics", {}),
            plan=state.get("plan"),
        )
        return Ranked(entrant.source, self._bar.verdict(result.score, result.score_bound), result)

    def __str__(self) -> str:
        rows: list[tuple[str, ...]] = [("", "source", "score", "bound", "status")]
        shown = islice(self, max(_LEAST_ROWS, self.keep or 0))
        rows += [(str(number), *_columns(ranked)) for number, ranked in enumerate(shown, 1)]
        return "\n".join([self.summary, *table(rows)])

    @property
    def summary(self) -> str:
        boards, target = plural(len(self), "board"), self._bar.target
        sentences = [
            f"Ranked {boards} in {duration(self.seconds)}, {self._scopes}: {self._verdicts_text()}."
        ]
        groups = self._field.count_groups()
        if groups < len(self) - self.verdicts["error"]:
            sentences.append(f"They pose {plural(groups, 'distinct problem')}.")
        if target is not None:
            sentences.append(f"Boards that reach {target}: {self._field.count_reaching(target)}.")
        if self.interrupted:
            sentences.append("Interrupted.")
        if self.failure:
            sentences.append(f"It stopped because {self.failure.text}.")
        if self.suggestion:
            sentences.append(
                f"The same limit could probably decide {self.suggestion}: save these boards with "
                f"-o, and rank them with {self.suggestion.flags}."
            )
        return " ".join(sentences)

    def _verdicts_text(self) -> str:
        counts = self.verdicts
        aims = []
        if self._bar.target is not None:
            aims.append(f"reach {self._bar.target}")
        if self._bar.nth is not None:
            aims.append(f"beat the best {self.keep}")

        parts = [f"{counts['optimal']} proved optimal"]
        if aims or counts["dropped"]:
            aim = " or to ".join(aims) or "be filled"
            parts.append(f"{counts['dropped']} dropped as unable to {aim}")
        parts.append(f"{counts['open']} open")
        if counts["error"]:
            parts.append(f"{counts['error']} in error")
        return ", ".join(parts)

    def __repr__(self) -> str:
        return f"<Ranking of {plural(len(self), 'board')}, {self.verdicts['open']} open>"


def _columns(ranked: Ranked) -> tuple[str, str, str, str]:
    source, result = ranked.source, ranked.result
    if len(source) > _SOURCE_WIDTH:
        source = "..." + source[-(_SOURCE_WIDTH - 3) :]
    score = result.score if result else None
    bound = result.score_bound if result else None
    return source, _or_dash(score), _or_dash(bound), ranked.verdict


def _or_dash(number: int | None) -> str:
    return "-" if number is None else str(number)
