"""The known answers, and other people's boards in a folder beside the checkout if it is there."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "tests" / "samples"
SHARED = ROOT.parent / "shared"
DATA = SHARED / "data"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")


def answers():
    return json.loads(Path(__file__).with_name("answers.json").read_text())


def data_file(name):
    """The board or puzzle with this name, preferring a link where there are two."""
    return str(max(DATA.glob(f"*/{name}.*"), key=lambda path: path.suffix == ".url"))
