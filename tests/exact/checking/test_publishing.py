"""certify and report, and the band that goes deeper."""

import json
import random
import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

import e2exact
from e2exact import (
    InputError,
    Limits,
    Problem,
    Region,
    band,
    generate,
    save_board,
    verify,
    viewer_link,
)
from e2exact.board.board import EMPTY
from e2exact.checking import e2check
from e2exact.regions import choose_band
from support import brute_force
from support.problems import random_board
from support.shared import SAMPLES, data_file, needs_data
from support.solving import flawed_board, flawed_problem

PAGES = ["report.md", "report.txt", "index.html"]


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
    assert verify("claim").valid
    readme = Path("claim/README.md").read_text()
    assert ("verify --formal" in readme) == (name != "count-v1")
    assert ("e2verify result.json" in readme) == (name not in ("count-v1", "built-v1"))


def test_the_rigidity_report_of_a_perfect_board_is_certified():
    e2exact.certify_folder(e2exact.rigidity(generate(3, 3)), "claim")
    assert verify("claim").valid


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


@pytest.mark.parametrize(
    "change",
    [{"official": True}, {"score": 17}, {"status": "infeasible"}, {"score_bound": 0}, {"url": "x"}],
)
def test_a_false_statement_is_not_certified(cli, change):
    document = e2exact.solve_problem(flawed_problem()).to_json()
    Path("r.json").write_text(json.dumps({**document, **change}))
    assert cli("certify", "r.json", "-o", "claim").refused("cannot be certified", *change)
    assert not Path("claim").exists()


def test_a_planted_puzzle_cannot_pass_for_the_official_one():
    document = band(generate(16, 16), Region(top=1)).to_json()
    with pytest.raises(InputError, match="official"):
        e2exact.certify_folder({**document, "official": True}, "claim")
    e2exact.certify_folder({**document, "name": "Eternity II", "record": 480}, "claim")
    title, *lines = Path("claim/README.md").read_text().splitlines()
    assert "Eternity" not in title
    assert "- the fields record" in lines
    e2exact.certify_folder({**document, "name": "Eternity II, solved"}, "claim")
    assert "only the file's own label" in Path("claim/README.md").read_text()


def test_a_proof_of_another_budget_is_not_offered():
    true = e2exact.certify(e2exact.solve_problem(flawed_problem()), "p.drat")
    raised = replace(true, board=true.problem.board, lower_bound=true.breaks_before)
    with pytest.raises(InputError, match="its proof refutes 2 breaks"):
        e2exact.certify_folder(raised, "claim")
    too_strong = replace(true, proof={**true.proof, "max_breaks": true.breaks})
    with pytest.raises(InputError, match="its proof refutes 3 breaks, but its own board has 3"):
        e2exact.certify_folder(too_strong, "claim")
    e2exact.certify_folder(true, "claim")
    assert "refutes a budget of 2" in Path("claim/README.md").read_text()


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


def test_every_page_leads_with_the_best_board_and_the_folder_is_verified():
    found = e2exact.report(flawed_board(), "out")
    assert found.claims[0].result.score == 14
    assert found.headline.endswith("to 14. No refill of that region scores more.")
    for page in PAGES:
        words = " ".join(Path("out", page).read_text().split())
        assert words.index(found.headline) < words.index(found.claims[0].text)
        assert all(said in words for said in ("A break", "A halo", "e2verify results/"))
    assert len({claim.cells for claim in found.claims}) == len(found.claims)
    assert not any(re.search(r"\b1 (row|column)", claim.text) for claim in found.claims)
    lines = Path("out/report.txt").read_text().splitlines()
    assert all(len(line) <= 72 and line.isascii() for line in lines if "://" not in line)
    assert verify("out").witness == verify(found).witness == "checker"


@pytest.mark.parametrize("seed", range(6))
def test_every_claim_of_a_report_is_about_the_given_board_and_true(seed):
    rng = random.Random(seed)
    board = random_board(rng, 4, 3, 4, noise=0.15, swaps=4)
    if seed % 2:
        board = board.with_placements(rng.sample(range(12), 3), [EMPTY] * 3)
    found = e2exact.report(board)
    assert found.open == ()
    whole = Problem.refill(board, range(12))
    assert found.best.score == board.max_score - brute_force.optimum(whole)
    for claim in found.claims:
        assert claim.result.problem == Problem.refill(found.board, claim.cells)
        assert claim.result.lower_bound == brute_force.optimum(claim.result.problem)


def test_a_better_board_is_found_in_a_region_whose_proof_looks_hopeless():
    """Shuffled rows have many breaks, but a search finds the perfect filling at once."""
    planted = generate(8, 8, seed=1)
    inner = [cell for cell in range(8, 32) if 0 < cell % 8 < 7]
    pieces = [planted.placements[cell] for cell in inner]
    random.Random(0).shuffle(pieces)
    found = e2exact.report(planted.with_placements(inner, pieces), limits=Limits(node_limit=10**6))
    assert (found.best.score, found.open) == (planted.max_score, ())


@needs_data
def test_the_better_board_of_the_mirrored_463_is_found_or_its_rows_are_left_open():
    board = e2exact.load_board(data_file("palimpsest-463"))
    mirrored = board.edges.reshape(16, 16, 4)[:, ::-1][:, :, [0, 3, 2, 1]]
    letters = "".join(chr(ord("a") + colour) for colour in mirrored.ravel())
    link = f"https://e2.bucas.name/#board_w=16&board_h=16&board_edges={letters}"

    def stop_at_469(progress):
        if progress.score == 469 and progress.stage.startswith("searching the "):
            raise KeyboardInterrupt

    limits = Limits(node_limit=10**7, time_limit=600, on_progress=stop_at_469)
    assert e2exact.report(link, clues="none", limits=limits).best.score == 469
    unstarted = e2exact.report(link, clues="none", limits=Limits(time_limit=0))
    assert {"the top 4 rows", "the whole board"} <= {region.name for region in unstarted.open}


def test_a_report_with_no_time_lists_every_region_as_open():
    found = e2exact.report(
        random_board(random.Random(0), 7, 7, 6, noise=0.3), "out", limits=Limits(time_limit=0)
    )
    assert (found.claims, found.headline) == ((), "Nothing was proved in this time.")
    assert "Not searched: the top 2 to 6 rows; the whole board; the bottom 2 to 6" in found.page()
    assert [region["region"] for region in found.to_json()["open"][:2]] == [
        "the top 2 rows",
        "the top 3 rows",
    ]


def test_a_report_writes_over_no_page_of_the_users(cli):
    for page in PAGES:
        Path(page).write_text("mine")
        assert cli("report", viewer_link(flawed_board()), "-o", ".").refused(page)
        Path(page).unlink()


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def test_the_web_page_loads_nothing_and_a_name_stays_text_in_it():
    board = flawed_board()
    name = '</title></svg><script>x</script><img src="a"> {{ 7 * 7 }} \ud800'
    found = e2exact.report(replace(board, puzzle=replace(board.puzzle, name=name)), "out")
    html = Path("out/index.html").read_text()
    tags = Tags(html).found
    assert "&lt;script&gt;x" in html
    assert not {tag for tag, _ in tags} & {"script", "img", "iframe", "object", "image"}
    assert not re.search(r"url\(|@import", html)
    loaded = [
        value
        for tag, attributes in tags
        for key, value in attributes.items()
        if tag != "a" and key in ("src", "href", "xlink:href")
    ]
    assert all(value.startswith(("#", "data:")) for value in loaded)
    assert sum(attributes.get("class") == "map" for _, attributes in tags) == len(found.claims)


def test_a_report_says_what_stays_open_and_replaces_an_earlier_one():
    e2exact.report(flawed_board(), "out")
    board = random_board(random.Random(0), 7, 7, 6, noise=0.1)
    found = e2exact.report(board, "out", limits=Limits(node_limit=20_000, time_limit=10))
    assert any(region.estimate for region in found.open)
    for page in PAGES:
        words = " ".join(Path("out", page).read_text().lower().split())
        assert all(region.name in words for region in found.open if region.searched)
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
    assert " of mine.json " in cli("band", "mine.json", "--time-limit", 60).out.splitlines()[0]
