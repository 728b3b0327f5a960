"""One restart of the backtracker."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from e2exact.board.board import Board
from e2exact.board.defects import halo_cells
from e2exact.builders.backtrack import scan
from e2exact.builders.backtrack.scan_tables import scan_order, scan_tables
from e2exact.builders.beams import fill_by_beam
from e2exact.builders.builder import Attempt
from e2exact.builders.presets.preset import Preset
from e2exact.builders.presets.tails import solve_tails

# The pinned cells, and the tables for the others.
Opening = tuple[Board, scan.Scan]


def restart(start: Board, preset: Preset, guide: Board | None, attempt: Attempt) -> None:
    """Try several shuffles briefly, then give the deepest the rest of the attempt's size in nodes.

    Depth-first search never gets back to its first cells, and under a quota or near a clue those
    can doom all that follows.
    """
    order, clock, tuning = scan_order(start.puzzle, preset), attempt.clock, attempt.tuning
    node_cap = min(attempt.size, clock.nodes_left)
    probe_nodes = int(tuning.opening_share * node_cap / tuning.openings)
    flawless = replace(preset, schedule=replace(preset.schedule, breaks=()))
    # With these parts, each restart searches another tree.
    one_tree = not (preset.ladder or preset.group or (preset.frame and not guide))

    def descend(opening: Opening, nodes: int) -> Board:
        pinned, tables = opening
        cells = [cell for cell in order if not pinned.filled[cell]]
        best = np.zeros(len(cells), np.uint64)
        depth, used = scan.search(tables, nodes, clock.flag, best) if cells else (0, 0)
        clock.spend(used)
        attempt.exhausted = one_tree and used < nodes and not clock.expired
        board = pinned.with_placements(cells[:depth], scan.placements_of(best[:depth]))
        attempt.board = max(board, attempt.board or start, key=_progress)
        return board

    def probes(pinned: Board, rules: Preset, count: int) -> Iterator[tuple[Board, Opening]]:
        for _ in range(count):
            framed = _framed(pinned, guide, attempt) if preset.frame else pinned
            opening = framed, scan_tables(framed, rules, attempt.rng, guide)
            yield descend(opening, probe_nodes), opening
            if attempt.exhausted or clock.expired:
                return

    def deepest(pinned: Board, rules: Preset, count: int) -> tuple[Board, Opening]:
        return max(probes(pinned, rules, count), key=lambda probe: _progress(probe[0]))

    # An easy puzzle is solved at once without breaks, but drowns among them.
    pinned, (board, _) = start, deepest(start, flawless, 1)
    if board.filled.all():
        return
    reached = -tuning.least_rung
    while preset.ladder and not clock.expired:
        board, (pinned, _) = deepest(pinned, flawless, tuning.openings)
        if board.placed < reached + tuning.least_rung:
            break
        prefix = [c for c in order if board.filled[c] and not pinned.filled[c]][: -preset.ladder]
        pinned = pinned.with_placements(prefix, [board.placements[cell] for cell in prefix])
        reached = board.placed
        attempt.counters["rungs"] += 1
    board, opening = deepest(pinned, preset, tuning.openings)
    if board.placed < preset.least_depth and node_cap > 2 * tuning.patience:
        board = descend(opening, tuning.patience)
        if board.placed < preset.least_depth:
            attempt.counters["abandoned"] += 1
            return
    if not (attempt.exhausted or clock.expired):
        descend(opening, max(0, node_cap - clock.nodes))
    free = [cell for cell in order if not opening[0].filled[cell]]
    solve_tails(free, preset.tails, attempt)


def _framed(board: Board, guide: Board | None, attempt: Attempt) -> Board:
    """With the guide's frame, or else with the best of a few that narrow beams lay.

    A beam goes once round the board and fills the ring inside the frame too, since most frames
    leave no piece for some cell there, above all beside a clue.
    """
    puzzle, tuning = board.puzzle, attempt.tuning
    frame = np.flatnonzero((puzzle.cell_rims > 0) & ~board.filled).tolist()
    if guide or not frame:
        return board.with_placements(frame, [guide.placements[c] for c in frame] if guide else [])
    cells = np.array([cell for cell in halo_cells(puzzle, frame, 1) if not board.filled[cell]])
    rows, columns = np.divmod(cells, puzzle.width)
    angles = np.arctan2(2 * rows + 1 - puzzle.height, 2 * columns + 1 - puzzle.width)
    framed: list[Board] = []
    for _ in range(tuning.frame_tries):
        beam = Attempt(tuning.frame_width, attempt.rng, attempt.clock)
        fill_by_beam(board, cells[np.argsort(angles, kind="stable")].tolist(), beam)
        laid = (beam.board or board).placements
        framed.append(board.with_placements(frame, [laid[cell] for cell in frame]))
        if framed[-1].breaks == board.breaks or attempt.clock.expired:
            break
    return min(framed, key=lambda other: other.breaks)


def _progress(board: Board) -> tuple[int, int]:
    return board.placed, board.score
