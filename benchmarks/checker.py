"""The stand-alone checker against the search. Run: python benchmarks/checker.py [SECTION...]

`records` takes most of an hour. It keeps its results and times in the folder that E2EXACT_RUNS
names, by default `runs`, and does not repeat what is there.
"""

import os
import resource
import subprocess
import sys
from collections import Counter
from pathlib import Path

from common import ROOT, data_file, header, row, run_sections

sys.path.append(str(ROOT / "tests"))

RECORDS = {
    "blackwood-470-top4": "band --top 4",
    "mcgavin-469-top4": "band --top 4",
    "verhaard-467-top4": "band --top 4",
    "riotte-464-top4": "band --top 4",
    "mcgavin-469-radius2": "rigidity --radius 2 --keep-frame",
    "blackwood-468-top4": "band --top 4",
    "blackwood-470-top5": "band --top 5",
    "mcgavin-469-top5": "band --top 5 --max-breaks 8",
}
CASES = int(os.environ.get("E2EXACT_CASES", "20000"))


def cpu_seconds(record, *command):
    """Of the whole command, which must succeed, over all its threads."""
    if not record.exists():
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([sys.executable, *command], check=True, capture_output=True)
        record.write_text(str(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before))
    return float(record.read_text())


def records():
    folder = Path(os.environ.get("E2EXACT_RUNS", "runs"))
    folder.mkdir(exist_ok=True)
    header("Confirmed", "Search, CPU s", "Checker, CPU s", "Ratio")
    for case, command in RECORDS.items():
        result, board = folder / f"{case}.json", data_file(case.rpartition("-")[0])
        arguments = *command.split(), board, "--clues", "none", "-o", result
        search = cpu_seconds(result.with_suffix(".search"), "-m", "e2exact", *arguments)
        checker = ROOT / "exact" / "checking" / "e2check.py"
        check = cpu_seconds(result.with_suffix(".check"), checker, result)
        row(case, search, check, check / search)


def cross_check():
    """A disagreement raises."""
    from support.cross_check import compare

    outcomes = Counter(map(compare, range(CASES)))
    header("Kind", "Cases", "Improvable, or with a filling")
    for kind in sorted({kind for kind, _ in outcomes}):
        row(kind, outcomes[kind, True] + outcomes[kind, False], outcomes[kind, True])
    row("all", CASES, sum(number for (_, better), number in outcomes.items() if better))


if __name__ == "__main__":
    run_sections(cross_check, records)
