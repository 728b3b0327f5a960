import runpy
import subprocess
from unittest.mock import Mock

import pytest

from e2exact.search import first_run


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
def test_a_helper_is_started_only_while_the_cache_lacks_what_it_compiles(tmp_path, monkeypatch):
    runpy.run_module(first_run.__name__, run_name="__main__")
    start = Mock()
    monkeypatch.setattr(subprocess, "Popen", start)
    first_run.compile_tables_aside.__wrapped__()
    assert start.call_count == 0
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    first_run.compile_tables_aside.__wrapped__()
    assert start.call_args.args[0][-1] == first_run.__name__


def test_no_helper_is_started_if_the_cache_cannot_be_written(tmp_path, monkeypatch):
    start = Mock()
    monkeypatch.setattr(subprocess, "Popen", start)
    not_a_folder = tmp_path / "file"
    not_a_folder.touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(not_a_folder))
    first_run.compile_tables_aside.__wrapped__()
    assert start.call_count == 0
