"""What the benchmark scripts share: data, fresh processes and tables."""

import json
import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def data_file(name):
    """The copy beside the checkout, preferring a link; without one the name, which downloads."""
    found = (ROOT.parent / "shared").glob(f"*data/**/{name}.*")
    return str(max(found, key=lambda path: Path(path).suffix == ".url", default=name))


def answers():
    return json.loads((ROOT / "tests" / "support" / "answers.json").read_text())


def _with_peak(function, arguments):
    value = function(*arguments)
    kinds = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    peak = max(resource.getrusage(kind).ru_maxrss for kind in kinds)
    return value, peak // (2**20 if sys.platform == "darwin" else 2**10)


def isolated(function, *arguments):
    """Call `function` in a fresh process. Returns its value and the peak memory in MB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, arguments).result()


def header(*columns):
    print()
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells):
    """One line of a Markdown table."""
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)


def met(condition):
    return "met" if condition else "MISSED"


def run_sections(*sections):
    """Run the sections named on the command line, or all of them."""
    by_name = {section.__name__: section for section in sections}
    for name in sys.argv[1:] or by_name:
        if name not in by_name:
            sys.exit(f"unknown section {name!r}; use {', '.join(by_name)}")
        by_name[name]()
