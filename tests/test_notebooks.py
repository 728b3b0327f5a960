import sys

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient

from support.shared import ROOT

# What each notebook must print, for its prose to be true.
EXPECTED = {
    "1-prove-a-band": ["optimal: score 437 to 439", "valid", "bounded: "],
    "2-cnf": ["satisfiable: score 40 of 40"],
    "3-rigidity": [
        "rigid: radius 1, Manhattan, per component",
        "improvable: radius 1, Manhattan, joint",
    ],
    "4-mosaic": [" of 480", "board_edges="],
    "5-endgames": ["Ranked 8 boards", " 0 open", "valid", "no refill scores more"],
}


def execute(name, folder):
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)
    # With no folders to search, "python3" is this interpreter, whatever kernels are installed.
    kernel = AsyncKernelManager(
        kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), ip="127.0.0.1"
    )
    assert kernel.format_kernel_cmd()[0] == sys.executable
    client = NotebookClient(notebook, km=kernel, timeout=600, record_timing=False)
    return client.execute(cwd=str(folder), cleanup_kc=True)


def test_every_notebook_is_listed():
    assert {path.stem for path in (ROOT / "notebooks").glob("*.ipynb")} == set(EXPECTED)


@pytest.mark.parametrize("name", EXPECTED)
def test_a_notebook_runs_draws_and_leaves_no_file(name, tmp_path):
    outputs = [
        output for cell in execute(name, tmp_path).cells for output in cell.get("outputs", [])
    ]
    assert any("<svg" in output.get("data", {}).get("image/svg+xml", "") for output in outputs)
    printed = "".join(output.get("text", "") for output in outputs)
    for words in EXPECTED[name]:
        assert words in printed
    assert not list(tmp_path.iterdir())
