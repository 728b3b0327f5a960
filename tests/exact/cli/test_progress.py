"""Progress reads without the manual, and no command stays silent."""

import subprocess
import sys

import pytest

import e2exact
from e2exact import Limits, Progress
from e2exact.board.runtime.activity import WAITING_FOR_INPUT, activity, current_activity
from e2exact.board.runtime.wording import YEAR, duration, duration_range
from e2exact.cli.heartbeat import Heartbeat
from e2exact.cli.progress import describe_progress
from support.solving import flawed_problem


class Rig:
    """A heartbeat on a clock that the test moves."""

    def __init__(self, capsys):
        self._capsys, self._ticks = capsys, 0
        self.heartbeat = Heartbeat(now=lambda: self._ticks / 5)

    def printed_in(self, seconds):
        for _ in range(round(5 * seconds)):
            self._ticks += 1
            self.heartbeat.beat()
        return self._capsys.readouterr().err


@pytest.fixture
def rig(capsys):
    return Rig(capsys)


def line(**fields):
    return "; ".join(describe_progress(Progress(**fields), elapsed=75))


def test_a_search_says_what_it_does_and_what_it_knows():
    known = {"lower_bound": 18, "breaks": 31, "score": 437, "seconds_left": (300, 9000)}
    assert line(stage="trying to rule out 18 breaks", fraction=0.32, **known) == (
        "[1:15] trying to rule out 18 breaks, 32% done; best score 437; 5 min to 2.5 h to go; "
        "the best filling has 18 to 31 breaks"
    )


def test_what_is_not_known_is_left_out():
    assert line(stage="working", lower_bound=0) == "[1:15] working"
    assert line(stage="working", lower_bound=1).endswith("any filling has at least 1 break")
    assert "100%" not in line(stage="working", fraction=0.999)


@pytest.mark.parametrize(
    ("seconds_left", "words"),
    [
        ((0.01, 0.2), "nearly done"),
        ((0.2, 30), "1 s to 30 s to go"),
        ((600, 1e30), "10 min or far more to go"),
        ((1e72, float("inf")), "too large to finish"),
    ],
)
def test_a_forecast_has_no_exponent(seconds_left, words):
    assert line(stage="working", seconds_left=seconds_left).endswith(words)


def test_long_times_are_written_out():
    assert duration(253_400 * YEAR) == "253,000 years"
    assert duration_range(1e70, 1e72) == "over a million years"


def test_the_stages_of_a_real_search_are_words():
    seen = []
    e2exact.solve_problem(flawed_problem(), method="sat", limits=Limits(on_progress=seen.append))
    assert "SAT solver looking for a better board" in {progress.stage for progress in seen}


def test_work_that_reports_nothing_is_never_silent_for_five_seconds(rig):
    assert rig.printed_in(3) == ""
    assert rig.printed_in(1.8) == "[0:04] working\n"
    for _ in range(20):
        assert rig.printed_in(4.8)


def test_an_activity_outranks_the_last_report_while_it_lasts(rig):
    with rig.heartbeat.following() as report:
        report(Progress(stage="searching", score=7, fraction=0.5))
        assert rig.printed_in(1.2) == "[0:01] searching, 50% done; best score 7\n"
        with activity("compiling"):
            assert rig.printed_in(4) == "[0:05] compiling; best score 7\n"
        assert "searching" in rig.printed_in(4)
    assert "working" in rig.printed_in(4)


def test_an_activity_ends_with_its_block_even_on_an_error():
    with activity("outer"):
        with pytest.raises(KeyError), activity("inner"):
            raise KeyError(current_activity())
        assert current_activity() == "outer"
    assert current_activity() is None


def test_a_files_name_stays_text(rig):
    with activity("writing \x1b[2J\nname"):
        assert rig.printed_in(4) == "[0:04] writing  [2J name\n"


def test_a_terminal_gets_one_line_that_fits_and_is_erased_for_an_answer(rig, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert rig.printed_in(0.8) == ""
    with rig.heartbeat.following() as report:
        report(Progress(stage="a long stage " * 4, score=437, lower_bound=18, breaks=31))
        drawn = rig.printed_in(1).split("\r")[-1]
    assert (drawn.endswith("best score 437"), len(drawn) < 80) == (True, True)
    with rig.heartbeat.out_of_the_way():
        erased = rig.printed_in(0)
    assert (erased.strip(), erased[-1], erased.count(" ") >= len(drawn)) == ("", "\r", True)


def test_nothing_is_drawn_over_what_the_user_types(rig, monkeypatch):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    with activity(WAITING_FOR_INPUT):
        assert rig.printed_in(10) == ""


def test_a_real_command_speaks_while_its_main_thread_is_blocked():
    command = [sys.executable, "-m", "e2exact", "info", "-"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        assert any(WAITING_FOR_INPUT in line for line in process.stderr)
        out, _ = process.communicate(e2exact.load_board("cas-437").url)
    assert (process.returncode, "the official set" in out) == (0, True)
