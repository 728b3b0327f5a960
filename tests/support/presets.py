"""The puzzles and the corpus that the tests of presets share."""

import random
from functools import cache

import numpy as np

from e2exact import (
    Limits,
    Preset,
)
from e2exact.builders.builder import Attempt
from e2exact.builders.job import starting_board
from e2exact.builders.mosaic.search_engine import cell_builder
from e2exact.builders.tuning import TUNING
from support.problems import random_board

PUZZLE = random_board(random.Random(1), 9, 9, 10, noise=0.5, clues=1).puzzle
START, OFFICIAL = starting_board(PUZZLE, "keep"), starting_board("official", "centre")
QUICK = Limits(node_limit=200_000, threads=1)


def beamed(preset, corpus=(), seed=0, start=START, width=64, variant=0):
    attempt = Attempt(width, np.random.default_rng(seed), variant=variant)
    cell_builder(start, "corner", 0, TUNING, preset, corpus).run(attempt)
    return attempt


@cache
def corpus():
    boards = [beamed(Preset(command="mosaic"), seed=seed, width=8).board for seed in range(6)]
    return sorted(boards, key=lambda board: board.breaks)
