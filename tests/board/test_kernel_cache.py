"""The cache of compiled kernels never runs old code, and survives damage and company."""

import ast
import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import e2exact
from e2exact.board.runtime import kernel_cache
from e2exact.board.runtime.jit import kernel
from e2exact.board.runtime.kernel_sources import kernel_digest, kernel_modules, sources_of

PACKAGE = Path(e2exact.__file__).parent

# A kernel that takes a callee, a constant and a named tuple from three other files.
RELEASE = {
    "constant": "BONUS = 100\n",
    "pair": "import collections\nPair = collections.namedtuple('Pair', 'first second')\n",
    "callee": """from e2exact.board.runtime.jit import subroutine
from e2exact.constant import BONUS
@subroutine
def scale(number):
    return 10 * number + BONUS
""",
    "caller": """from e2exact.board.runtime.jit import kernel
from e2exact.callee import scale
from e2exact.pair import Pair
@kernel
def count(pair):
    return scale(pair.first)
""",
}
# Each line of input stands for a new run of the program. Importing numba afresh would be slow.
RUNS = """
import sys
for _ in sys.stdin:
    for name in [name for name in sys.modules if name.startswith("e2exact")]:
        del sys.modules[name]
    from e2exact.board.runtime.kernel_sources import kernel_digest
    from e2exact.caller import Pair, count
    print(count(Pair(1, 2)), len(count.stats.cache_hits), kernel_digest(), flush=True)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    return kernel_cache.cache_folder()


@pytest.fixture
def install(tmp_path):
    """A copy of the package, with the modules of RELEASE."""
    copy = tmp_path / "site" / "e2exact"
    shutil.copytree(PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__"))
    for name, text in RELEASE.items():
        (copy / f"{name}.py").write_text(text)
    return copy


def test_an_upgrade_never_runs_old_kernels_and_other_edits_keep_them(install, folder):
    command = [sys.executable, "-B", "-c", RUNS]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    digests = []
    with subprocess.Popen(command, cwd=install.parent, **pipes) as program:

        def run_after(file, old, new):
            text = (install / file).read_text(encoding="utf-8")
            assert old in text
            (install / file).write_text(text.replace(old, new, 1), encoding="utf-8")
            print(file=program.stdin, flush=True)
            answer, hits, digest = program.stdout.readline().split()
            digests.append(digest)
            return int(answer), "loaded" if int(hits) else "compiled"

        assert run_after("caller.py", "", "") == (110, "compiled")
        assert run_after("bands.py", "\n", "\n\n") == (110, "loaded")
        assert digests[1] == digests[0]
        assert run_after("checking/e2check.py", "\n", "\n\n") == (110, "loaded")
        assert run_after("callee.py", "10 *", "20 *") == (120, "compiled")
        assert run_after("constant.py", "100", "300") == (320, "compiled")
        assert run_after("pair.py", "first second", "second first") == (340, "compiled")
        assert len(set(digests[1:])) == 5


def test_the_digest_needs_no_numba_and_does_not_depend_on_the_folder(install):
    for name in RELEASE:
        (install / f"{name}.py").unlink()
    script = (
        "import sys, e2exact.board.runtime.kernel_sources as sources;"
        "print(sources.kernel_digest(), 'numba' in sys.modules, sources.__file__)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=install.parent, text=True)
    digest, has_numba, file = printed.strip().split(maxsplit=2)
    assert (digest, has_numba) == (kernel_digest(), "False")
    assert Path(file).is_relative_to(install)


def test_the_sources_of_a_kernel_hold_all_that_it_can_read():
    modules = kernel_modules()
    assert {"e2exact.board.scorer", "e2exact.checking.e2check", "e2exact.mitm.simd"} <= set(modules)
    for name in modules:
        module, sources = importlib.import_module(name), sources_of([name])
        kernels = [value for value in vars(module).values() if numba.extending.is_jitted(value)]
        read = {word for each in kernels for word in each.py_func.__code__.co_names}
        for node in ast.walk(ast.parse(Path(module.__file__).read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                assert not any(alias.name.startswith("e2exact") for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module.startswith("e2exact"):
                is_read = any((alias.asname or alias.name) in read for alias in node.names)
                assert node.module in sources or not is_read, (name, node.module)


def double(number):
    return 2 * number


def was_loaded(number):
    """Run `double` as a new process would, and say whether it came from the cache."""
    fresh = kernel(double)
    assert fresh(number) == 2 * number
    return bool(fresh.stats.cache_hits)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:500] + bytes([content[500] ^ 1]) + content[501:],
    ],
    ids=["empty", "cut off", "one bit"],
)
def test_a_damaged_file_is_a_miss_and_is_replaced(folder, damage):
    assert [was_loaded(3), was_loaded(3)] == [False, True]
    (file,) = folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [was_loaded(3), was_loaded(3)] == [False, True]


def test_two_that_compile_at_once_keep_both_results(folder, monkeypatch):
    """While one is about to move its file into place, another saves the same kernel twice."""
    fsync = os.fsync

    def let_the_other_run(descriptor):
        monkeypatch.setattr(os, "fsync", fsync)
        assert [was_loaded(0.25), was_loaded(3)] == [False, False]

    monkeypatch.setattr(os, "fsync", let_the_other_run)
    assert [was_loaded(3), was_loaded(3), was_loaded(0.25)] == [False, True, True]
    assert len(list(folder.iterdir())) == 2


def test_the_files_that_were_used_longest_ago_make_room(folder, monkeypatch):
    was_loaded(3)
    (used,) = folder.iterdir()
    unused, foreign = folder / "old.kernel", folder / "notes.txt"
    unused.write_bytes(used.read_bytes())
    foreign.write_text("This is not the cache's file.")
    for seconds, file in enumerate([foreign, used, unused]):
        os.utime(file, (seconds, seconds))
    monkeypatch.setattr(kernel_cache, "MAX_BYTES", 2.5 * used.stat().st_size)
    assert [was_loaded(3), was_loaded(np.int32(3))] == [True, False]
    assert [file.exists() for file in (used, unused, foreign)] == [True, False, True]
