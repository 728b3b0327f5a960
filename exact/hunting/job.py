"""A hunt is the job of `mosaic` without an end. This is what it adds.

It takes boards from a beam while that runs, gives the prover a turn at each new best board, and
keeps its folder up to date. The boards are written before the checkpoint, and are read back when
the hunt resumes, so a kill at any moment loses none of them.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import astuple, replace

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document, reading_fields
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.limits import Limits
from e2exact.board.runtime.signals import SIGNALS
from e2exact.builders.builder import Attempt, Builder
from e2exact.builders.built import Built, ProvedRegion, filled_last_band
from e2exact.builders.finish import Finish
from e2exact.builders.job import BuildJob, LongRun, whole_board
from e2exact.builders.mosaic.search_engine import cell_builder, scans_to_try
from e2exact.builders.orders import cells_in_order
from e2exact.builders.tuning import TUNING as BUILDER_TUNING, BuilderTuning
from e2exact.hunting.folder import Folder, open_folder, save_lines
from e2exact.hunting.page import page
from e2exact.hunting.record import FinishedBeam, Proof, Proving, Record, RunningBeam
from e2exact.hunting.standing import Standing
from e2exact.hunting.variety import Variety
from e2exact.regions import SMALL_BOARD_CELLS
from e2exact.running.json_lines import rescued
from e2exact.running.stopping import until_stopped
from e2exact.running.workers import open_workers

TUNING = replace(
    BUILDER_TUNING,
    # A beam that is stopped halfway has shown little, so the steps are smaller than `mosaic`'s.
    growth=3,
    previews=32,
    least_difference=1 / 3,
    most_kept=4096,
    most_trials=2**29,
    trial_repeats=16,
    # The plots, the previews and the prover need room beside a beam that fills its share.
    baseline_mb=400,
    # A saved beam can take gigabytes, which a week must not write too often.
    saving_share=0.005,
)
_ORDER = "corner"
# The beams get this share of a limit, and the rest is for a last turn of the prover.
_BUILDING_SHARE = 0.99
# On the way, the prover gets so many nodes for each of the beams'.
_PROVER_SHARE = 0.01
# It takes on a small board whole, and so gets as many nodes as the beams do.
_PROVER_SHARE_IF_SMALL = 1.0
# A turn with fewer nodes than this would be spent on starting. The first turn is a gift.
_LEAST_TURN = 2**20
# The page is written this often, and this soon after a change.
_PAGE_SECONDS, _PAGE_SECONDS_AFTER_A_CHANGE = 60, 5


def run_hunt(
    start: Board,
    path: FilePath,
    limits: Limits,
    scheduler: str | None,
    tuning: BuilderTuning = TUNING,
) -> Built:
    problem = whole_board(start)
    builder = replace(cell_builder(start, _ORDER, 0, tuning), name="hunt", share=_BUILDING_SHARE)
    with open_folder(path, problem) as folder:
        return _Hunt(problem, builder, limits, scheduler, tuning, folder).run()


class _Hunt(BuildJob):
    def __init__(
        self,
        problem: Problem,
        builder: Builder,
        limits: Limits,
        scheduler: str | None,
        tuning: BuilderTuning,
        folder: Folder,
    ) -> None:
        self._folder, self._record = folder, Record()
        self._variety = Variety(problem.board, tuning)
        self._boards_unsaved = self._page_is_stale = self._has_tried_the_page = False
        self._nodes_of_boards = 0  # This was the hunt's work when it found the latest boards.
        self._nodes_of_trials = 0  # The ledger learns of these only when the last trial has ended.
        long_run = LongRun(checkpoint=folder.checkpoint.file.path, scheduler=scheduler)
        super().__init__(problem, builder, limits, long_run, tuning, folder.checkpoint, None, True)
        self._standing = Standing(self._ledger, self._record)

    def run(self) -> Built:
        with SIGNALS.raising(False):
            for board in self._folder.saved_boards(self._start):
                self._enter_board(board)
        self._boards_unsaved = True
        return super().run()

    @property
    def _nothing_to_build(self) -> bool:
        return super()._nothing_to_build or self._standing.is_optimal

    @property
    def _is_small(self) -> bool:
        """Whether the clues leave so few cells that the prover may end the hunt."""
        return len(self._problem.cells) <= SMALL_BOARD_CELLS

    # Boards

    def _enter(self, attempt: Attempt) -> None:
        self._take_previews(attempt)
        record = self._record
        # A trial has no bookmark, and a beam that was stopped is going to go on from its own.
        is_finished_beam = attempt.bookmark and not attempt.goes_on_later
        nodes = self._ledger.counters.totals["nodes"] + attempt.nodes
        if not attempt.bookmark:
            self._nodes_of_trials += attempt.nodes
        if attempt.board:
            self._take([attempt.board, *attempt.others], nodes)
            if is_finished_beam and attempt.board.filled.all():
                record.running = None
                beam = FinishedBeam(max(1, attempt.nodes), attempt.board.score, nodes)
                # A beam that ended just before a kill is made again.
                record.beams = [one for one in record.beams if one.total_nodes < nodes] + [beam]
                self._page_is_stale = True
        super()._enter(attempt)

    def _take_previews(self, attempt: Attempt) -> None:
        while attempt.previews:
            boards, nodes = attempt.previews[0]
            self._take(boards, self._ledger.counters.totals["nodes"] + nodes)
            # Only now may the beam be saved as having made it.
            attempt.previews.popleft()

    def _take(self, boards: Iterable[Board], nodes: int) -> None:
        """Enter boards that the beams found after so many nodes, and then let the prover work."""
        self._nodes_of_boards = nodes
        for board in boards:
            self._enter_board(board, building=True)
        self._save()
        share = _PROVER_SHARE_IF_SMALL if self._is_small else _PROVER_SHARE
        self._prove(_LEAST_TURN + int(share * nodes) - self._record.prover_nodes)

    def _keep(self, board: Board) -> None:
        gains = self._record.gains
        if not gains or board.score > gains[-1][1]:
            nodes = max(self._nodes_of_boards, self._nodes_of_trials, gains[-1][0] if gains else 0)
            gains.append((nodes, board.score))
        if self._variety.offer(board):
            self._boards_unsaved = self._page_is_stale = True

    # The prover

    def _prove(self, allowance: int) -> None:
        """Give the prover a turn at the best board, if that promises more than its last one."""
        record, clock, best = self._record, self._clock, self._ledger.finalists[0]
        if record.proving.placements != best.placements:
            record.proving = Proving(best.placements)
        worth_a_turn = allowance >= max(_LEAST_TURN, 2 * record.proving.last_effort)
        if worth_a_turn and not (record.proving.settled or clock.expired):
            turn = clock.part(nodes=allowance, quiet=True)
            finisher = self._finisher([best], turn)
            # The job's own threads are waiting for the beam, so the prover needs others.
            with until_stopped(turn), open_workers(turn, clock.threads) as workers:
                finisher.run(workers)
            record.prover_nodes += turn.nodes
            self._note_proofs(finisher, allowance, settled=not (turn.expired or turn.failure))
            self._save()
        if self._standing.is_optimal:
            self._attempts_clock.stop()

    def _finisher(self, boards: Sequence[Board], clock: Clock) -> Finish:
        proved = [ProvedRegion(*astuple(proof)) for proof in self._standing.proved]
        return Finish(
            boards,
            clock,
            self._tuning,
            self._enter_board,
            self._watch,
            proved,
            tries_whole_board=self._is_small,
        )

    def _note_proofs(self, finisher: Finish, effort: int, *, settled: bool) -> None:
        # The finish may end on a board that only ties with the best, and its proofs are about that.
        self._ledger.put_first(finisher.board)
        proofs = [Proof(*region) for region in finisher.proved]
        self._record.proving = Proving(finisher.board.placements, proofs, effort, settled)
        self._boards_unsaved = self._page_is_stale = True

    # Progress and files

    def _watch(self, stage: str, running: Sequence[Attempt] = ()) -> None:
        for attempt in running:
            if attempt.bookmark and attempt.width and attempt.board is self._start:
                fraction = attempt.fraction or 0.0
                self._record.running = RunningBeam(attempt.width, fraction, attempt.nodes)
            self._take_previews(attempt)
        super()._watch(stage, running)
        pause = _PAGE_SECONDS_AFTER_A_CHANGE if self._page_is_stale else _PAGE_SECONDS
        if self._folder.page.age >= pause or not self._has_tried_the_page:
            self._write_page()

    def _conclude(self, finisher: Finish) -> Built:
        proving = self._record.proving
        same_board = proving.placements == finisher.board.placements
        self._note_proofs(finisher, proving.last_effort, settled=same_board and proving.settled)
        built = super()._conclude(finisher)
        scans = scans_to_try(self._start, _ORDER, None)
        orders = [cells_in_order(self._start.puzzle, scan) for scan in scans]
        winner = orders.pop(built.statistics.get("symmetry", 0))
        built = replace(built, filled_last=filled_last_band(built, winner, orders))
        is_saved = save_lines(self._folder.best, [built.to_json()])
        self._write_page()
        if is_saved:
            return built
        # This only warns, so that the best board is still printed or returned.
        error = InputError(f"the best board is not in {self._folder.best.path}", "make room there")
        warn(str(rescued(error, json.dumps(built.to_json()).encode())))
        return replace(built, not_kept=1)

    def _save(self) -> None:
        with SIGNALS.raising(False):
            if self._boards_unsaved and self._standing.board:
                self._boards_unsaved = not self._write_boards(self._standing.board)
            super()._save()

    def _write_boards(self, best: Board) -> bool:
        proved = tuple(ProvedRegion(*astuple(proof)) for proof in self._standing.proved)
        answer = replace(self._built(best, self._ledger.statistics()), proved=proved)
        best_is_saved = save_lines(self._folder.best, [answer.to_json()])
        lines = (self._line_of(board) for board in self._variety.boards)
        return save_lines(self._folder.boards, lines) and best_is_saved

    def _write_page(self) -> None:
        if self._standing.board:
            self._page_is_stale, self._has_tried_the_page = False, True
            self._save()
            text = page(self._standing, len(self._variety.boards))
            self._folder.page.save(lambda stream: stream.write(text.encode(errors="replace")))

    # The checkpoint

    def _state(self) -> Document:
        return {**super()._state(), "hunt": self._record.to_json()}

    def _restore(self, saved: Document) -> None:
        builder_state = dict(saved)
        with reading_fields("checkpoint"):
            self._record = Record.from_json(builder_state.pop("hunt"))
        super()._restore(builder_state)
