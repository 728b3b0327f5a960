"""The published strategies as presets. docs/presets.md credits them, and says what differs here."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from e2exact.board.board import Board
from e2exact.board.puzzle import Puzzle
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.builders.backtrack.default_schedules import default_schedule, eased_for_clues
from e2exact.builders.backtrack.scan_tables import scan_order
from e2exact.builders.backtrack.schedule import Schedule, read_settings
from e2exact.builders.orders import SYMMETRIES
from e2exact.builders.presets.preset import SEE_EXAMPLE, Preset

NAMES = {
    "mosaic": ("prior", "keyring", "lodestone", "gauntlet", "staged"),
    "backtrack": ("blackwood", "verhaard", "pejic", "cloister", "midden", "ladder", "replay"),
    "improve": ("alns", "palimpsest"),
}

# Rows, columns and the zigzag, each both ways; the spiral in and out; the diagonal.
_NINE_SCANS = (
    *(("rows", symmetry) for symmetry in (0, 3, 4, 7)),
    *(("zigzag", symmetry) for symmetry in (0, 3)),
    *((order, 0) for order in ("rings", "spiral", "diagonal")),
)
_WORST_BAND = "band", "beam", 192
_OPERATORS = (
    ("chessboard", "hungarian", 128),
    ("broken", "hungarian", 60),
    ("random", "greedy", 12),
    ("near", "exact", 24),
    _WORST_BAND,
)
_PARTS: dict[str, Document] = {
    "prior": {"cell_weight": 0.1},
    "keyring": {"cell_weight": 0.1, "pair_weight": 0.1, "patch_weight": 0.02},
    "lodestone": {"scarcity_weight": 0.2},
    "gauntlet": {"scans": _NINE_SCANS},
    "staged": {"scans": (("rows", 0),), "tails": ((20, 0),)},
    "pejic": {"scans": (("pejic", 7),), "cell_breaks": 2, "tails": ((12, 0), (20, 0))},
    "cloister": {"frame": True, "cell_breaks": 2, "tails": ((14, 0),)},
    "midden": {"frame": True, "cell_breaks": 2},
    "ladder": {"tails": ((14, 0),)},
    "replay": {"frame": True, "guided": True, "cell_breaks": 2, "tails": ((14, 0),)},
    "alns": {"operators": _OPERATORS, "temperature": 0.2},
    "palimpsest": {"operators": (("near", "exact", 24), _WORST_BAND), "traps": 50},
}

# For the official set. These were fitted to runs of under a minute, which need more breaks than a
# record does. Verhaard's first twelve are his own.
_CLOSING = (*range(238, 252, 2), 252, 253, 254, 255, 255)
_VERHAARD = Schedule(
    quotas=((18, 0), (50, 22), (90, 38), (125, 44), (160, 45)),
    breaks=(193, 202, 209, 214, 218, 222, 226, 229, 232, 235, *_CLOSING),
)
_PEJIC_BREAKS = (187, 195, 200, 206, 211, 216, 221, 224, 228, 231, 234, 236, *_CLOSING, 255)
_PEJIC_QUOTAS = ((16, 0), (26, 27), (56, 68), (76, 86), (102, 102), (160, 115))
_PEJIC_TAILS = ((12, 0), (20, 458), (26, 459), (32, 460))


def find_preset(
    wanted: FilePath | Preset, command: str | None, puzzle: Puzzle, corpus: Sequence[Board]
) -> Preset:
    """A name comes before a file of that name. Refuses the preset of another `command`."""
    owner = next((owner for owner, names in NAMES.items() if wanted in names), None)
    if isinstance(wanted, Preset):
        preset = wanted
    elif owner:
        preset = Preset(command=owner, name=str(wanted), **_PARTS.get(str(wanted), {}))
        if wanted == "gauntlet" and corpus:
            preset = replace(preset, **_PARTS["prior"])
        if owner == "backtrack":
            preset = _fitted(preset, puzzle, corpus)
    elif os.path.lexists(wanted):
        preset = Preset.from_json(read_settings(wanted, "preset", SEE_EXAMPLE))
    else:
        names = [name for owner in NAMES if command in (owner, None) for name in NAMES[owner]]
        raise InputError(
            f"unknown preset {str(wanted)!r:.80}", f"use {', '.join(names)}, or a file"
        )
    preset.check_command(command or preset.command)
    preset.check(puzzle)
    return preset


def _fitted(preset: Preset, puzzle: Puzzle, corpus: Sequence[Board]) -> Preset:
    """With the parts that depend on the puzzle."""
    if preset.guided and corpus:
        return _reaching(preset, Board(puzzle, corpus[0].placements))
    schedule, size, name = default_schedule(puzzle), puzzle.size, preset.name
    if preset.frame:
        schedule = _inside_a_frame(schedule, puzzle)
    if name == "verhaard":
        # The official set's 196 inner pieces leave 45 to be spent early.
        preset = replace(preset, group=round(0.77 * np.count_nonzero(puzzle.cell_rims == 0)))
    if name == "verhaard" and puzzle.official:
        # The first rows cannot meet both a quota and the clues there.
        quotas = ((35, 0), *_VERHAARD.quotas[2:]) if len(puzzle.clues) > 1 else _VERHAARD.quotas
        schedule = eased_for_clues(replace(_VERHAARD, quotas=quotas), puzzle)
    if name == "pejic" and puzzle.official:
        schedule = replace(schedule, quotas=_PEJIC_QUOTAS, breaks=_PEJIC_BREAKS)
        preset = replace(preset, tails=_PEJIC_TAILS)
    if name in ("verhaard", "pejic") and puzzle.official:
        preset = replace(preset, least_depth=205, frame_breaks_from=236)
    if name == "ladder":
        preset = replace(preset, ladder=1 + 3 * size // 7)
    if name == "midden":
        # A sparse lattice, and the last cells, without which no scan ends.
        lattice = {cell for cell in range(size) if sum(divmod(cell, puzzle.width)) % 3 == 0}
        last = schedule.order(puzzle)[-size // 6 :]
        preset = replace(preset, mask=tuple(sorted(lattice.union(last))))
    return replace(preset, schedule=schedule)


def _inside_a_frame(schedule: Schedule, puzzle: Puzzle) -> Schedule:
    """A fixed frame meets no quota, and needs half as many breaks again, mostly at the end."""
    inner = np.flatnonzero(puzzle.cell_rims[schedule.order(puzzle)] == 0)
    last, count = int(inner.max(initial=0)), 3 * len(schedule.breaks) // 2
    depths = last + 1 - 0.325 * puzzle.size * (1 - np.arange(count) / count) ** 2
    breaks = np.clip([*depths, *[last] * 4], 0, last).astype(int)
    return replace(schedule, quotas=(), breaks=tuple(breaks.tolist()))


def _reaching(preset: Preset, board: Board) -> Preset:
    """With the scan that meets the board's breaks latest, and a schedule that allows just those."""
    puzzle, choices = board.puzzle, []
    pinned = puzzle.cell_rims > 0
    pinned[[clue.cell for clue in puzzle.clues]] = True
    cells, sides = np.nonzero(board.broken)
    for symmetry in range(SYMMETRIES):
        scanning = replace(preset, scans=(("corner", symmetry),))
        depths = np.where(pinned, -1, np.argsort(scan_order(puzzle, scanning)))
        later = depths[cells] > depths[puzzle.neighbours[cells, sides]]
        breaks = np.sort(depths[cells[later]])
        most = int(np.bincount(breaks, minlength=1).max().clip(preset.cell_breaks, 3))
        choices.append(
            replace(scanning, cell_breaks=most, schedule=Schedule(breaks=breaks.tolist()))
        )
    return min(choices, key=lambda choice: (choice.cell_breaks, -sum(choice.schedule.breaks)))
