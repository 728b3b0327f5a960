"""Runs the examples of the pages for newcomers, and compares the output that the pages show.

An example is a fenced block of `sh` or `python`. If the next fenced block is `text`, that is its
output. To write the real output into the pages, run:

    E2EXACT_REWRITE=1 uv run --group dev pytest tests/test_examples.py
"""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import textwrap
from itertools import pairwise
from pathlib import Path

import pytest
import toy_search as toy

import e2exact
from e2exact.checking import e2check
from e2exact.cli.app import run
from e2exact.cli.output import LIMIT_REACHED
from support.shared import ROOT

PAGES = ["README.md", "docs/tutorial.md", "docs/why-fast.md"]
FENCE = re.compile(r"^```(?P<language>\w*)\n(?P<body>.*?)^```$", re.S | re.M)
TIME = re.compile(r"\b\d[\d.e+-]* (ms|s|seconds?|min|minutes?|h|hours?|days?|years?)\b")
COLUMNS = 76
SATISFIABLE = 10


def run_command(line):
    match shlex.split(line):
        case ["uv", "run", "e2exact", *arguments]:
            allowed = (0, LIMIT_REACHED) if "--node-limit" in arguments else (0,)
            assert run(arguments) in allowed, line
        case ["uv", "run", "python", script, *arguments] if script.endswith("/e2check.py"):
            # The copy would compile its kernels afresh, so the original runs in its place.
            assert Path(script).read_bytes() == Path(e2check.__file__).read_bytes()
            assert e2check.main(arguments) == 0
        case ["uv", "run", "python", script]:
            runpy.run_path(str(ROOT / script), run_name="__main__")
        case ["uv", "run", "--group", "dev", "pytest", "-n", "2"]:
            pass  # That is the command which runs this test.
        case ["cadical", formula, ">", answer]:
            with Path(answer).open("w") as output:
                assert subprocess.run(["cadical", formula], stdout=output).returncode == SATISFIABLE
        case _:
            pytest.fail(f"this may not run in a fresh clone: {line}")


def run_example(block):
    if block["language"] == "python":
        exec(block["body"], {})
    else:
        assert block["language"] == "sh"
        for line in block["body"].splitlines():
            run_command(line)


def wrapped(line):
    indent = " " * (len(line) - len(line.lstrip()) + 2)
    return textwrap.fill(
        line, COLUMNS, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def as_shown(output):
    """With links shortened, and long lines wrapped so that a page needs no scrolling."""
    shortened = re.sub(r"(https://\S+?&)\S+", r"\1…", output)
    return "".join(f"{wrapped(line)}\n" for line in shortened.splitlines())


def without_times(shown):
    """On one line, because the length of a time can move the wrapping."""
    return TIME.sub("TIME", " ".join(shown.split()))


@pytest.mark.parametrize("name", PAGES)
def test_the_examples_run_and_print_what_the_page_shows(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / name).read_text(encoding="utf-8")
    outputs, lacks_solver = [], False
    for block, following in pairwise([*FENCE.finditer(page), None]):
        shows_output = following is not None and following["language"] == "text"
        if block["language"] == "text":
            assert not shows_output, "this output follows no example"
            continue
        if "cadical " in block["body"] and not shutil.which("cadical"):
            lacks_solver = True
            continue
        run_example(block)
        output = as_shown(capsys.readouterr().out)
        if shows_output:
            outputs.append((following, output))

    assert outputs
    if os.environ.get("E2EXACT_REWRITE"):
        for shown, output in reversed(outputs):
            page = page[: shown.start("body")] + output + page[shown.end("body") :]
        (ROOT / name).write_text(page, encoding="utf-8")
    else:
        for shown, output in outputs:
            cure = "run this test with E2EXACT_REWRITE=1, and reread the prose"
            assert without_times(output) == without_times(shown["body"]), cure
    if lacks_solver:
        pytest.skip("the other examples passed, but one needs cadical")


def test_the_prose_on_speed_gives_the_nodes_that_the_toy_searches_count():
    prose = FENCE.sub("", (ROOT / "docs/why-fast.md").read_text(encoding="utf-8"))
    versions = toy.searches(toy.example(), toy.BUDGET).values()
    *stated, last = (f"{sum(search.nodes for search in runs):,}" for runs in versions)
    assert re.findall(r"([\d,]+)\snodes", prose) == stated
    assert last == "0"
    assert "No node is left" in prose


def test_the_toy_searches_find_every_filling_that_the_real_search_lists():
    """Their finding nothing within the page's budget would otherwise show nothing."""
    problem, budget = toy.example(), toy.BUDGET + 2
    within_budget = e2exact.Problem.refill(problem.board, problem.cells, budget)
    expected = {board.placements for board in e2exact.fillings(within_budget)}
    assert len(expected) > 1
    for runs in toy.searches(problem, budget).values():
        found = {filling for search in runs for filling in search.fillings}
        assert {problem.apply(filling).placements for filling in found} == expected
