"""What a hunt shows: its kept boards, its forecast, its page and its log."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

from e2exact import Board, Progress, hunt, load_boards
from e2exact.builders.ledger import Ledger
from e2exact.cli.heartbeat import Heartbeat
from e2exact.hunting import page, variety
from e2exact.hunting.forecast import forecast
from e2exact.hunting.job import TUNING
from e2exact.hunting.record import FinishedBeam, Record, RunningBeam
from e2exact.hunting.standing import Standing
from support.problems import random_board

BOARD = random_board(random.Random(1), 9, 9, 8, noise=0.5)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hunt")
    hunt(replace(BOARD.puzzle, name="<script>$x^$"), folder, node_limit=3_000_000)
    return folder


def test_the_kept_boards_are_good_and_far_apart(folder):
    boards = list(load_boards(folder / "boards.jsonl"))
    scores = [board.score for board in boards]
    assert scores == sorted(scores, reverse=True)
    assert scores[0] - scores[-1] <= 3 < len(boards)
    for one, other in itertools.combinations(boards, 2):
        assert np.not_equal(one.placements, other.placements).sum() >= 81 / 3


def test_a_better_board_replaces_its_like_and_the_number_is_bounded(folder, monkeypatch):
    best, *others = load_boards(folder / "boards.jsonl")
    inner = [10, 70]
    worse = best.with_placements(inner, [best.placements[cell] for cell in reversed(inner)])
    monkeypatch.setattr(variety, "MOST_BOARDS", 2)
    kept = variety.Variety(Board.empty(best.puzzle), replace(TUNING, good_margin=20))
    assert [kept.offer(board) for board in (worse, best, worse, best)] == [True, True, False, False]
    for board in reversed(others):
        kept.offer(board)
    assert [board.score for board in kept.boards] == [best.score, others[0].score]


def test_a_forecast_waits_for_the_end_of_a_long_beam():
    beams = [FinishedBeam(10**power, 455 + power, 2 * 10**power) for power in range(3, 8)]
    quarter_done = RunningBeam(width=10**9, fraction=0.25, nodes=10**11)
    assert forecast(beams, 462, 10**11, 600).seconds < 1
    assert forecast(beams, 462, 10**11, 600, quarter_done).seconds == pytest.approx(1800)


def test_the_page_has_the_board_and_the_plot_and_keeps_a_name_as_text(folder):
    text = (folder / "index.html").read_text()
    assert text.count("<svg") == 2
    assert "best so far" in text
    assert "&lt;script&gt;" in text
    assert "<script" not in text


def test_during_the_trials_the_summary_says_so_and_the_plot_does_not_run_backwards():
    standing, figure = Standing(Ledger(1), Record(gains=[(10**6, 450), (10**7, 455)])), Figure()
    assert "trials" in standing.summary
    page._plot(standing, figure)
    assert list(figure.axes[0].lines[0].get_xdata()) == [10**6, 10**7, 10**7]


def test_a_forecast_extends_the_trend_and_says_what_it_is():
    beams = [FinishedBeam(10**power, 450 + power, 10**power) for power in range(1, 8)]
    ahead = forecast(beams, 457, 10**7, 100)
    assert (ahead.score, ahead.cost_of_a_point) == (458, pytest.approx(10))
    assert ahead.seconds == pytest.approx(100 * 10**0.5)
    assert str(ahead).startswith("Forecast, not a promise")
    assert "over a year" in str(forecast(beams, 470, 10**7, 100))
    flat = [replace(beam, score=450) for beam in beams]
    assert [forecast(few, 450, 10**7, 100) for few in (flat, beams[:3], [])] == [None] * 3


def test_the_log_of_a_week_is_short_and_has_each_new_score(capsys):
    now = 0
    heartbeat = Heartbeat(lambda: now)
    with heartbeat.following() as show, heartbeat.thinning_out():
        for now in range(0, 7 * 86400, 60):
            show(Progress(stage="hunting", score=465 if now == 300_000 or now == 300_060 else 464))
            heartbeat.beat()
    lines = capsys.readouterr().err.splitlines()
    assert 168 < len(lines) < 250
    assert any("465" in line for line in lines)
