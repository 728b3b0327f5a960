"""`report`: all that can be proved about a board in the time given, the cheapest first."""

import heapq
import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from e2exact.board.board import Board
from e2exact.board.clues import pin_clues
from e2exact.board.defects import defect_cells, halo_cells
from e2exact.board.problem import Problem
from e2exact.board.region import Region
from e2exact.board.runtime.errors import InputError, SoundnessError, warn
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.limits import Clock, Limits, Progress
from e2exact.checking.findings import Claim, OpenQuestion, Report, prepare_report
from e2exact.checking.verification import verify
from e2exact.estimates import estimate
from e2exact.instances import Source, load_board
from e2exact.instances.loading import name_of
from e2exact.methods import run_method
from e2exact.regions import deeper_band

DEFAULT_SECONDS = 120.0
_TRIAL_NODES = 3_000_000  # about what an estimate costs
_ESTIMATING_SHARE = 0.01  # of the time limit, for each estimate
_CHECKING_COST = 3  # the checker's time over the search's
_LARGEST_REGION = 1024


class _Question(NamedTuple):
    """One of a `family`, in which each region holds the one before."""

    family: str
    name: str
    problem: Problem


def report(
    board: Source,
    folder: FilePath | None = None,
    *,
    clues: str = "keep",
    limits: Limits | None = None,
) -> Report:
    """Deepen bands from each side and halos, and check each claim if time allows.

    The default time is two minutes. A `folder` gets the page, its pictures, the results and the
    checker, and is kept up to date during the work.
    """
    pinned = pin_clues(load_board(board), clues)
    found, failure = report_on(pinned, name_of(pinned, board), folder, limits, [board])
    if failure:
        warn(str(failure))
    return found


def report_on(
    board: Board, name: str, folder: FilePath | None, limits: Limits | None, inputs: list[object]
) -> tuple[Report, InputError | None]:
    """The report, and why it is not in the folder, if it is not."""
    if board.placed <= len(board.puzzle.clues):
        raise InputError("this is a puzzle with no piece placed", "name a board")
    limits = limits or Limits()
    if limits.time_limit is None:
        limits = replace(limits, time_limit=DEFAULT_SECONDS)
    if folder is not None:
        prepare_report(folder, inputs)
    survey = _Survey(board, name, Clock(limits))

    def save() -> InputError | None:
        try:
            with survey.clock.paused():
                if folder is not None:
                    survey.report().save(folder)
        except InputError as error:
            return error
        return None

    with survey.clock.interruptible():
        survey.run(save)
    failure = save()
    return survey.report(), failure


class _Survey:
    """A queue of proofs and checks, by their expected seconds."""

    def __init__(self, board: Board, name: str, clock: Clock) -> None:
        self._board, self._name, self.clock = board, name, clock
        self._tasks: list[tuple[float, int, Callable[[], None]]] = []
        self._numbers = itertools.count()
        self._claims: list[Claim] = []
        self._open: dict[str, OpenQuestion] = {}
        self._families = {family: _with_defects(board, family) for family in _FAMILIES}

    def run(self, before_a_long_task: Callable[[], object]) -> None:
        for family in self._families:
            self._add(0, partial(self._advance, family))
        while self._tasks and not self.clock.expired:
            seconds, _, task = heapq.heappop(self._tasks)
            if seconds > 1:
                before_a_long_task()
            task()

    def report(self) -> Report:
        """A claim is left out if a deeper one says more, on as good a witness."""
        kept = [c for c in self._claims if not any(c.follows_from(o) for o in self._claims)]
        kept.sort(key=lambda claim: (_FAMILIES.index(claim.family), len(claim.result.cells)))
        still_open = tuple(self._open[family] for family in _FAMILIES if family in self._open)
        clock = self.clock
        return Report(
            self._name, self._board, tuple(kept), still_open, clock.elapsed, clock.interrupted
        )

    def _add(self, seconds: float, task: Callable[[], None]) -> None:
        heapq.heappush(self._tasks, (seconds, next(self._numbers), task))

    def _advance(self, family: str) -> None:
        """Try the family's next region briefly, and else queue it by its estimate."""
        self._open.pop(family, None)
        if (question := next(self._families[family], None)) is None:
            return
        self._open[family] = OpenQuestion(question.name, len(question.problem.cells), None)
        if len(question.problem.cells) > _LARGEST_REGION:
            return
        if not self._prove(question, self.clock.part(nodes=_TRIAL_NODES), trial=True):
            share = self.clock.part(_ESTIMATING_SHARE * (self.clock.limits.time_limit or 0))
            cost = estimate(question.problem, limits=share.what_is_left())
            self._open[family] = self._open[family]._replace(estimate=cost)
            self._add(cost.seconds, partial(self._attempt, question, cost.seconds_range[0]))

    def _attempt(self, question: _Question, least_seconds: float) -> None:
        # A hopeless region may still hold a better board, but must leave time for the others.
        hopeless = least_seconds > self.clock.remaining
        share = self.clock.remaining / (len(self._tasks) + 1) if hopeless else None
        self._prove(question, self.clock.part(share), trial=False)

    def _prove(self, question: _Question, clock: Clock, *, trial: bool) -> bool:
        self.clock.report(Progress(stage=question.name))
        result = run_method(question.problem, "search", clock)
        claim = Claim(question.family, question.name, result)
        if result.decided or claim.improves or not trial:
            self._claims = [c for c in self._claims if c.region != question.name] + [claim]
            self._add(_CHECKING_COST * result.seconds, partial(self._check, claim))
        if result.decided:
            self._open.pop(question.family, None)
            self._add(result.seconds, partial(self._advance, question.family))
        return result.decided

    def _check(self, claim: Claim) -> None:
        if claim not in self._claims:
            return
        limits = replace(self.clock.limits, time_limit=self.clock.remaining, node_limit=None)
        found = verify(claim.result, limits=limits)
        if found.valid is False:
            raise SoundnessError(f"the check of {claim.region} failed: {found.fault}")
        if found.interrupted:
            self.clock.interrupt()
        self._claims[self._claims.index(claim)] = replace(claim, witness=found.witness)


_FAMILIES = ("top", "bottom", "left", "right", "halo", "halo-frame-kept")


def _with_defects(board: Board, family: str) -> Iterator[_Question]:
    """The family's regions that have something to prove, each larger than the last."""
    defects, size = set(defect_cells(board)), 0
    for name, cells in _regions(board, family) if defects else ():
        if not defects.isdisjoint(cells):
            problem = Problem.refill(board, cells)
            if len(problem.cells) > size and problem.breaks_before != 0:
                size = len(problem.cells)
                yield _Question(family, name, problem)


def _regions(board: Board, family: str) -> Iterator[tuple[str, list[int]]]:
    puzzle = board.puzzle
    if family.startswith("halo"):
        kept = (puzzle.cell_rims != 0) & board.filled & (family != "halo")
        for radius in range(puzzle.width + puzzle.height):
            cells = halo_cells(puzzle, defect_cells(board), radius)
            name = f"the halo of radius {radius}" + ", frame kept" * (family != "halo")
            yield name, [cell for cell in cells if not kept[cell]]
    else:
        band: Region | None = replace(Region(), **{family: 1})  # type: ignore[arg-type]
        while band:
            yield str(band), list(band.select(puzzle))
            band = deeper_band(band, puzzle)
