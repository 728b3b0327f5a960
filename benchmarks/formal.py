"""e2verify against the search. Run: python benchmarks/formal.py [SECTION...]

e2verify must be on the path. Each section takes some minutes. Results and times are kept in the
folder that E2EXACT_RUNS names, by default `runs`, and what is there is not repeated. `checker.py`
shares that folder.
"""

import os
import sys
from pathlib import Path
from statistics import geometric_mean

from checker import CASES_OF_A_KIND, SPEED, compare_times, cpu_seconds
from common import ROOT, header, met, row, run_sections

MOST_RATIO = 6
PARTS = 200
RUNS = Path(os.environ.get("E2EXACT_RUNS", "runs"))


def e2verify_seconds(result):
    return cpu_seconds(result.with_suffix(".formal"), result, program="e2verify")


def speed():
    mean = geometric_mean(compare_times(SPEED, e2verify_seconds))
    row("geometric mean", "", "", f"{mean:.2g}; at most {MOST_RATIO}: {met(mean <= MOST_RATIO)}")


def five_rows():
    compare_times({"blackwood-470-top5": "band --top 5"}, e2verify_seconds)


def one_part():
    """What all of the 469's top five rows would cost, from one part. The search takes hours."""
    result = ROOT.parent / "shared" / "more-data" / "mcgavin-469-top5.json"
    if not result.exists():
        print(f"one_part needs the saved result {result.name}")
        return
    RUNS.mkdir(exist_ok=True)

    def seconds(suffix, part):
        record = RUNS / f"{result.stem}.{suffix}"
        return cpu_seconds(record, result, "--part", part, program="e2verify")

    part = seconds("part", f"1/{PARTS}")
    # Every part builds all tables. The last of very many parts has no unit, and does only that.
    tables = seconds("tables", f"{2**20}/{2**20}")
    header(f"Part 1/{PARTS}, CPU s", "Its tables", "The whole in one run, CPU hours", "In parts")
    row(part, tables, (tables + PARTS * (part - tables)) / 3600, PARTS * part / 3600)


def verdicts():
    from support.formal import FOUND, KINDS, e2verify, true_and_false_files

    header("Kind", "True bounds confirmed", "One break more, refuted by a search", "Target")
    for kind in KINDS:
        confirmed = refuted = 0
        for seed in range(CASES_OF_A_KIND):
            true, false = true_and_false_files(kind, seed)
            confirmed += e2verify(true).verdict == "confirmed"
            refuted += e2verify(false).verdict == FOUND
        row(kind, confirmed, refuted, met(confirmed == refuted == CASES_OF_A_KIND))


if __name__ == "__main__":
    sys.path.append(str(ROOT / "tests"))
    run_sections(verdicts, speed, five_rows, one_part)
