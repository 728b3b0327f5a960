"""What all builders do: start from the clues, make attempts, and hand the best to the prover."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from e2exact.board.board import Board
from e2exact.board.clues import pin_clues
from e2exact.board.problem import Problem
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document, reading_fields
from e2exact.board.runtime.drafts import remove_drafts
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.limits import UNLIMITED, Limits, Progress
from e2exact.board.runtime.signals import SIGNALS
from e2exact.board.runtime.stops import with_failure
from e2exact.builders.attempts import Attempts, Hooks
from e2exact.builders.bookmark import Bookmark
from e2exact.builders.builder import Attempt, Builder
from e2exact.builders.built import Built
from e2exact.builders.finish import Finish
from e2exact.builders.keeping import Keeper, check_keep, open_keeper
from e2exact.builders.ledger import Ledger
from e2exact.builders.trials import choose_variant
from e2exact.builders.tuning import TUNING, BuilderTuning
from e2exact.instances import Source, load_as_puzzle
from e2exact.regions import SMALL_BOARD_CELLS
from e2exact.running.checkpoint import Checkpoint, contents_of, open_checkpoint
from e2exact.running.stopping import until_stopped
from e2exact.running.store import CHECKPOINT_CURE
from e2exact.running.workers import Workers, open_workers

DEFAULT_SECONDS = 45.0


@dataclass(frozen=True)
class LongRun:
    """The options of every builder for runs that last."""

    keep: int | None = None
    keep_in: FilePath | None = None
    checkpoint: FilePath | None = None
    scheduler: str | None = None


def starting_board(puzzle: Source, clues: str) -> Board:
    """Return a board with the clues alone. Of a given board, nothing else is kept."""
    given = load_as_puzzle(puzzle)
    pinned = pin_clues(given).puzzle if clues == "keep" else given.puzzle
    return pin_clues(Board.empty(pinned), clues)


def whole_board(start: Board) -> Problem:
    """Return the problem of filling all but the clues, or refuse pieces that cannot."""
    problem = Problem.refill(start, range(start.puzzle.size))
    if not problem.fillable:
        raise InputError(
            "no board of these pieces has its rim outward",
            "check the size, and the numbers of corner, side and inner pieces",
        )
    return problem


def build(
    start: Board,
    builder: Builder,
    limits: Limits | None,
    long_run: LongRun | None = None,
    *,
    finish: bool = True,
    tuning: BuilderTuning = TUNING,
) -> Built:
    """Fill the empty cells of `start`. However short the limits, the board is full and legal."""
    problem = whole_board(start)
    long_run = long_run or LongRun()
    check_keep(long_run.keep, long_run.keep_in, start)
    limits = limits or Limits()
    if limits.time_limit is None and limits.node_limit is None:
        limits = replace(limits, time_limit=DEFAULT_SECONDS)
    if not finish:
        builder = replace(builder, share=1.0)
    elif start.puzzle.size <= SMALL_BOARD_CELLS:
        builder = _for_a_small_board(builder, start.puzzle.size, tuning)
    with (
        open_keeper(long_run.keep, long_run.keep_in, start) as keeper,
        open_checkpoint(long_run.checkpoint, "build", [problem]) as checkpoint,
    ):
        return BuildJob(
            problem, builder, limits, long_run, tuning, checkpoint, keeper, finish
        ).run()


def _for_a_small_board(builder: Builder, cells: int, tuning: BuilderTuning) -> Builder:
    """The prover takes on a small board whole, and needs only a few attempts to start from."""
    return replace(
        builder,
        most_attempts=min(builder.most_attempts, 1 + cells // tuning.cells_per_attempt),
        share=tuning.small_board_share,
        variants=1,
        largest=min(builder.largest, tuning.small_board_width if builder.paced else UNLIMITED),
    )


def began_without_a_preset(checkpoint: FilePath | None) -> bool:
    """Whether this is the checkpoint of such a run. `build` says what is wrong with any other."""
    contents = contents_of(checkpoint)
    if contents is None or contents.question != "build" or not contents.states[0]:
        return False
    return "preset" not in contents.states[0]["identity"]


def _warm_up(builder: Builder, start: Board) -> None:
    """Load what an attempt needs on a worker, or the first would end after the time limit."""
    builder.prepare()
    _ = Board(start.puzzle, start.placements).score


class BuildJob:
    """The stages of one command: the attempts, a preset's repair, and the exact finish.

    The hunt extends this, so its methods with an underscore are also used there.
    """

    _attempts_clock: Clock  # This is known once the building has begun.

    def __init__(
        self,
        problem: Problem,
        builder: Builder,
        limits: Limits,
        long_run: LongRun,
        tuning: BuilderTuning,
        checkpoint: Checkpoint | None,
        keeper: Keeper | None,
        finish: bool,
    ) -> None:
        self._problem = problem
        self._start = problem.board
        self._builder = builder
        self._limits = limits
        self._long_run = long_run
        self._tuning = tuning
        self._checkpoint = checkpoint
        self._keeper = keeper
        self._finish = finish
        self._statistics: Document = {}
        # A checkpoint serves only a command that agrees with it in all of these.
        self._identity = {"method": builder.name, "seed": limits.seed, **builder.settings}

        self._ledger = Ledger(tuning.finalists)
        if checkpoint and (saved := checkpoint.state(problem)):
            self._restore(saved)
        self._ledger.on_board = self._keep
        run = self._ledger.begin(limits)
        self._clock = Clock(limits.less(run.seconds))

    def run(self) -> Built:
        clock, ledger = self._clock, self._ledger
        with clock.interruptible(), clock.paused():
            _ = self._start.score  # This compiles the scorer.
        for board in ledger.finalists:
            self._keep(board)
        self._save()
        with self._open_workers() as workers:
            self._build(workers)
            self._repair()
            finisher = self._finisher(ledger.finalists, clock)
            if self._finish:
                with until_stopped(clock):
                    finisher.run(workers.on_this_machine() if clock.failure else workers)
            # The answer is made here, since closing a cluster is no part of the solving time.
            return self._conclude(finisher)

    @contextmanager
    def _open_workers(self) -> Iterator[Workers]:
        """Start the threads, and the cluster if there is one and no signal comes meanwhile."""
        clock, scheduler = self._clock, self._long_run.scheduler
        with ExitStack() as stack:
            workers = stack.enter_context(open_workers(clock, clock.threads))
            if scheduler:
                with clock.interruptible():
                    warm_up = partial(_warm_up, self._builder, self._start)
                    cluster = open_workers(clock, clock.threads, scheduler, warm_up)
                    workers = stack.enter_context(cluster)
            yield workers

    # The stages

    @property
    def _nothing_to_build(self) -> bool:
        return bool(self._start.filled.all()) or self._ledger.has_a_perfect_board

    def _build(self, workers: Workers) -> None:
        builder, clock, ledger = self._builder, self._clock, self._ledger
        hooks = self._hooks("building a board")
        attempts = Attempts(builder, clock, self._tuning, hooks, ledger.counters)
        # The workers of a local cluster share this machine's memory.
        sharers = clock.threads if self._long_run.scheduler == "local" else 1
        self._attempts_clock = attempts.clock
        if not (self._nothing_to_build or attempts.clock.expired):
            with until_stopped(clock):
                with clock.paused():
                    builder.prepare()
                self._choose_variant(attempts.clock, workers)
                attempts.run(workers, max(1, clock.limits.memory_mb // sharers))
        if not ledger.finalists:
            self._enter_board(self._start, building=True)
        self._statistics |= {**ledger.counters.totals, "building_seconds": clock.elapsed}
        self._save()
        clock.spend(attempts.nodes_within_share)

    def _choose_variant(self, clock: Clock, workers: Workers) -> None:
        builder, counters = self._builder, self._ledger.counters
        if builder.variants == 1 or counters.variant is not None:
            return
        nodes_before = clock.nodes
        cells, hooks = len(self._problem.cells), self._hooks("choosing the order in which to fill")
        variant = choose_variant(builder, cells, clock, self._tuning, workers, hooks)
        if not clock.interrupted:
            counters.variant = variant
            counters.run.nodes = clock.nodes
            counters.totals["nodes"] += clock.nodes - nodes_before
            self._save()
        if self._ledger.has_a_perfect_board:
            clock.stop()

    def _repair(self) -> None:
        if self._builder.repair is None:
            return
        clock, share = self._clock, self._tuning.repair_share
        nodes, seconds = int(share * clock.nodes_left), share * clock.remaining
        part = clock.counting_apart(nodes, seconds, quiet=True)
        # The part itself is quiet, but each of its ticks makes the job report and save. That
        # reaches even into the middle of a long beam.
        part.watch(
            lambda stage: Progress(stage=stage), partial(self._watch, "repairing the best board")
        )
        counters: Counter[str] = Counter()
        with until_stopped(clock):
            self._builder.repair(self._ledger.finalists[0], part, self._enter_board, counters)
        self._statistics["repair"] = {**counters, "score": self._ledger.finalists[0].score}
        clock.spend(part.nodes)

    def _finisher(self, boards: Sequence[Board], clock: Clock) -> Finish:
        return Finish(boards, clock, self._tuning, self._enter_board, self._watch)

    def _conclude(self, finisher: Finish) -> Built:
        clock, ledger, keeper = self._clock, self._ledger, self._keeper
        ledger.counters.run.ended = clock.stopped_by is None
        self._save()
        statistics = {**self._statistics, **finisher.counters, **ledger.statistics()}
        if ledger.counters.variant is not None:
            statistics["symmetry"] = ledger.counters.variant
        if keeper:
            keeper.close()
            statistics["kept"] = keeper.kept
        return replace(
            self._built(finisher.board, with_failure(statistics, clock.failure)),
            proved=finisher.proved,
            interrupted=clock.interrupted,
            failure=clock.failure,
            not_kept=keeper.not_kept if keeper else 0,
        )

    # Boards and progress

    def _hooks(self, stage: str) -> Hooks:
        return Hooks(self._enter, partial(self._watch, stage), self._bookmark, self._long_run.keep)

    def _enter(self, attempt: Attempt) -> None:
        if attempt.board:
            for board in (attempt.board, *attempt.others):
                self._enter_board(board, building=True)
        if attempt.bookmark and not attempt.goes_on_later:
            attempt.bookmark.remove()

    def _enter_board(self, board: Board, *, building: bool = False) -> None:
        ledger = self._ledger
        with SIGNALS.raising(False):
            score = ledger.enter(board, self._clock)
            if building:
                ledger.score_before = max(ledger.score_before or 0, score)

    def _keep(self, board: Board) -> None:
        if self._keeper and self._keeper.wants(board):
            self._keeper.add(board, self._line_of(board))

    def _line_of(self, board: Board) -> Document:
        """Return the answer that stands for one of many boards in a file of JSON lines."""
        return replace(self._built(board, {}), score_before=board.score).to_json()

    def _watch(self, stage: str, running: Sequence[Attempt] = ()) -> None:
        progress = self._ledger.progress(stage, self._clock)
        if widest := max(running, key=lambda attempt: attempt.width or 0, default=None):
            progress = replace(progress, width=widest.width, fraction=widest.fraction)
        self._clock.report(progress)
        if self._checkpoint and self._checkpoint.file.age >= self._tuning.save_seconds:
            self._save()

    def _built(self, board: Board, statistics: Document) -> Built:
        limits = self._limits
        settings = {
            **self._builder.settings,
            "finish": self._finish,
            "time_limit": limits.time_limit,
            "node_limit": limits.node_limit,
            "threads": self._clock.threads,
            "memory_mb": self._clock.limits.memory_mb,
            "cluster": self._long_run.scheduler is not None,
        }
        return Built(
            start=self._start,
            board=board,
            score_before=self._ledger.score_before or 0,
            proved=(),
            method=self._builder.name,
            seconds=self._ledger.seconds(self._clock),
            interrupted=False,
            statistics=statistics,
            seed=limits.seed,
            settings=settings,
        )

    # The checkpoint

    def _save(self) -> None:
        if self._checkpoint:
            self._checkpoint.save(self._problem, self._state())

    def _state(self) -> Document:
        return {"identity": self._identity, **self._ledger.to_json(self._clock)}

    def _restore(self, saved: Document) -> None:
        ledger = dict(saved)
        with reading_fields("checkpoint"):
            theirs = dict(ledger.pop("identity"))
        ours = json.loads(json.dumps(self._identity))
        # The method and the preset come first, since other differences follow from theirs.
        for name in ("method", "preset", *ours, *theirs):
            if theirs.get(name) != ours.get(name):
                raise InputError(
                    f"the checkpoint {self._long_run.checkpoint} was made with another {name}",
                    f"repeat the command that made it, or {CHECKPOINT_CURE}",
                )
        self._ledger.restore(ledger, self._start)

    def _bookmark(self, attempt_number: int) -> Bookmark | None:
        if self._checkpoint is None:
            return None
        # A bookmark must belong to the attempt that the checkpoint says is next.
        self._save()
        path = Path(f"{self._long_run.checkpoint}.beam")
        remove_drafts(path)
        counters = self._ledger.counters
        board = self._start.puzzle.pieces, self._start.placements
        facts = json.dumps([board, self._identity, attempt_number, counters.variant or 0])
        owner = hashlib.sha256(facts.encode()).hexdigest()
        return Bookmark(path, owner, counters.run.number, self._tuning)
