"""One restart of the backtracker."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from e2exact.board.board import Board
from e2exact.builders.backtrack import scan
from e2exact.builders.backtrack.scan_tables import scan_tables
from e2exact.builders.backtrack.schedule import Schedule
from e2exact.builders.builder import Attempt


def restart(start: Board, schedule: Schedule, attempt: Attempt) -> None:
    """Try several shuffles briefly, then give the deepest the rest of the attempt's size in nodes.

    Depth-first search never gets back to its first cells, and under a quota or near a clue those
    can doom all that follows.
    """
    cells = [cell for cell in schedule.order(start.puzzle) if not start.filled[cell]]
    clock, tuning = attempt.clock, attempt.tuning
    node_cap = min(attempt.size, clock.nodes_left)

    def descend(tables: scan.Scan, nodes: int) -> tuple[int, int]:
        best = np.zeros(len(cells), np.uint64)
        depth, used = scan.search(tables, nodes, clock.flag, best)
        clock.spend(used)
        attempt.exhausted = used < nodes and not clock.expired
        board = start.with_placements(cells[:depth], scan.placements_of(best[:depth]))
        attempt.board = max(board, attempt.board or start, key=_progress)
        return _progress(board)

    def openings() -> Iterator[scan.Scan]:
        for _ in range(tuning.openings):
            yield scan_tables(start, schedule, attempt.rng)
            if attempt.exhausted or clock.expired:
                return

    probe_nodes = int(tuning.opening_share * node_cap / tuning.openings)
    # An easy puzzle is solved at once without breaks, but drowns among them.
    descend(scan_tables(start, replace(schedule, breaks=()), attempt.rng), probe_nodes)
    if attempt.board and attempt.board.filled.all():
        return
    deepest = max(openings(), key=lambda tables: descend(tables, probe_nodes))
    if not (attempt.exhausted or clock.expired):
        descend(deepest, node_cap - clock.nodes)


def _progress(board: Board) -> tuple[int, int]:
    return board.placed, board.score
