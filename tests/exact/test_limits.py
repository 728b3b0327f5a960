"""Every command keeps its limit. No case here would end by itself within minutes.

Time is counted, not measured: the stopwatch moves on by a fixed step whenever it is read. So a
command ends soon only if it keeps looking at its clock. What it does between two looks is bounded
by counting the costly steps: making a board, and estimating a band.
"""

import itertools
import json
import random
from collections import Counter
from dataclasses import replace

import pytest
import typer

from e2exact import (
    Board,
    Listing,
    Method,
    Problem,
    Result,
    band_problem,
    fillings,
    generate,
    rank,
    regions,
    save_board,
)
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.stopwatch import STOPWATCH
from e2exact.cli.app import app
from e2exact.search.tuning import SearchTuning
from support.mock_solvers import mock_solver
from support.problems import random_board

HARD = random_board(random.Random(0), 10, 10, 8, noise=0.3)
NODES = 300_000

COMMANDS = [
    "band hard.json --top 7",
    "band hard.json --top 7 --method mitm",
    "band hard.json --top 7 --all --max-breaks 100",
    "rank hard.json --top 7",
    "rank pile.txt",
    "rigidity hard.json --radius 3",
    "solve official",
    "count official --block 4,4,5,5",
    "count official --block 0,0,3,3 --list",
    "count official --frame --estimate",
    "report wide.json",
    "verify claim.json",
    "recombine parents.txt",
    "moves hard.json --length 4",
    "domains official",
    "mosaic official",
    "hunt official -o hunt",
    "chain official",
    "backtrack official",
    "backtrack large.json --preset cloister",
    "improve hard.json",
    "bench . --solver ./sleeper -o results",
]
# These search nothing, or only in a child process, so they count no nodes.
WITHOUT_NODES = ("verify", "recombine", "moves", "domains", "bench")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    save_board(HARD, folder / "hard.json")
    save_board(random_board(random.Random(0), 9, 7, 7, noise=0.4), folder / "wide.json")
    save_board(generate(30, 30, seed=1), folder / "large.json")
    pile = [generate(10, 10, seed=1, damage=20 + n) for n in range(40)]
    (folder / "pile.txt").write_text("".join(f"{board.url}\n" for board in pile))
    parents = (generate(8, 8, colours=4, seed=1, damage=200 + 50 * n) for n in range(40))
    (folder / "parents.txt").write_text("".join(f"{board.board_edges}\n" for board in parents))
    board = random_board(random.Random(0), 8, 8, 6, noise=0.3)
    Result(Problem.refill(board, range(64)), board, 7, "search", 0.0).save(folder / "claim.json")
    (folder / "manifest.csv").write_text("file,family,grade,expected\nunit.cnf,own,1,sat\n")
    (folder / "unit.cnf").write_text("p cnf 1 1\n1 0\n")
    mock_solver(folder / "sleeper", "exec sleep 600")
    return folder


@pytest.fixture
def steps(monkeypatch):
    """Count the boards that are made, and the bands whose cost is estimated."""
    counts = Counter()

    def counting(name, function):
        def counted(*arguments):
            counts[name] += 1
            return function(*arguments)

        return counted

    monkeypatch.setattr(Board, "with_placements", counting("boards", Board.with_placements))
    monkeypatch.setattr(regions, "log_tree_size", counting("estimates", regions.log_tree_size))
    return counts


def test_the_table_has_every_command_that_takes_a_limit():
    commands = typer.main.get_command(app).commands
    limited = {
        name
        for name, command in commands.items()
        if any("--time-limit" in option.opts for option in command.params)
    }
    assert limited == {command.split()[0] for command in COMMANDS}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_time_limit_is_kept(cli, folder, monkeypatch, steps, command):
    monkeypatch.chdir(folder)
    looks = itertools.count()
    monkeypatch.setattr(STOPWATCH, "now", lambda: next(looks) / 60)
    done = cli(*command.split(), "--time-limit", 1, "--threads", 1, "--json")
    assert done.code in (0, 3), done.err
    assert steps["boards"] < 500 + SearchTuning().listed_after_a_stop
    assert steps["estimates"] < 200


@pytest.mark.parametrize("command", [c for c in COMMANDS if not c.startswith(WITHOUT_NODES)])
def test_a_node_limit_is_kept(cli, folder, monkeypatch, steps, command):
    # Under a node limit a listing gives all that those nodes found, so these two must find few.
    command = command.replace("0,0,3,3", "0,0,15,16").replace("breaks 100", "breaks 5")
    monkeypatch.chdir(folder)
    done = cli(*command.split(), "--node-limit", NODES, "--json")
    assert done.code in (0, 3), done.err
    answers = [json.loads(line) for line in done.out.splitlines()]
    parts = [part for answer in answers for part in answer.get("regions", [answer])]
    # A limit may be overrun by one work unit or one restart, of a few million nodes.
    assert sum(part.get("statistics", {}).get("nodes", 0) for part in parts) < NODES + 2**23
    assert steps["estimates"] < 50


def test_a_stopped_listing_still_gives_the_best_that_it_found_and_is_not_complete():
    problem = band_problem(HARD, block=(3, 3, 2, 3))
    wide = replace(problem, max_breaks=problem.breaks_before + 3)
    everything = list(fillings(wide))
    clock, tuning = Clock(), SearchTuning(listed_after_a_stop=5)
    listing = Listing(wide, None, Method("search"), clock, tuning)
    first = next(listing)
    clock.interrupt()
    everything.remove(first)
    best_scores = sorted((board.score for board in everything), reverse=True)
    assert [board.score for board in listing] == best_scores[:5]
    assert (len(best_scores) > 5, listing.complete) == (True, False)


def test_a_ranking_resumes_on_the_bands_that_it_began_with(tmp_path, monkeypatch):
    monkeypatch.setattr(regions, "log_tree_size", lambda *_: 99)  # Only the thinnest bands pass.
    boards = [generate(6, 6, seed=seed, damage=4) for seed in range(3)]
    method = Method(checkpoint=tmp_path / "rank.ck")
    long = [one.result for one in rank(boards, method=method)]
    resumed = [one.result for one in rank(boards, method=method, time_limit=0)]
    afresh = [one.result for one in rank(boards, time_limit=0)]
    assert [(r.cells, r.status) for r in resumed] == [(r.cells, "optimal") for r in long]
    assert {r.cells for r in afresh} != {r.cells for r in long}

    method = Method(checkpoint=tmp_path / "short.ck")
    short = {one.source: one.result.cells for one in rank(boards, method=method, node_limit=10**8)}
    assert {one.source: one.result.cells for one in rank(boards, method=method)} == short
