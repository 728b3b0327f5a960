"""The published strategies as presets. docs/presets.md credits them, and says what differs here."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from e2exact.board.board import Board
from e2exact.board.puzzle import Puzzle
from e2exact.board.runtime.arguments import refusal
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.builders.backtrack.default_schedules import default_schedule, eased_for_clues
from e2exact.builders.backtrack.schedule import Schedule
from e2exact.builders.orders import SYMMETRIES, Scan, cells_in_order
from e2exact.builders.presets.preset import Preset
from e2exact.instances.parsing.content import read_json

NAMES = {
    "mosaic": ("prior", "keyring", "lodestone", "gauntlet", "staged"),
    "backtrack": ("blackwood", "verhaard", "pejic", "cloister", "midden", "ladder", "replay"),
    "improve": ("alns", "palimpsest"),
}
_COMMAND_OF = {name: command for command, names in NAMES.items() for name in names}

_NINE_SCANS = (
    ("rows", 0),
    ("rows", 3),
    ("rows", 4),
    ("rows", 7),
    ("zigzag", 0),
    ("zigzag", 3),
    ("rings", 0),
    ("spiral", 0),
    ("diagonal", 0),
)
_WORST_BAND = "band", "beam", 192
_OPERATORS = (
    ("chessboard", "hungarian", 128),
    ("broken", "hungarian", 60),
    ("random", "greedy", 12),
    ("near", "exact", 24),
    _WORST_BAND,
)
# These parts are the same on every puzzle. The functions below add those that are not.
_PARTS: dict[str, Document] = {
    "prior": {"cell_weight": 0.1},
    "keyring": {"cell_weight": 0.1, "pair_weight": 0.1, "patch_weight": 0.02},
    "lodestone": {"scarcity_weight": 0.2},
    "gauntlet": {"scans": _NINE_SCANS},
    "staged": {"scans": (("rows", 0),), "tails": ((20, 0),)},
    "blackwood": {},
    "verhaard": {},
    "pejic": {"scans": (("pejic", 7),), "cell_breaks": 2, "tails": ((12, 0), (20, 0))},
    "cloister": {"frame": True, "cell_breaks": 2, "tails": ((14, 0),)},
    "midden": {"frame": True, "cell_breaks": 2},
    "ladder": {"tails": ((14, 0),)},
    "replay": {"frame": True, "guided": True, "cell_breaks": 2, "tails": ((14, 0),)},
    "alns": {"operators": _OPERATORS, "temperature": 0.2},
    "palimpsest": {"operators": (("near", "exact", 24), _WORST_BAND), "traps": 50},
}

# These figures are for the official set. They were fitted to runs of under a minute, which need
# more breaks than a record does. Verhaard's first twelve breaks are his own.
_CLOSING_BREAKS = (238, 240, 242, 244, 246, 248, 250, 252, 253, 254, 255, 255)
_VERHAARD_BREAKS = (193, 202, 209, 214, 218, 222, 226, 229, 232, 235, *_CLOSING_BREAKS)
_VERHAARD_QUOTAS = ((18, 0), (50, 22), (90, 38), (125, 44), (160, 45))
# The first rows cannot meet both a quota and the clues there, so this one starts later.
_VERHAARD_QUOTAS_WITH_CLUES = ((35, 0), (90, 38), (125, 44), (160, 45))
_PEJIC_BREAKS = (187, 195, 200, 206, 211, 216, 221, 224, 228, 231, 234, 236, *_CLOSING_BREAKS, 255)
_PEJIC_QUOTAS = ((16, 0), (26, 27), (56, 68), (76, 86), (102, 102), (160, 115))
_PEJIC_TAILS = ((12, 0), (20, 458), (26, 459), (32, 460))
_LEAST_DEPTH = 205
_FRAME_BREAKS_FROM = 236

# Of the official set's 196 inner pieces, this leaves 45 to be spent early.
_GROUP_SHARE = 0.77
# Inside a fixed frame, breaks are allowed in this last part of the board, and four more at its end.
_BREAKING_SHARE = 0.325
_LAST_CELL_BREAKS = 4
_MOST_CELL_BREAKS = 3


def find_preset(
    wanted: FilePath | Preset, command: str | None, puzzle: Puzzle, corpus: Sequence[Board]
) -> Preset:
    """Return the preset of this name or file, and refuse it if it is for another `command`.

    A name comes before a file of that name.
    """
    if isinstance(wanted, Preset):
        preset = wanted
    elif not isinstance(wanted, str | os.PathLike):
        raise refusal("preset", wanted, "give a name, a file or a Preset")
    elif isinstance(wanted, str) and wanted in _COMMAND_OF:
        preset = _published(wanted, puzzle, corpus)
    elif os.path.lexists(wanted):
        preset = Preset.from_json(read_json(wanted))
    else:
        names = NAMES[command] if command else _COMMAND_OF
        raise InputError(
            f"unknown preset {str(wanted)!r:.80}", f"use {', '.join(names)}, or a file"
        )
    if command:
        preset.check_command(command)
    preset.check(puzzle)
    return preset


def _published(name: str, puzzle: Puzzle, corpus: Sequence[Board]) -> Preset:
    preset = Preset(command=_COMMAND_OF[name], name=name, **_PARTS[name])
    if name == "gauntlet" and corpus:
        return replace(preset, **_PARTS["prior"])
    if name == "replay" and corpus:
        return _fitted_to_reach(preset, Board(puzzle, corpus[0].placements))
    if preset.command != "backtrack":
        return preset
    schedule = default_schedule(puzzle)
    if preset.frame:
        schedule = _inside_a_frame(schedule, puzzle)
    preset = replace(preset, schedule=schedule)
    return _FITTERS[name](preset, puzzle) if name in _FITTERS else preset


def _fit_verhaard(preset: Preset, puzzle: Puzzle) -> Preset:
    inner_cells = np.count_nonzero(puzzle.cell_rims == 0)
    preset = replace(preset, group=round(_GROUP_SHARE * inner_cells))
    if not puzzle.official:
        return preset
    quotas = _VERHAARD_QUOTAS_WITH_CLUES if len(puzzle.clues) > 1 else _VERHAARD_QUOTAS
    return replace(
        preset,
        schedule=eased_for_clues(Schedule(quotas=quotas, breaks=_VERHAARD_BREAKS), puzzle),
        least_depth=_LEAST_DEPTH,
        frame_breaks_from=_FRAME_BREAKS_FROM,
    )


def _fit_pejic(preset: Preset, puzzle: Puzzle) -> Preset:
    if not puzzle.official:
        return preset
    return replace(
        preset,
        schedule=replace(preset.schedule, quotas=_PEJIC_QUOTAS, breaks=_PEJIC_BREAKS),
        tails=_PEJIC_TAILS,
        least_depth=_LEAST_DEPTH,
        frame_breaks_from=_FRAME_BREAKS_FROM,
    )


def _fit_ladder(preset: Preset, puzzle: Puzzle) -> Preset:
    """Each rung leaves the last three sevenths of a board's cells unpinned."""
    return replace(preset, ladder=1 + 3 * puzzle.size // 7)


def _fit_midden(preset: Preset, puzzle: Puzzle) -> Preset:
    """The mask is every third diagonal, and the last sixth of the scan, or no scan would end."""
    rows, columns = np.divmod(np.arange(puzzle.size), puzzle.width)
    diagonals = np.flatnonzero((rows + columns) % 3 == 0).tolist()
    last_cells = preset.schedule.order(puzzle)[5 * puzzle.size // 6 :]
    return replace(preset, mask=tuple(sorted({*diagonals, *last_cells})))


_FITTERS: dict[str, Callable[[Preset, Puzzle], Preset]] = {
    "verhaard": _fit_verhaard,
    "pejic": _fit_pejic,
    "ladder": _fit_ladder,
    "midden": _fit_midden,
}


def _inside_a_frame(schedule: Schedule, puzzle: Puzzle) -> Schedule:
    """A fixed frame meets no quota, and needs half as many breaks again, mostly at the end."""
    inner_depths = np.flatnonzero(puzzle.cell_rims[schedule.order(puzzle)] == 0)
    last = int(inner_depths.max(initial=0))
    count = 3 * len(schedule.breaks) // 2
    # The square makes the breaks come ever closer together.
    cells_to_go = _BREAKING_SHARE * puzzle.size * (1 - np.arange(count) / count) ** 2
    depths = np.clip(last + 1 - cells_to_go, 0, last).astype(int).tolist()
    return replace(schedule, quotas=(), breaks=tuple(depths + [last] * _LAST_CELL_BREAKS))


def _fitted_to_reach(preset: Preset, board: Board) -> Preset:
    """Choose the scan that meets the board's breaks latest, and allow just those breaks.

    Fewer breaks in one cell come first, since each more makes the search much wider.
    """
    choices = []
    for symmetry in range(SYMMETRIES):
        scan = Scan("corner", symmetry)
        depths = _depths_of_breaks(board, scan)
        most_in_one_cell = max(Counter(depths).values(), default=0)
        cell_breaks = min(max(most_in_one_cell, preset.cell_breaks), _MOST_CELL_BREAKS)
        schedule = Schedule(breaks=depths)
        choices.append(replace(preset, scans=(scan,), cell_breaks=cell_breaks, schedule=schedule))
    return min(choices, key=lambda choice: (choice.cell_breaks, -sum(choice.schedule.breaks)))


def _depths_of_breaks(board: Board, scan: Scan) -> tuple[int, ...]:
    """A scan meets a break in the later of its two cells. The frame and the clues come first."""
    puzzle = board.puzzle
    depth_of = np.argsort(cells_in_order(puzzle, scan))
    depth_of[puzzle.cell_rims > 0] = -1
    depth_of[[clue.cell for clue in puzzle.clues]] = -1
    cells, sides = np.nonzero(board.broken)
    is_later = depth_of[cells] > depth_of[puzzle.neighbours[cells, sides]]
    return tuple(sorted(depth_of[cells[is_later]].tolist()))
