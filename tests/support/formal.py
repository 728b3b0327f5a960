"""Runs e2verify, the checker in formal/, and makes true and false files for it."""

import json
import random
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pytest

from e2exact import Limits, Problem, Region, solve_problem
from support import brute_force
from support.cross_check import medium_problem
from support.problems import random_board, random_problem, with_random_rules

SHAPES = "band", "halo", "block", "scattered", "whole", "open sides", "budget"
KINDS = (*SHAPES, "rules", "copies", "tiny")
FOUND = "rejected: the search found a filling with fewer breaks than the bound"


def needs(program):
    reason = f"{program} is not on the PATH; docs/formal.md says how to build it"
    return pytest.mark.skipif(shutil.which(program) is None, reason=reason)


class Reply(NamedTuple):
    code: int
    out: str
    err: str

    def lines(self, label):
        labelled = (line.partition(": ") for line in self.out.splitlines())
        return [text for first, _, text in labelled if first == label]

    @property
    def verdict(self):
        """The last line's text, which must agree with the exit code."""
        (verdict,) = self.lines("verdict")
        assert self.out.endswith(f"verdict: {verdict}\n")
        assert self.code == verdict.startswith("rejected")
        return verdict

    def refused(self, *words):
        """Whether this is exit code 2, with nothing but one line that holds all the words."""
        words = "e2verify: cannot check: ", *words
        one_line = len(self.err.splitlines()) == 1 and not self.out
        return self.code == 2 and one_line and all(word in self.err for word in words)


def run_e2verify(*arguments):
    done = subprocess.run(["e2verify", *map(str, arguments)], capture_output=True, encoding="utf-8")
    return Reply(done.returncode, done.stdout, done.stderr)


def e2verify(document, *options):
    """Check a document, or the bytes of a file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "result.json")
        path.write_bytes(document if isinstance(document, bytes) else json.dumps(document).encode())
        return run_e2verify(path, *options)


def bare_claim(document, bound):
    """The same problem with this bound and no board, so that only a search can refute it."""
    no_board = dict.fromkeys(["placements", "breaks", "score", "board_edges", "url"])
    demand = {"lower_bound": bound, "max_breaks": bound - 1, "status": "infeasible"}
    return document | no_board | demand


def _problem_of(kind, rng):
    if kind == "tiny":
        problem = random_problem(rng.randrange(2**32))
        return with_random_rules(problem, rng) if rng.random() < 0.5 else problem
    if kind == "copies":
        board = random_board(rng, 6, 6, rng.randint(2, 3), noise=0.3, swaps=9)
        region = Region(block=(rng.randint(0, 2), rng.randint(0, 2), 3, 4))
        problem = Problem.refill(board, region.select(board.puzzle))
        return with_random_rules(problem, rng) if rng.random() < 0.3 else problem
    if kind == "rules":
        return with_random_rules(medium_problem(rng, rng.choice(SHAPES)), rng)
    problem = medium_problem(rng, kind)
    if kind == "budget":
        return replace(problem, max_breaks=rng.randint(0, problem.breaks_before))
    return problem


def true_and_false_files(kind, seed):
    """A saved result, and a claim about its problem whose bound is one above the optimum."""
    rng, limits = random.Random(f"{kind} {seed}"), Limits(node_limit=10**6, threads=1)
    while True:
        problem = _problem_of(kind, rng)
        result = solve_problem(problem, method="search", limits=limits)
        best = result
        if result.status == "infeasible":
            best = solve_problem(replace(problem, max_breaks=None), method="search", limits=limits)
        if result.decided and best.status == "optimal":
            break
    document = result.to_json()
    if kind == "tiny":
        assert best.breaks == brute_force.optimum(problem)
        # Every plan must do, and not only a good one.
        order = rng.sample(problem.cells, len(problem.cells))
        weights = [rng.choice([0, 0, 1, 5]) for _ in order[1:]] + [1]
        document["plan"] = {"order": order, "weights": weights, "budget": 0}
    elif seed % 5 == 0:
        document["plan"] = None
    return document, bare_claim(document, best.breaks + 1)
