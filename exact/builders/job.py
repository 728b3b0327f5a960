"""What all builders do: start from the clues, make attempts, and hand the best to the prover."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from e2exact.board.board import Board
from e2exact.board.clues import pin_clues
from e2exact.board.problem import Problem
from e2exact.board.runtime.documents import Document, reading_fields
from e2exact.board.runtime.errors import OUT_OF_MEMORY, InputError, warn
from e2exact.board.runtime.files import FilePath, remove_drafts
from e2exact.board.runtime.limits import Clock, Limits, Progress
from e2exact.board.runtime.signals import SIGNALS
from e2exact.builders.attempts import Attempts, Hooks
from e2exact.builders.bookmark import Bookmark
from e2exact.builders.builder import Attempt, Builder, own_clock
from e2exact.builders.built import Built
from e2exact.builders.finish import Finish
from e2exact.builders.keeping import Keeper, check_keep
from e2exact.builders.ledger import Ledger
from e2exact.builders.trials import choose_variant
from e2exact.builders.tuning import TUNING, BuilderTuning
from e2exact.instances import Source, load_as_puzzle
from e2exact.regions import SMALL_BOARD_CELLS
from e2exact.search.checkpoint import Checkpoint, open_checkpoint
from e2exact.search.cluster import ClusterLostError
from e2exact.search.workers import Workers, open_workers

DEFAULT_SECONDS = 45.0


@dataclass(frozen=True)
class LongRun:
    """The options of every builder for runs that last."""

    keep: int | None = None
    keep_in: FilePath | None = None
    checkpoint: FilePath | None = None
    scheduler: str | None = None


def starting_board(puzzle: Source, clues: str) -> Board:
    """The clues alone. Of a board, nothing else is kept."""
    given = load_as_puzzle(puzzle)
    pinned = pin_clues(given).puzzle if clues == "keep" else given.puzzle
    return pin_clues(Board.empty(pinned), clues)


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
    problem, long_run = Problem.refill(start, range(start.puzzle.size)), long_run or LongRun()
    if not problem.fillable:
        raise InputError(
            "no board of these pieces has its rim outward",
            "check the size, and the numbers of corner, side and inner pieces",
        )
    check_keep(long_run.keep, long_run.keep_in, start)
    limits = limits or Limits()
    if limits.time_limit is None and limits.node_limit is None:
        limits = replace(limits, time_limit=DEFAULT_SECONDS)
    if not finish:
        builder = replace(builder, share=1.0)
    elif start.puzzle.size <= SMALL_BOARD_CELLS:
        most = min(builder.most_attempts, 1 + start.puzzle.size // tuning.cells_per_attempt)
        builder = replace(builder, most_attempts=most, share=tuning.small_board_share, variants=1)
        if builder.paced:
            builder = replace(builder, largest=min(builder.largest, tuning.small_board_width))
    with open_checkpoint(long_run.checkpoint, "build", [problem]) as checkpoint:
        return _Job(problem, builder, limits, long_run, tuning, checkpoint, finish).run()


def _warm_up(builder: Builder, start: Board) -> None:
    """On a worker: load what an attempt needs, or the first would end after the time limit."""
    builder.prepare()
    _ = Board(start.puzzle, start.placements).score


class _Job:
    def __init__(
        self,
        problem: Problem,
        builder: Builder,
        limits: Limits,
        long_run: LongRun,
        tuning: BuilderTuning,
        checkpoint: Checkpoint | None,
        finish: bool,
    ) -> None:
        self._problem, self._start, self._builder = problem, problem.board, builder
        self._limits, self._long_run, self._tuning = limits, long_run, tuning
        self._checkpoint, self._ledger = checkpoint, Ledger(tuning.finalists)
        self._identity = {"method": builder.name, "seed": limits.seed, **builder.settings}
        if checkpoint and (saved := checkpoint.state(problem)):
            self._restore(saved)
        self._keeper = None
        if long_run.keep is not None and long_run.keep_in is not None:
            self._keeper = Keeper(long_run.keep, long_run.keep_in, self._start)
        self._ledger.on_board = self._keep
        leg = self._ledger.begin(limits.time_limit, limits.node_limit)
        seconds = limits.time_limit and max(0.0, limits.time_limit - leg.seconds)
        self._clock = Clock(replace(limits, time_limit=seconds))
        self._finish = finish
        self._statistics: Document = {}

    def _restore(self, saved: Document) -> None:
        with reading_fields("checkpoint"):
            theirs = dict(saved["identity"])
        ours = json.loads(json.dumps(self._identity))
        for name in {"method": None, "preset": None, **ours, **theirs}:
            if theirs.get(name) != ours.get(name):
                raise InputError(
                    f"the checkpoint {self._long_run.checkpoint} was made with another {name}",
                    "repeat the command that made it, or name another file for --checkpoint",
                )
        self._ledger.restore(saved, self._start)

    def run(self) -> Built:
        clock, ledger, scheduler = self._clock, self._ledger, self._long_run.scheduler
        with clock.interruptible(), clock.paused():
            _ = self._start.score  # compiles the scorer
        for board in ledger.finalists:
            self._keep(board)
        self._save()
        with ExitStack() as stack:
            workers = stack.enter_context(open_workers(clock, clock.threads))
            if scheduler:
                with clock.interruptible():
                    warm_up = partial(_warm_up, self._builder, self._start)
                    cluster = open_workers(clock, clock.threads, scheduler, warm_up)
                    workers = stack.enter_context(cluster)
            self._build(workers)
            self._repair()
            finisher = Finish(ledger.finalists, clock, self._tuning, self._enter_board, self._watch)
            if self._finish:
                with self._until_stopped():
                    lost = "error" in self._statistics
                    finisher.run(replace(workers, cluster=None) if lost else workers)
            # Here, since closing a cluster is no part of the solving time.
            return self._conclude(finisher)

    def _conclude(self, finisher: Finish) -> Built:
        clock, ledger = self._clock, self._ledger
        ledger.tally.leg.ended = not clock.interrupted and "error" not in self._statistics
        self._save()
        self._statistics |= {**finisher.counters, **ledger.statistics()}
        if ledger.tally.variant is not None:
            self._statistics["symmetry"] = ledger.tally.variant
        if self._keeper:
            self._statistics["kept"] = self._keeper.added
            try:
                self._keeper.close()
            except InputError as error:
                warn(str(error))  # the best board must still be printed
        built = self._built(finisher.board, self._statistics)
        return replace(built, proved=finisher.proved, interrupted=clock.interrupted)

    @contextmanager
    def _until_stopped(self) -> Iterator[None]:
        """A signal, a lost cluster or a lack of memory ends the block, and what was found stays."""
        try:
            with self._clock.interruptible():
                yield
        except ClusterLostError as error:
            self._statistics["error"] = str(error)
        except MemoryError:
            self._statistics["error"] = OUT_OF_MEMORY

    def _build(self, workers: Workers) -> None:
        builder, clock, ledger = self._builder, self._clock, self._ledger
        attempts = Attempts(builder, clock, self._tuning, self._hooks(builder.name), ledger.tally)
        perfect = ledger.finalists and not ledger.finalists[0].breaks
        # The workers of a local cluster share this machine's memory.
        sharing = clock.threads if self._long_run.scheduler == "local" else 1
        if not (self._start.filled.all() or perfect or attempts.clock.expired):
            with self._until_stopped():
                with clock.paused():
                    builder.prepare()
                self._choose_variant(attempts.clock, workers)
                attempts.run(workers, max(1, clock.limits.memory_mb // sharing))
        if not ledger.finalists:
            self._enter_board(self._start, building=True)
        self._statistics |= {**ledger.tally.counters, "building_seconds": clock.elapsed}
        self._save()
        clock.spend(attempts.nodes_within_share)

    def _repair(self) -> None:
        if self._builder.repair is None:
            return
        clock, share = self._clock, self._tuning.repair_share
        seconds = None if math.isinf(clock.remaining) else share * clock.remaining
        part = own_clock(clock, int(share * clock.nodes_left), seconds)
        part.limits = replace(part.limits, on_progress=None)
        # Every tick then reports and saves, even in the middle of a long beam.
        part.watch(lambda stage: Progress(stage=stage), partial(self._watch, "repairing"))
        counters: Counter[str] = Counter()
        with self._until_stopped():
            self._builder.repair(self._ledger.finalists[0], part, self._enter_board, counters)
        self._statistics["repair"] = {**counters, "score": self._ledger.finalists[0].score}
        clock.spend(part.nodes)

    def _choose_variant(self, clock: Clock, workers: Workers) -> None:
        builder, ledger, tally = self._builder, self._ledger, self._ledger.tally
        if builder.variants == 1 or tally.variant is not None:
            return
        nodes, cells, hooks = clock.nodes, len(self._problem.cells), self._hooks("trying scans")
        variant = choose_variant(builder, cells, clock, self._tuning, workers, hooks)
        if not clock.interrupted:
            tally.variant, tally.leg.nodes = variant, clock.nodes
            tally.counters["nodes"] += clock.nodes - nodes
            self._save()
        if ledger.finalists and not ledger.finalists[0].breaks:
            clock.stop()

    def _hooks(self, stage: str) -> Hooks:
        return Hooks(self._enter, partial(self._watch, stage), self._bookmark, self._long_run.keep)

    def _enter(self, attempt: Attempt) -> None:
        for board in [attempt.board, *attempt.others] if attempt.board else []:
            self._enter_board(board, building=True)
        if attempt.bookmark and not self._clock.interrupted:
            attempt.bookmark.remove()

    def _enter_board(self, board: Board, *, building: bool = False) -> None:
        ledger = self._ledger
        with SIGNALS.raising(False):
            score = ledger.enter(board, self._clock)
            if building:
                ledger.score_before = max(ledger.score_before or 0, score)

    def _keep(self, board: Board) -> None:
        if self._keeper and self._keeper.wants(board):
            built = replace(self._built(board, {}), score_before=board.score)
            self._keeper.add(board, built.to_json())

    def _watch(self, stage: str, running: Sequence[Attempt] = ()) -> None:
        progress = self._ledger.progress(stage, self._clock)
        if widest := max(running, key=lambda attempt: attempt.width or 0, default=None):
            progress = replace(progress, width=widest.width, fraction=widest.fraction)
        self._clock.report(progress)
        if self._checkpoint and self._checkpoint.age >= self._tuning.save_seconds:
            self._save()

    def _save(self) -> None:
        if self._checkpoint:
            state = {"identity": self._identity, **self._ledger.to_json(self._clock)}
            self._checkpoint.save(self._problem, state)

    def _bookmark(self, number: int) -> Bookmark | None:
        if self._checkpoint is None:
            return None
        # A bookmark must belong to the attempt that the checkpoint says is next.
        self._save()
        path, tally = Path(f"{self._long_run.checkpoint}.beam"), self._ledger.tally
        remove_drafts(path)
        board = self._start.puzzle.pieces, self._start.placements
        owner = json.dumps([board, self._identity, number, tally.variant or 0]).encode()
        return Bookmark(path, hashlib.sha256(owner).hexdigest(), tally.leg.number, self._tuning)

    def _built(self, board: Board, statistics: Document) -> Built:
        limits = self._limits
        settings = {
            **self._builder.settings,
            "finish": self._finish,
            "time_limit": limits.time_limit,
            "node_limit": limits.node_limit,
            "threads": self._clock.threads,
            "memory_mb": limits.memory_mb,
            "cluster": self._long_run.scheduler is not None,
        }
        return Built(
            self._start,
            board,
            self._ledger.score_before or 0,
            (),
            self._builder.name,
            self._ledger.seconds(self._clock),
            False,
            statistics,
            limits.seed,
            settings,
        )


def began_without_a_preset(checkpoint: FilePath | None) -> bool:
    """Whether this is the checkpoint of such a run. `build` says what is wrong with any other."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        if checkpoint and Path(checkpoint).is_file():
            return (
                "preset" not in json.loads(Path(checkpoint).read_bytes())["states"][0]["identity"]
            )
    return False
