"""How long the default endgame suite takes to make, and whether its grades predict CaDiCaL's time.

uv run --no-sync python benchmarks/suites.py [endgame] [planted]
"""

import resource
import subprocess
import tempfile
import time
from itertools import groupby
from pathlib import Path

import numpy as np
from common import header, met, row, run_sections

import e2exact
from e2exact.experiments.manifest import read_manifest

CAP_SECONDS = 70
EXIT_CODES = {10: "sat", 20: "unsat"}


def cadical_seconds(folder, formula):
    """Return CaDiCaL's CPU seconds, or infinity at the cap. A wrong answer ends the benchmark."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS, CAP_SECONDS))

    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    command = ["cadical", "-q", "-n", Path(folder, formula.file)]
    code = subprocess.run(command, preexec_fn=cap, stdout=subprocess.DEVNULL).returncode
    seconds = spent() - before
    if code < 0 and seconds > 0.95 * CAP_SECONDS:
        return np.inf
    assert EXIT_CODES.get(code) == formula.expected, (formula.file, code)
    return seconds


def shown(times):
    return ", ".join(f"over {CAP_SECONDS}" if t == np.inf else f"{t:.2g}" for t in times)


def rank_correlation(first, second):
    """Spearman's coefficient. Equal values, such as the runs at the cap, share their mean rank."""

    def ranks(values):
        ordered = np.sort(values)
        return ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")

    return float(np.corrcoef(ranks(first), ranks(second))[0, 1])


def endgame():
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        e2exact.suite(folder)
        making = time.process_time() - started
        unsatisfiable = [one for one in read_manifest(folder) if one.expected == "unsat"]
        times = []
        header("Grade", "The search's nodes", "CaDiCaL's CPU seconds")
        for grade, group in groupby(unsatisfiable, key=lambda one: one.grade):
            formulas = list(group)
            own = [cadical_seconds(folder, one) for one in formulas]
            row(grade, ", ".join(f"{one.nodes:,}" for one in formulas), shown(own))
            times += own
        started = time.process_time()
        is_valid = e2exact.verify(folder).valid
        verifying = time.process_time() - started

    by_grade = rank_correlation([one.grade for one in unsatisfiable], times)
    by_nodes = rank_correlation([one.nodes for one in unsatisfiable], times)
    header("Figure", "Measured", "Target", "")
    row("CPU seconds to make the suite", making, "under 300", met(making < 300))
    row("CPU seconds to verify it", verifying, "valid", met(is_valid))
    row("Easiest refutation", shown([min(times)]), "under 1", met(min(times) < 1))
    row("Hardest refutation", shown([max(times)]), "over 60", met(max(times) > 60))
    row("Rank correlation of grade and time", by_grade, "0.7 or more", met(by_grade >= 0.7))
    row("Rank correlation of nodes and time", by_nodes, "", "")


def planted():
    """CaDiCaL's median time for each size and number of colours, in the two lowest grades."""
    with tempfile.TemporaryDirectory() as folder:
        e2exact.suite(folder, family="planted", grades=(1, 2), count=25)
        times = {}
        for formula in read_manifest(folder):
            size, colours = formula.file.split("-")[3:5]
            times.setdefault((size, int(colours[1:])), []).append(cadical_seconds(folder, formula))
    header("Size", "Inner colours", "CaDiCaL's median CPU seconds")
    for (size, colours), own in sorted(times.items()):
        row(size, colours, shown([np.median(own)]))


if __name__ == "__main__":
    run_sections(endgame, planted)
