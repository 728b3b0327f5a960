"""The stand-alone checker against the search. Run: python benchmarks/checker.py [SECTION...]

`speed` takes a few minutes, and `five_rows` much longer. Both keep their results and times in the
folder that E2EXACT_RUNS names, by default `runs`, and do not repeat what is there.
"""

import io
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from common import ROOT, data_file, header, met, row, run_sections

sys.path.append(str(ROOT / "tests"))

SPEED = {
    "blackwood-468-top4": "band --top 4",
    "verhaard-467-top4": "band --top 4",
    "riotte-464-top4": "band --top 4",
    "mcgavin-469-halo2": "band --halo 2",
}
MOST_RATIO = 4
FIVE_ROWS = {
    "blackwood-470-top5": "band --top 5",
    "mcgavin-469-top5": "band --top 5 --max-breaks 8",
}
CASES = int(os.environ.get("E2EXACT_CASES", "20000"))
CASES_OF_A_KIND = 500


def cpu_seconds(record, *command, program=sys.executable):
    """Of the whole command, which must succeed, over all its threads."""
    if not record.exists():
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([program, *command], check=True, capture_output=True)
        record.write_text(str(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before))
    return float(record.read_text())


def e2check_seconds(result):
    checker = ROOT / "exact" / "checking" / "e2check.py"
    return cpu_seconds(result.with_suffix(".check"), checker, result)


def compare_times(cases, checker_seconds=e2check_seconds):
    """Print the times of the search and of the checker, and return their ratios."""
    folder = Path(os.environ.get("E2EXACT_RUNS", "runs"))
    folder.mkdir(exist_ok=True)
    header("Confirmed", "Search, CPU s", "Checker, CPU s", "Ratio")
    ratios = []
    for case, command in cases.items():
        result, board = folder / f"{case}.json", data_file(case.rpartition("-")[0])
        arguments = *command.split(), board, "--clues", "none", "-o", result
        search = cpu_seconds(result.with_suffix(".search"), "-m", "e2exact", *arguments)
        check = checker_seconds(result)
        row(case, search, check, check / search)
        ratios.append(check / search)
    return ratios


def speed():
    mean = geometric_mean(compare_times(SPEED))
    row("geometric mean", "", "", f"{mean:.2g}; at most {MOST_RATIO}: {met(mean <= MOST_RATIO)}")


def five_rows():
    compare_times(FIVE_ROWS)


def true_and_false_files(rng, kind):
    """What the search saves for a random problem, and the same with one break or filling more."""
    from e2exact import Limits, Method, solve_problem
    from e2exact.board.runtime.clock import Clock
    from e2exact.perfect import count_problem
    from support.cross_check import KINDS, medium_problem
    from support.problems import with_random_rules

    limits = Limits(node_limit=10**6, threads=1)
    while True:
        shape = kind if kind in KINDS else rng.choice(["band", "block", "open sides"])
        problem = medium_problem(rng, shape)
        if "rules" in kind:
            problem = with_random_rules(problem, rng)
        if "count" in kind:
            problem = replace(problem, max_breaks=rng.choice([0, 1, 2]))
            counted = count_problem(problem, Method(), Clock(limits))
            if counted.decided:
                saved = counted.to_json()
                return saved, saved | {"count": counted.count + 1}
            continue
        if kind == "budget":
            problem = replace(problem, max_breaks=rng.randint(0, problem.breaks_before))
        result = solve_problem(problem, method="search", limits=limits)
        if result.status == "optimal":
            # Without its board, only the checker's search can refute the higher bound.
            raised = replace(result, board=None, lower_bound=result.lower_bound + 1)
            return result.to_json(), raised.to_json()


def verdicts():
    """The whole program, on true and false files of each kind."""
    from e2exact.checking import e2check
    from support.cross_check import KINDS

    def check(document):
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()) as output:
            path = Path(folder, "result.json")
            path.write_text(json.dumps(document))
            e2check.main([str(path), "--threads", "1"])
        return output.getvalue().rstrip().rpartition("\n")[2]

    header("Kind", "True files confirmed", "False files refuted by a search", "Target")
    for kind in (*KINDS, "rules", "count with rules"):
        rng, confirmed, refuted = random.Random(kind), 0, 0
        for _ in range(CASES_OF_A_KIND):
            true, false = true_and_false_files(rng, kind)
            confirmed += check(true) == "CONFIRMED."
            refuted += check(false).startswith(("FALSE: a filling", "FALSE: the count is wrong"))
        row(kind, confirmed, refuted, met(confirmed == refuted == CASES_OF_A_KIND))


def cross_check():
    """A disagreement raises."""
    from support.cross_check import compare

    outcomes = Counter(map(compare, range(CASES)))
    header("Kind", "Cases", "Improvable, or with a filling")
    for kind in sorted({kind for kind, _ in outcomes}):
        row(kind, outcomes[kind, True] + outcomes[kind, False], outcomes[kind, True])
    row("all", CASES, sum(number for (_, better), number in outcomes.items() if better))


if __name__ == "__main__":
    run_sections(cross_check, verdicts, speed, five_rows)
