"""Runs the notebooks. To save their outputs again, run:

E2EXACT_REWRITE=1 uv run --group dev pytest tests/test_notebooks.py
"""

import os
import re
import sys

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient

from support.shared import ROOT

# What each notebook must print, for its prose to be true.
EXPECTED = {
    "1-prove-a-band": ["optimal: score 437 to 439", "Valid", "bounded: "],
    "2-cnf": ["satisfiable: score 40 of 40"],
    "3-rigidity": [
        "rigid: radius 1, Manhattan, per component",
        "improvable: radius 1, Manhattan, joint",
    ],
    "4-mosaic": [" of 480", "board_edges="],
    "5-endgames": ["Ranked 8 boards", " 0 open", "Valid", "no refill scores more"],
}
MOST_BYTES = 300_000


def path_of(name):
    return ROOT / "notebooks" / f"{name}.ipynb"


def execute(name, folder):
    notebook = nbformat.read(path_of(name), as_version=4)
    # With no folders to search, "python3" is this interpreter, whatever kernels are installed.
    kernel = AsyncKernelManager(
        kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), ip="127.0.0.1"
    )
    assert kernel.format_kernel_cmd()[0] == sys.executable
    client = NotebookClient(
        notebook, km=kernel, timeout=600, record_timing=False, coalesce_streams=True
    )
    return client.execute(cwd=str(folder), cleanup_kc=True)


def check_outputs(notebook, name):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("<svg" in output.get("data", {}).get("image/svg+xml", "") for output in outputs)
    printed = "".join(output.get("text", "") for output in outputs)
    for words in EXPECTED[name]:
        assert words in printed


def test_every_notebook_is_listed():
    assert {path.stem for path in (ROOT / "notebooks").glob("*.ipynb")} == set(EXPECTED)


@pytest.mark.parametrize("name", EXPECTED)
def test_a_notebook_runs_draws_and_leaves_no_file(name, tmp_path):
    notebook = execute(name, tmp_path)
    check_outputs(notebook, name)
    assert not list(tmp_path.iterdir())
    if os.environ.get("E2EXACT_REWRITE"):
        nbformat.write(notebook, path_of(name))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_notebook_is_saved_with_its_outputs_and_no_local_path(name):
    text = path_of(name).read_text(encoding="utf-8")
    notebook = nbformat.reads(text, as_version=4)
    check_outputs(notebook, name)
    assert all(cell.outputs for cell in notebook.cells if cell.cell_type == "code")
    assert '"name": "stderr"' not in text
    assert not re.search(r"(?<![\w.</])/(home|root|tmp|Users|var)/", text)
    assert str(ROOT) not in text
    assert len(text.encode()) < MOST_BYTES
