import json
import random
import signal
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, strategies as st

from e2exact import (
    Board,
    Clue,
    InputError,
    Method,
    Problem,
    Puzzle,
    Result,
    SoundnessError,
    generate,
    load_board,
    show,
    solve_problem,
    verify,
)
from e2exact.board.board import EMPTY
from e2exact.board.clues import pin_clues
from e2exact.board.run import Run
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.files import atomic_writer
from e2exact.board.runtime.limits import Limits
from support import brute_force
from support.problems import problems, random_board
from support.shared import SAMPLES


@given(st.integers(0, 10**6), st.integers(1, 7), st.integers(1, 7))
def test_the_scorer_agrees_with_a_plain_loop(seed, width, height):
    rng = random.Random(seed)
    board = random_board(rng, width, height, 3, noise=0.3)
    holes = [cell for cell in range(width * height) if rng.random() < 0.2]
    board = board.with_placements(holes, [EMPTY] * len(holes))
    looks = {
        c: brute_force.colours(board.puzzle, p) for c, p in enumerate(board.placements) if p >= 0
    }
    seams = [(c, 1, c + 1, 3) for c in looks if (c + 1) % width and c + 1 in looks]
    seams += [(c, 2, c + width, 0) for c in looks if c + width in looks]
    broken = [(a, b) for a, near, b, far in seams if looks[a][near] != looks[b][far]]
    assert (board.score, board.breaks) == (len(seams) - len(broken), len(broken))
    assert board.breaks_touching([0, 1][:width]) == sum(a < min(2, width) for a, _ in broken)


def test_an_illegal_board_names_the_cell():
    board = generate(4, 4, seed=1)
    with pytest.raises(InputError, match="used twice, at row 1, column 1 and at row 1, column 2"):
        board.with_placements([6], [board.placements[5]])
    with pytest.raises(InputError, match=r"rim faces inward .* row 0, column 1"):
        board.with_placements([1], [board.placements[1] ^ 2])


def test_the_size_limit_and_the_end_of_the_letters():
    with pytest.raises(InputError, match="size limit"):
        Puzzle(129, 1, [])
    assert Board(Puzzle(2, 1, [(0, 25, 0, 0)] * 2), (0, 6)).board_edges == "azaaaaaz"
    assert Board(Puzzle(2, 1, [(0, 26, 0, 0)] * 2), (0, 6)).board_edges is None


def test_which_clues_are_pinned():
    board = load_board("cas-437")
    bare = Board(replace(board.puzzle, clues=()), board.placements)
    counts = [len(pin_clues(bare, mode).puzzle.clues) for mode in ("keep", "none", "centre", "all")]
    assert counts == [5, 0, 1, 5]
    assert pin_clues(load_board("official")).placed == 1
    turned = bare.with_placements([135], [board.placements[135] + 1])
    assert len(pin_clues(turned).puzzle.clues) == 4
    with pytest.raises(InputError, match=r"row 8, column 7 .* --clues none"):
        pin_clues(turned, "centre")


def test_clashing_clues_are_refused():
    puzzle = generate(4, 4).puzzle
    inner = [piece for piece, colours in enumerate(puzzle.pieces) if 0 not in colours]
    for second in (Clue(5, inner[1], 0), Clue(6, inner[0], 0)):
        with pytest.raises(InputError, match="clash"):
            replace(puzzle, clues=(Clue(5, inner[0], 0), second))


def flawed_run(**options):
    board = generate(4, 4, seed=1, damage=2)
    problem = Problem.refill(board, range(16), options.pop("max_breaks", None))
    return Run(problem, Method("test"), Clock(), **options)


def test_a_run_takes_no_methods_word():
    run = flawed_run()
    with pytest.raises(SoundnessError, match="claimed"):
        run.prove(run.upper_bound + 1)
    with pytest.raises(SoundnessError, match="illegal"):
        run.offer([run.problem.standing[0]] * 16)
    run.prove(1)
    with pytest.raises(SoundnessError, match="claimed"):
        run.offer(generate(4, 4, seed=1).placements)


def test_a_run_without_a_board_is_not_improved():
    run = flawed_run(max_breaks=0, stop_when_improved=True)
    assert (run.settled, run.result().status) == (False, "unknown")


def test_a_part_of_a_clock_ends_with_the_whole():
    whole = Clock(Limits(time_limit=100))
    part = whole.part(1000)
    assert 0 < part.remaining <= 100
    with part.interruptible():
        raise KeyboardInterrupt
    assert (whole.expired, part.expired, whole.interrupted) == (True, True, True)


@given(problems(max_cells=4))
def test_a_result_survives_json(problem):
    result = solve_problem(problem)
    assert Result.from_json(json.loads(json.dumps(result.to_json()))) == result


def test_the_stored_result_of_version_1_opens_whole():
    document = json.loads((SAMPLES / "result-v1.json").read_text())
    assert Result.from_json(document).to_json().items() >= document.items()
    assert verify(document).valid
    with pytest.raises(InputError, match="upgrade"):
        Result.from_json({**document, "format_version": 3})


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "kept"
    path.write_text("old")

    def write(failure):
        with atomic_writer(path) as stream:
            stream.write(b"new")
            raise failure

    with pytest.raises(InputError, match="No space"):
        write(OSError(28, "No space left on device"))
    with pytest.raises(KeyboardInterrupt):
        write(KeyboardInterrupt())
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept", "old")]


def test_an_interrupt_counts_when_wrapped_or_swallowed():
    wrapped, swallowed = Clock(), Clock()
    with wrapped.interruptible():
        raise SystemError from KeyboardInterrupt()
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with swallowed.interruptible(), suppress(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert (wrapped.interrupted, swallowed.interrupted) == (True, True)
    with pytest.raises(SystemError), Clock().interruptible():
        raise SystemError


def test_a_result_serves_as_a_board():
    result = solve_problem(Problem.refill(generate(4, 4, seed=1, damage=1), range(16)))
    assert load_board(result) == result.board
    assert show(result).changed
