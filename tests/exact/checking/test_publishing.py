"""certify and report, and the band that goes deeper."""

import random
from dataclasses import replace
from pathlib import Path

import pytest

import e2exact
from e2exact import Limits, Region, band, generate, save_board, verify, viewer_link
from e2exact.checking import e2check
from e2exact.regions import choose_band
from support.problems import random_board
from support.shared import SAMPLES
from support.solving import flawed_board


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_folder_holds_the_result_the_checker_and_the_claim(cli):
    cli("band", "cas-437", "--rows", "7-8", "-o", "r.json")
    assert cli("certify", "r.json", "-o", "a/claim", "--json").json["files"] == [
        "README.md",
        "result.json",
        "e2check.py",
    ]
    assert Path("a/claim/e2check.py").read_text() == Path(e2check.__file__).read_text()
    assert Path("a/claim/result.json").read_text() == Path("r.json").read_text()
    readme = Path("a/claim/README.md").read_text()
    assert all(w in readme for w in ("rows 7-8", "12 breaks", "python e2check.py result.json"))
    assert cli("certify", "r.json", "-o", "a/claim").code == 0


def test_a_drat_proof_comes_with_its_cnf(cli):
    cli("band", "cas-437", "--bottom", 3, "--proof", "p.drat.gz", "-o", "r.json")
    cli("certify", "r.json", "-o", "claim")
    Path("p.drat.gz").unlink()
    assert "drat-trim proof.cnf proof.drat" in Path("claim/README.md").read_text()
    assert verify("claim/result.json").witness == "certificate"
    e2exact.encode("cas-437", "own.cnf", Region(bottom=3), max_breaks=2)
    assert Path("claim/proof.cnf").read_text() == Path("own.cnf").read_text()
    assert cli("certify", "r.json", "-o", "other").refused("p.drat.gz", "missing")


@pytest.mark.parametrize(
    "name", ["count-v1", "built-v1", "rigidity-v1", "rigidity-v2", "result-v1"]
)
def test_the_checker_reads_the_folder_of_any_stored_answer(name):
    e2exact.certify_folder(SAMPLES / f"{name}.json", "claim")
    assert e2check.main(["claim/result.json"]) == 0


def test_certify_writes_over_nothing_of_the_users(cli):
    cli("band", "cas-437", "--top", 1, "-o", "result.json")
    assert cli("certify", "result.json", "-o", ".").refused("also the input")
    assert cli("certify", "result.json", "-o", "result.json").refused("cannot make the folder")
    Path("README.md").write_text("mine")
    Path("result.json").rename("r.json")
    assert cli("certify", "r.json", "-o", ".").refused("README.md", "another folder")
    Path("newer.json").write_text(
        Path("r.json").read_text().replace('_version": 1', '_version": 9')
    )
    assert cli("certify", "newer.json", "-o", "claim").refused("upgrade")
    assert cli("certify", SAMPLES / "recombination-v1.json", "-o", "claim").refused(
        "claims nothing"
    )


def test_a_report_proves_checks_and_shows_the_better_board(cli):
    found = cli("report", viewer_link(flawed_board()), "-o", "out", "--json").json
    page = Path("out/report.md").read_text()
    assert (found["score"], found["open"]) == (14, [])
    assert all(words in page for words in ("A better board", found["url"], "better.png"))
    assert {claim["status"] for claim in found["claims"]} == {"optimal"}
    for claim in found["claims"]:
        assert claim["text"] in page
        assert verify(Path("out", claim["file"])).witness == claim["witness"] != "none"
        assert e2check.main([f"out/{claim['file']}"]) == 0
    assert {"board.png", "better.png", "e2check.py"} <= {p.name for p in Path("out").iterdir()}


def test_a_report_says_what_stays_open_and_replaces_an_earlier_one():
    e2exact.report(flawed_board(), "out")
    board = random_board(random.Random(0), 12, 12, 14, noise=0.03)
    found = e2exact.report(board, "out", limits=Limits(time_limit=1.5))
    assert any(question.estimate for question in found.open)
    assert "What stays open" in Path("out/report.md").read_text()
    assert {f"results/{p.name}" for p in Path("out/results").iterdir()} == {
        c.file for c in found.claims
    }


def test_a_boards_name_stays_text(cli):
    board = generate(3, 3, damage=1)
    name = "<script>x</script> [a](b) *c* | `d` _e_\n# f"
    save_board(replace(board, puzzle=replace(board.puzzle, name=name)), "b.json")
    cli("report", "b.json", "-o", "out")
    cli("band", "b.json", "-o", "r.json")
    cli("certify", "r.json", "-o", "out")
    for page in ("out/report.md", "out/README.md"):
        title, blank, *_ = Path(page).read_text().splitlines()
        assert ("script" in title, set(title) & set("<>[]()*|`_"), blank) == (True, set(), "")


def test_a_report_on_a_perfect_board_or_on_a_puzzle(cli):
    assert "perfect" in cli("report", viewer_link(generate(4, 4))).out
    assert cli("report", "official", "-o", "out").refused("name a board")


def test_plain_band_uses_a_time_limit_to_go_deeper_and_names_the_board(cli):
    noisy = random_board(random.Random(4), 7, 7, 12, noise=0.01)
    save_board(noisy, "mine.json")
    first = band(noisy)
    assert first.cells == choose_band(noisy).select(noisy.puzzle)
    deeper = cli("band", "mine.json", "--time-limit", 60, "--json").json
    assert (deeper["status"], len(deeper["cells"]) > len(first.cells)) == ("optimal", True)
    assert cli("band", "mine.json", "--time-limit", 60).out.startswith("Proved for mine.json, ")
