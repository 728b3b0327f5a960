import gzip
import json
import random
import re
import sys
from dataclasses import replace

import pytest

from e2exact import (
    InputError,
    Limits,
    Method,
    Problem,
    Puzzle,
    Region,
    count,
    encode,
    generate,
    solve,
    solve_problem,
    verify,
)
from e2exact.board.runtime.clock import Clock
from e2exact.perfect import count_problem
from e2exact.solvers import cover
from support import brute_force
from support.problems import random_board, random_problem, with_random_rules
from support.shared import answers


def perfect_problem(seed):
    problem = replace(random_problem(seed, max_cells=6), max_breaks=0)
    return with_random_rules(problem, random.Random(seed)) if seed % 3 == 0 else problem


def covers_in(text):
    """Counts the covers of a file, which it reads by the rules of Knuth's DLX2."""
    head, *lines = [line for line in text.splitlines() if not line.startswith("|")]
    primary, secondary = map(str.split, head.split(" | "))
    assert all(re.fullmatch(r"[^:|\s]{1,8}", name) for name in primary + secondary)
    assert len({*primary, *secondary}) == len(primary + secondary)
    options = [dict(word.partition(":")[::2] for word in line.split()) for line in lines]
    for name, colour in (item for option in options for item in option.items()):
        assert (name in primary and not colour) or (name in secondary and len(colour) <= 1)

    def count_from(items, options):
        def agree(one, other):
            return all(one[name] and one[name] == other[name] for name in one.keys() & other)

        return int(not items) or sum(
            count_from([i for i in items if i not in one], [o for o in options if agree(one, o)])
            for one in options
            if items[0] in one
        )

    return count_from(primary, options), len(options), len(primary + secondary)


def test_the_file_has_a_cover_for_each_perfect_filling(tmp_path):
    for problem in map(perfect_problem, range(40)):
        encoded = encode(problem, tmp_path / "p.dlx")
        text = (tmp_path / "p.dlx").read_text()
        expected = brute_force.count_perfect(problem), encoded.variables, encoded.clauses
        assert (covers_in(text), len(text)) == (expected, encoded.bytes)


def test_the_file_by_the_command_and_bad_input(cli, tmp_path):
    path = tmp_path / "b.dlx.gz"
    assert "exact cover" in cli("encode", "official", "--block", "0,0,2,2", "-o", path).out
    assert covers_in(gzip.decompress(path.read_bytes()).decode())[0] == 1307
    assert cli("encode", "official", "-o", path, "--max-breaks", 1).refused("no breaks")
    assert cli("encode", "official", "-o", path, "--encoding", "seam").refused(".dlx")
    assert cli("encode", "official", "-o", path, "--variables", tmp_path / "v").refused("variables")
    with pytest.raises(InputError, match="colours under"):
        encode(Puzzle(2, 1, ((0, 200, 0, 0),) * 2), path)


def test_breaks_and_a_missing_extra_are_refused(cli, monkeypatch):
    for command in ("solve --max-breaks 1", "count --max-breaks 1", "band --top 1", "rigidity"):
        assert cli(*command.split(), "cas-437", "--method", "cover").refused("allows no breaks")
    assert cli("count", "official", "--method", "cover", "--list").refused("only the search")
    assert cli("count", "official", "--method", "cover", "--scheduler", "local").refused("apply")
    monkeypatch.setitem(sys.modules, "xcover", None)
    for command in ("solve", "count"):
        assert cli(command, "official", "--method", "cover").refused("cover extra")


def test_xcover_counts_and_solves_like_brute_force():
    counts = []
    for seed, problem in enumerate(map(perfect_problem, range(200))):
        counts.append(brute_force.count_perfect(problem))
        assert sum(1 for _ in cover.perfect_fillings(problem, Clock())) == counts[-1]
        if seed < 12:
            assert count_problem(problem, Method("cover"), Clock()).count == counts[-1]
            status = solve_problem(problem, method="cover").status
            assert status == ("optimal" if counts[-1] else "infeasible")
    assert min(counts.count(0), sum(number > 1 for number in counts)) > 25


def test_whole_boards_and_blocks_count_as_in_the_search():
    for size in ((4, 4), (4, 3), (5, 1)):
        puzzle = random_board(random.Random(1), *size, 3).puzzle
        assert count(puzzle, method="cover").count == count(puzzle).count > 0
    for entry in answers()["block_counts"][:2]:
        block = Region(block=tuple(entry["block"]))
        assert count("official", block, clues="all", method="cover").count == entry["all"]
    planted = generate(5, 5, seed=1, clues=1)
    assert solve(planted.puzzle, method="cover").score == planted.max_score
    assert count_problem(Problem.refill(planted, (), 0), Method("cover"), Clock()).count == 1


def test_a_limit_or_ctrl_c_decides_nothing(cli):
    assert cli("count", "official", "--method", "cover", "--memory", 1).refused("over 1 MB")

    def interrupt(progress):
        raise KeyboardInterrupt

    for limits in (Limits(time_limit=0.1), Limits(on_progress=interrupt)):
        counted = count("official", Region(block=(4, 4, 3, 3)), method="cover", limits=limits)
        result = solve("official", method="cover", limits=limits)
        assert (counted.count, result.status) == (None, "unknown")
        assert counted.interrupted == result.interrupted == (limits.time_limit is None)


def test_verify_checks_its_answers_and_takes_it_as_a_witness(cli, tmp_path):
    path, block = tmp_path / "r.json", ("official", "--block", "0,0,2,2")
    cli("count", *block, "--method", "cover", "-o", path)
    for method, witness in (
        ("auto", "checker"),
        ("search", "other-method"),
        ("cover", "same-method"),
    ):
        assert verify(path, method=method).witness == witness
    wrong = {**json.loads(path.read_text()), "count": 1, "at_least": 1}
    assert verify(wrong, method="cover").valid is False
    refuted = cli("band", "cas-437", "--bottom", 2, "--perfect", "--method", "cover", "-o", path)
    assert (refuted.code, json.loads(path.read_text())["status"]) == (0, "infeasible")
    assert verify(path).witness == "checker"
