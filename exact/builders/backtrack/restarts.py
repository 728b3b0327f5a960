"""One restart of the backtracker, which is one attempt of the builder.

Depth-first search never gets back to its first cells, and under a quota or near a clue those can
doom all that follows. So a restart first makes several *probes*: short searches, each with the
candidates shuffled anew. The shuffle of the deepest probe then gets the rest of the nodes.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from e2exact.board.board import Board
from e2exact.board.defects import halo_cells
from e2exact.board.problem import warm_up_problem
from e2exact.builders.backtrack import scan
from e2exact.builders.backtrack.rules import Rules
from e2exact.builders.backtrack.scan_tables import scan_tables
from e2exact.builders.backtrack.schedule import trusted_schedule
from e2exact.builders.beams import fill_by_beam
from e2exact.builders.builder import Attempt, Builder
from e2exact.builders.tails import load_tail_kernels, solve_tails
from e2exact.builders.tuning import BuilderTuning
from e2exact.mitm.beam.search import compile_kernels


class Probe(NamedTuple):
    """A short search: the board that it started from, its tables, and its deepest board."""

    pinned: Board
    tables: scan.ScanTables
    reached: Board


def backtracker(start: Board, rules: Rules, guide: Board | None, tuning: BuilderTuning) -> Builder:
    """Return the builder whose attempts are restarts. An attempt's size is its number of nodes."""
    lays_frames = rules.frame and guide is None
    return Builder(
        name="backtrack",
        prepare=partial(_load_kernels, beam=lays_frames, tails=bool(rules.tails)),
        run=partial(restart, start, rules, guide),
        smallest=tuning.first_restart,
        largest=tuning.longest_restart,
        share=0.9,
    )


def _load_kernels(*, beam: bool, tails: bool) -> None:
    """This runs off the clock, so it works on a tiny puzzle and never on the user's."""
    restart(warm_up_problem().board, Rules(schedule=trusted_schedule()), None, Attempt())
    if beam:
        compile_kernels()
    if tails:
        load_tail_kernels()


def restart(start: Board, rules: Rules, guide: Board | None, attempt: Attempt) -> None:
    """Leave the deepest board in the attempt. Each cell tries the `guide`'s placement first."""
    Restart(start, rules, guide, attempt).run()


class Restart:
    """The steps of one restart. Each of them leaves the deepest board so far in the attempt."""

    def __init__(self, start: Board, rules: Rules, guide: Board | None, attempt: Attempt) -> None:
        self._start, self._rules, self._guide, self._attempt = start, rules, guide, attempt
        self._clock, self._tuning = attempt.clock, attempt.tuning
        self._order = rules.order(start.puzzle)
        self._node_cap = min(attempt.size, attempt.clock.nodes_left)
        self._probe_nodes = int(self._tuning.probe_share * self._node_cap / self._tuning.probes)
        # Shuffling changes only the order in which one tree is searched, but these parts change
        # the tree. Without them, a search that runs out of branches has seen all there is.
        random_frame = rules.frame and guide is None
        self._always_one_tree = not (rules.ladder or rules.group or random_frame)

    def run(self) -> None:
        rules, attempt = self._rules, self._attempt
        # An easy puzzle is solved at once without breaks, but drowns among them.
        if self._probe(self._start, rules.without_breaks()).reached.filled.all():
            return
        # On a large board, merely setting up another probe would overrun a time limit.
        if not self._clock.remaining:
            return
        pinned = self.climb_ladder() if rules.ladder else self._start
        best = self._deepest_probe(pinned, rules)
        if self._lags(best):
            attempt.counters["abandoned"] += 1
            return
        if not (attempt.exhausted or self._clock.expired):
            self._search(best.pinned, best.tables, max(0, self._node_cap - self._clock.nodes))
        solve_tails(self._empty_cells(best.pinned), rules.tails, attempt)

    def climb_ladder(self) -> Board:
        """Pin most of the deepest probe without a break, and probe again while that gains."""
        flawless, least_gain = self._rules.without_breaks(), self._tuning.least_rung
        pinned, depth_to_reach = self._start, 0
        while not self._clock.expired:
            pinned, _, reached = self._deepest_probe(pinned, flawless)
            if reached.placed < depth_to_reach:
                break
            new_cells = [cell for cell in self._empty_cells(pinned) if reached.filled[cell]]
            pinned = _copy_cells(reached, new_cells[: -self._rules.ladder], pinned)
            depth_to_reach = reached.placed + least_gain
            self._attempt.counters["rungs"] += 1
        return pinned

    def _lags(self, probe: Probe) -> bool:
        """Say whether a long restart is still short of the least depth after some more nodes."""
        least_depth, patience = self._rules.least_depth, self._tuning.patience
        if probe.reached.placed >= least_depth or self._node_cap <= 2 * patience:
            return False
        return self._search(probe.pinned, probe.tables, patience).placed < least_depth

    def _deepest_probe(self, pinned: Board, rules: Rules) -> Probe:
        best = self._probe(pinned, rules)
        for _ in range(self._tuning.probes - 1):
            if self._attempt.exhausted or self._clock.expired:
                break
            probe = self._probe(pinned, rules)
            if _progress(probe.reached) > _progress(best.reached):
                best = probe
        return best

    def _probe(self, pinned: Board, rules: Rules) -> Probe:
        if rules.frame:
            pinned = _with_a_frame(pinned, self._guide, self._attempt)
        tables = scan_tables(pinned, rules, self._attempt.rng, self._guide)
        return Probe(pinned, tables, self._search(pinned, tables, self._probe_nodes))

    def _search(self, pinned: Board, tables: scan.ScanTables, nodes: int) -> Board:
        """Run the kernel from the root for so many nodes, and return its deepest board."""
        attempt, cells = self._attempt, self._empty_cells(pinned)
        best = np.zeros(len(cells), np.uint64)
        depth, used = scan.search(tables, nodes, self._clock.flag, best) if cells else (0, 0)
        self._clock.spend(used)
        attempt.exhausted = self._always_one_tree and used < nodes and not self._clock.expired
        board = pinned.with_placements(cells[:depth], scan.placements_of(best[:depth]))
        attempt.board = max(board, attempt.board or self._start, key=_progress)
        return board

    def _empty_cells(self, board: Board) -> list[int]:
        return [cell for cell in self._order if not board.filled[cell]]


def _with_a_frame(board: Board, guide: Board | None, attempt: Attempt) -> Board:
    """Fill the frame with the guide's, or else with the best of a few that narrow beams lay.

    A beam goes once round the board and fills the ring inside the frame too, since most frames
    leave no piece for some cell there, above all beside a clue.
    """
    puzzle, tuning = board.puzzle, attempt.tuning
    frame = np.flatnonzero((puzzle.cell_rims > 0) & ~board.filled).tolist()
    if not frame:
        return board
    if guide:
        return _copy_cells(guide, frame, board)
    cells = np.array([cell for cell in halo_cells(puzzle, frame, 1) if not board.filled[cell]])
    rows, columns = np.divmod(cells, puzzle.width)
    angles = np.arctan2(2 * rows + 1 - puzzle.height, 2 * columns + 1 - puzzle.width)
    round_the_board = cells[np.argsort(angles, kind="stable")].tolist()
    if not attempt.clock.repeatable:
        # A frame that is laid after the time limit is of no use, and a long one takes seconds.
        tuning = replace(tuning, hurried_cells=0)
    framed: list[Board] = []
    for _ in range(tuning.frame_tries):
        beam = Attempt(tuning.frame_width, attempt.rng, attempt.clock, tuning)
        fill_by_beam(board, round_the_board, beam)
        framed.append(_copy_cells(beam.board or board, frame, board))
        if framed[-1].breaks == board.breaks or attempt.clock.expired:
            break
    return min(framed, key=lambda other: other.breaks)


def _copy_cells(source: Board, cells: list[int], target: Board) -> Board:
    return target.with_placements(cells, [source.placements[cell] for cell in cells])


def _progress(board: Board) -> tuple[int, int]:
    """Of two boards the deeper is better, and of equally deep ones the one that scores more."""
    return board.placed, board.score
