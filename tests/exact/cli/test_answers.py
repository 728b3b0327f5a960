"""An answer opens with its verdict and whole scope, and an open one says what to try next."""

import sys
from dataclasses import replace

import pytest

import e2exact
from e2exact import generate, load_board
from e2exact.board.clues import OFFICIAL_CLUES, describe_clues, pin_clues
from e2exact.cli.terminal import shows_hyperlinks

CAS = load_board("cas-437")
DAMAGED = generate(6, 5, seed=1, damage=2).url
TOO_HARD = "band", "cas-437", "--rows", "5-10", "--node-limit", 1000
TERMINAL_VARIABLES = "TERM", "TERM_PROGRAM", "TMUX", "VTE_VERSION", "WT_SESSION", "FORCE_HYPERLINK"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def terminal(monkeypatch):
    """Make standard output a terminal of 80 columns, with these variables and no others."""

    def become(**variables):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        for name in TERMINAL_VARIABLES:
            monkeypatch.delenv(name, raising=False)
        for name, value in {"COLUMNS": "80", **variables}.items():
            monkeypatch.setenv(name, value)

    return become


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        (
            "band cas-437 --bottom 2",
            "Proved optimal: no refill of the bottom 2 rows of cas-437 beats its score of 437/480, "
            "with all five clues pinned.",
        ),
        (
            "band cas-437 --bottom 2 --perfect --clues centre --forbid 15,0=4",
            "Proved impossible: no filling of the bottom 2 rows of cas-437 is perfect, "
            "with the centre clue pinned, ban 15,0=4.",
        ),
        (
            "rigidity cas-437 --radius 1 --component 0 --keep-frame --metric chebyshev",
            "Proved rigid: no refill of the cells within 1 king's move of component 0 of the "
            "breaks beats the score of 437/480, with all five clues pinned and the frame kept.",
        ),
    ],
)
def test_the_first_line_holds_the_whole_claim(cli, command, verdict):
    assert cli(*command.split()).out.splitlines()[0] == verdict


def test_only_the_five_official_clues_are_called_all_five():
    moved = replace(CAS.puzzle, clues=(*OFFICIAL_CLUES[:4], (0, *divmod(CAS.placements[0], 4))))
    assert describe_clues(pin_clues(CAS)) == "all five clues pinned"
    assert describe_clues(replace(CAS, puzzle=moved)).startswith("5 clues pinned at (0, 0)")
    assert describe_clues(generate(4, 4, clues=5)).startswith("5 clues pinned at")


def test_a_saved_scope_keeps_the_words_that_earlier_releases_saved():
    assert e2exact.rigidity(CAS, 0, component=0).to_json()["scope"]["text"] == (
        "radius 0, Manhattan, component 0 alone, frame free, "
        "5 clues pinned at (2, 2), (2, 13), (8, 7), (13, 2), (13, 13)"
    )


def test_verify_encode_and_decode_open_with_their_verdicts(cli, tmp_path):
    assert "Next" not in cli("band", "cas-437", "--bottom", 1, "-o", "r.json").out
    assert cli("verify", "r.json").out.startswith("Valid: ")
    scope = "perfect filling of the bottom 1 row (16 free cells), with all five clues pinned."
    wrote, asks, advice = cli("encode", "cas-437", "--bottom", 1, "-o", "a b.cnf").out.splitlines()
    assert (wrote.startswith("Wrote a b.cnf: "), asks) == (True, f"It asks for a {scope}")
    assert advice.endswith("e2exact decode 'a b.cnf' OUTPUT")
    (tmp_path / "out").write_text("s UNSATISFIABLE\n")
    assert cli("decode", "a b.cnf", "out").out == (
        f"Unsatisfiable, by the solver's word, which is not checked: there is no {scope}\n"
    )


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        (TOO_HARD, "raise --node-limit, and add --checkpoint FILE"),
        ((*TOO_HARD, "--checkpoint", "run.ck"), "again with --checkpoint run.ck"),
        (("rigidity", "cas-437", "--time-limit", 0), "--per-component"),
        (("count", "official", "--node-limit", 1000), "--block"),
        (("moves", "cas-437", "--time-limit", 0), "raise --time-limit"),
    ],
)
def test_an_open_answer_says_what_to_try_next(cli, command, advice):
    outcome = cli(*command)
    assert not outcome.out.startswith("Proved")
    assert (outcome.code, advice in outcome.out.partition("\nNext")[2]) == (3, True)


def test_a_listing_is_not_advised_to_use_a_checkpoint(cli):
    out = cli("count", "official", "--block", "0,0,3,3", "--list", "--time-limit", 0).out
    assert ("raise --time-limit" in out, "--checkpoint" in out) == (True, False)


def test_a_batch_gives_its_advice_once_and_json_none(cli):
    assert cli(*TOO_HARD, "cas-437").out.count("Next") == 1
    assert cli(*TOO_HARD, "--json").json["status"] == "bounded"


def test_a_piped_link_is_whole_and_on_its_own_line(cli, monkeypatch):
    monkeypatch.setenv("FORCE_HYPERLINK", "1")
    assert cli(*TOO_HARD).out.splitlines()[-1].startswith("https://")


def test_a_terminal_gets_wrapped_sentences_and_a_whole_link(cli, terminal):
    piped = cli("band", "cas-437", "--bottom", 1).out.splitlines()
    terminal(TERM="xterm")
    *sentences, link = cli("band", "cas-437", "--bottom", 1).out.splitlines()
    assert (link, max(map(len, sentences)) <= 80) == (piped[-1], True)
    assert " ".join(sentences).startswith(piped[0])


@pytest.mark.parametrize(
    "command", [("band", "--top", 1), ("band", "--top", 1, "--all"), ("show",)]
)
def test_a_terminal_that_can_gets_a_short_hyperlink(cli, terminal, command):
    url = cli(*command, DAMAGED).out.split()[-1]
    terminal(TERM="xterm-kitty")
    assert f"\x1b]8;;{url}\x1b\\" in cli(*command, DAMAGED).out


@pytest.mark.parametrize(
    ("variables", "shows"),
    [
        ({"VTE_VERSION": "7600"}, True),
        ({"VTE_VERSION": "4800"}, False),
        ({"VTE_VERSION": "7600", "TERM": "screen"}, False),
        ({"TERM_PROGRAM": "Apple_Terminal"}, False),
        ({"TERM_PROGRAM": "vscode", "FORCE_HYPERLINK": "0"}, False),
        ({"TERM": "tmux-256color", "FORCE_HYPERLINK": "1"}, True),
    ],
)
def test_a_hyperlink_is_used_only_where_it_is_known_to_work(capsys, terminal, variables, shows):
    terminal(**variables)
    assert shows_hyperlinks() is shows
