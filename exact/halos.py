"""Rigidity: can any rearrangement of the pieces near a board's breaks score higher?"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal, Unpack

from e2exact.board.board import Board
from e2exact.board.clues import pin_clues
from e2exact.board.pictures import Picture
from e2exact.board.problem import Problem, too_many_copies
from e2exact.board.public import LimitFields, public
from e2exact.board.result import Result
from e2exact.board.run import Method, Run
from e2exact.board.runtime.arguments import Span
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document, check_version, reading_fields
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, write_json
from e2exact.board.runtime.limits import Limits
from e2exact.estimates import MAX_SECONDS, RigidityEstimate, estimate
from e2exact.instances import Source, load_board, viewer_link
from e2exact.instances.formats.json_files import REPORT_VERSION
from e2exact.methods import resolve_method, run_method
from e2exact.running.checkpoint import open_checkpoint
from e2exact.scope import Halo, Scope

_ESTIMATING_SECONDS = 0.4  # past the time limit, for all open regions together

Verdict = Literal["rigid", "no-perfect-refill", "improvable", "open"]


@dataclass(frozen=True)
class RigidityReport:
    """The answer of `rigidity`: one result for each halo, and the verdict that follows from them.

    Attributes:
        verdict: One of `"rigid"`, `"no-perfect-refill"`, `"improvable"` and `"open"`; see
            docs/answers.md#rigidity-reports.
        bound_rests_on: The outside solver on whose unchecked word some halo's bound rests, or None.
        regions: A `Result` for each halo.
        board: The best board found. That is the given one, unless it is improvable.
        board_before: The given board.
        perfect: Whether the given board is full and has no break, so there was nothing to prove.
        seconds: The time of solving, for all halos together.
        interrupted: Whether a signal stopped the run.

    Methods:
        verdict_at: Return the verdict on the halos of one radius.
        save: Write the report as JSON, which `verify` reads.
        to_json: Return what `save` writes, as a dictionary. Its `scope` says what was asked.
        from_json: Read such a dictionary. Boards are rescored, but bounds are taken as stated.
    """

    board_before: Board
    scope: Scope
    halos: tuple[Halo, ...]
    regions: tuple[Result, ...]

    @property
    def perfect(self) -> bool:
        """Whether the board is full and has no break, so that there was nothing to prove."""
        return not self.regions

    @cached_property
    def board(self) -> Board:
        """The best board found; the given one unless it is improvable."""
        boards = [region.board for region in self.regions if region.board]
        return max([self.board_before, *boards], key=_merit)

    @property
    def verdict(self) -> Verdict:
        return self.verdict_at(None)

    def verdict_at(self, radius: int | None) -> Verdict:
        """The verdict on the halos of one radius, or of all."""
        first, last = self.scope.radii
        if radius is not None and radius not in range(first, last + 1):
            cause = f"the report says nothing about radius {radius!r}"
            raise InputError(cause, f"ask for {first} to {last}, or run rigidity again")
        pairs = zip(self.halos, self.regions, strict=True)
        regions = [region for halo, region in pairs if radius in (None, halo.radius)]
        if any(improves(region) for region in regions):
            return "improvable"
        if not all(region.decided for region in regions):
            return "open"
        # With `perfect`, a halo that has no break of its own is optimal as it stands.
        refuted = any(region.status == "infeasible" for region in regions)
        return "no-perfect-refill" if refuted else "rigid"

    @property
    def bound_rests_on(self) -> str | None:
        return next(filter(None, (region.bound_rests_on for region in self.regions)), None)

    @property
    def interrupted(self) -> bool:
        return any(region.interrupted for region in self.regions)

    @property
    def seconds(self) -> float:
        return sum(region.seconds for region in self.regions)

    def to_json(self) -> Document:
        return self.in_version(2 if too_many_copies(self.board_before, len(self.regions)) else 1)

    def in_version(self, version: int) -> Document:
        """In version 1 each region is a whole result; in 2 it leaves out the board."""
        fields = Result.to_json if version == 1 else Result.own_fields
        puzzle, (first, last) = self.board_before.puzzle, self.scope.radii
        caveat = {"bound_rests_on": self.bound_rests_on} if self.bound_rests_on else {}
        return {
            "format_version": version,
            "verdict": self.verdict,
            **caveat,
            "scope": self.scope.to_json(self.board_before),
            "perfect": self.perfect,
            "radii": [{"radius": r, "verdict": self.verdict_at(r)} for r in range(first, last + 1)],
            "score_before": self.board_before.score,
            "score": self.board.score,
            "board_edges": self.board.board_edges,
            "url": viewer_link(self.board),
            "seconds": self.seconds,
            "regions": [
                {"radius": halo.radius, "component": halo.component, **fields(region)}
                for halo, region in zip(self.halos, self.regions, strict=True)
            ],
            "board_before": Problem(self.board_before, (), ()).to_json(),
            # With these fields of the site's board JSON, the report also serves as a board.
            "width": puzzle.width,
            "height": puzzle.height,
            "pieces": [list(piece) for piece in puzzle.pieces],
            "board": list(self.board.placements),
        }

    @public
    def save(self, path: FilePath) -> None:
        write_json(path, self.to_json())

    @classmethod
    def from_json(cls, document: Document) -> "RigidityReport":
        check_version(document, REPORT_VERSION, "rigidity report")
        with reading_fields("rigidity report"):
            board = Problem.from_json(document["board_before"]).board
            scope = Scope.from_json(document["scope"])
            compact = document["format_version"] > 1
            read = partial(Result.from_own_fields, before=board) if compact else Result.from_json
            regions = tuple(map(read, document["regions"]))
        halos = tuple(scope.halos(board))
        if [halo.problem for halo in halos] != [region.problem for region in regions]:
            raise InputError("the report's regions are not its scope's", "use an undamaged copy")
        return cls(board, scope, halos, regions)

    def _repr_svg_(self) -> str:
        free = tuple(sorted({cell for region in self.regions for cell in region.cells}))
        return Picture.of_refill(self.board_before, self.board, free, "halos").svg()


def _merit(board: Board) -> tuple[int, int]:
    return board.score, board.placed


def improves(region: Result) -> bool:
    return region.board is not None and _merit(region.board) > _merit(region.problem.board)


@public
def rigidity(
    board: Source,
    radius: int | Span | None = None,
    *,
    metric: str = "manhattan",
    per_component: bool = False,
    component: int | None = None,
    keep_frame: bool = False,
    perfect: bool = False,
    clues: str = "keep",
    method: str | Method = "auto",
    limits: Limits | None = None,
    **fields: Unpack[LimitFields],
) -> RigidityReport:
    """Decide whether a refill of the cells near the breaks scores higher.

    Args:
        radius: How far the halo reaches from the defect cells, as a number or as `(first, last)`.
            The default is 1, or 0 if cells are empty.
        metric: With `"manhattan"` a step goes to a side, and with `"chebyshev"` also to a corner.
        per_component: Take one halo for each component, in place of one joint halo.
        component: Take only the halo of this component. They count from 0, in reading order.
        keep_frame: Leave the outer ring of the board as it is.
        perfect: Ask only whether a halo has a refill without a break. The empty cells of a partial
            board then count as defect cells.
    """
    pinned = pin_clues(load_board(board), clues)
    scope = Scope(_radii(pinned, radius), metric, per_component, component, keep_frame, perfect)
    return _decide(pinned, scope, resolve_method(method), Clock(limits))


@public
def estimate_rigidity(
    board: Source,
    radius: int | Span | None = None,
    *,
    metric: str = "manhattan",
    per_component: bool = False,
    component: int | None = None,
    keep_frame: bool = False,
    perfect: bool = False,
    clues: str = "keep",
    limits: Limits | None = None,
    **fields: Unpack[LimitFields],
) -> RigidityEstimate:
    """Estimate what `rigidity` would cost with the search. The halos share a few seconds.

    It takes `radius`, `metric`, `per_component`, `component`, `keep_frame` and `perfect` as
    `rigidity` does.
    """
    pinned = pin_clues(load_board(board), clues)
    scope = Scope(_radii(pinned, radius), metric, per_component, component, keep_frame, perfect)
    halos, clock = scope.halos(pinned), Clock(limits).part(MAX_SECONDS)
    parts = []
    for done, halo in enumerate(halos):
        share = replace(clock.limits, time_limit=clock.remaining / (len(halos) - done))
        parts.append(estimate(halo.problem, limits=share))
    return RigidityEstimate(pinned, scope, tuple(halos), tuple(parts), clock.threads)


def _radii(board: Board, radius: int | Span | None) -> tuple[int, int]:
    radius = int(board.filled.all()) if radius is None else radius
    return (radius[0], radius[1]) if isinstance(radius, tuple) else (radius, radius)


def _decide(board: Board, scope: Scope, chosen: Method, clock: Clock) -> RigidityReport:
    with clock.paused():
        halos = scope.halos(board)
    problems = list(dict.fromkeys(halo.problem for halo in halos))
    results: dict[Problem, Result] = {}
    improved: dict[int, list[Result]] = defaultdict(list)  # by the first free cell
    with open_checkpoint(chosen.checkpoint, "optimum", problems) as checkpoint:
        chosen = replace(chosen, checkpoint=checkpoint)
        for radius in range(scope.radii[0], scope.radii[1] + 1):
            waiting = dict.fromkeys(
                h.problem for h in halos if h.radius == radius and h.problem not in results
            )
            # Smallest first: what it leaves of its share of the time goes to the larger ones.
            for done, problem in enumerate(sorted(waiting, key=lambda p: len(p.cells))):
                share = clock.part(clock.remaining / (len(waiting) - done))
                known = [result for cell in problem.cells for result in improved.get(cell, ())]
                results[problem] = _decide_one(problem, known, chosen, share).slimmed()
                if improves(results[problem]):
                    improved[problem.cells[0]].append(results[problem])
    _add_estimates(results, clock)
    return RigidityReport(board, scope, tuple(halos), tuple(results[h.problem] for h in halos))


def _decide_one(problem: Problem, known: list[Result], method: Method, clock: Clock) -> Result:
    """A better board found in a smaller halo also settles every halo around that one."""
    for smaller in known:
        if smaller.board and set(smaller.cells) <= set(problem.cells):
            run = Run(problem, Method(smaller.method), clock)
            run.offer(problem.filling_of(smaller.board))
            if improves(run.result()):
                return run.result()
    return run_method(problem, method, clock, stop_when_improved=True)


def _add_estimates(results: dict[Problem, Result], clock: Clock) -> None:
    extra = Clock(Limits(time_limit=_ESTIMATING_SECONDS))
    for problem, result in results.items():
        if not (result.decided or improves(result) or clock.interrupted or extra.expired):
            limits = replace(clock.limits, time_limit=extra.remaining, on_progress=None)
            with clock.interruptible():
                result.statistics["estimate"] = estimate(problem, limits=limits).to_json()
