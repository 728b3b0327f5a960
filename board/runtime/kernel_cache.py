"""The cache of compiled kernels, which takes the place of numba's own.

Numba's cache looks only at the file in which a kernel is defined, so it runs old code after an edit
or an upgrade of another file. It also has an index that processes rewrite without a lock, and it
trusts damaged files.

Here each compiled kernel is one file, named after a digest of all that its code depends on. There
is no index, and a file is written atomically, so processes cannot disturb each other. A file begins
with a checksum, and one that fails it is compiled again. All of a user's installs share one folder.
"""

import functools
import hashlib
import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import event, serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

from e2exact.board.runtime.activity import begin_activity, end_activity
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.files import atomic_writer
from e2exact.board.runtime.kernel_sources import module_digest

# Beyond this size, the files that were used longest ago are deleted.
MAX_BYTES = 200 * 2**20
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cached(dispatcher: Any) -> Any:
    """Make a numba function keep its compiled code on disk, and return the function."""
    if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        dispatcher._cache = _KernelCache(dispatcher.py_func)
    return dispatcher


def cache_folder() -> Path:
    """Return the folder of compiled kernels, which need not exist yet."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen) / "e2exact-kernels"
    return platformdirs.user_cache_path("e2exact") / "kernels"


def can_keep_kernels() -> bool:
    """Whether the folder can be written. It is made if it is missing."""
    folder = cache_folder()
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK)
    return False


def has_kernels_of(module: str) -> bool:
    """Whether any kernel has been compiled and kept from this module's present source."""
    return any(cache_folder().glob(f"{_prefix(module)}*.kernel"))


class _KernelCache(NullCache):
    """Loads and saves one kernel, which has a compiled form for each signature."""

    def __init__(self, function: Any) -> None:
        self._function = function
        # The digest is taken during the import, while the files still hold the code that runs.
        self._digest = module_digest(function.__module__)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Return the compiled kernel, or None to make numba compile it."""
        target_context.refresh()
        path = self._path(sig, target_context.codegen())
        payload = _read(path)
        if payload is None:
            return None
        return CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        """Keep a kernel that numba has just compiled. A failure costs only a warning."""
        if cres.library.has_dynamic_globals:
            # The code holds addresses that mean nothing in another process.
            return
        try:
            _write(self._path(sig, cres.codegen), serialize.dumps(cres._reduce()))
        except (OSError, InputError):
            _warn_once()

    def _path(self, signature: Any, codegen: Any) -> Path:
        function = self._function
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        key = (
            self._digest,
            function.__module__,
            function.__qualname__,
            function.__code__.co_firstlineno,
            serialize.dumps(closure),
            str(signature),
            codegen.magic_tuple(),  # the processor and its features
            _compiler(),
        )
        digest = hashlib.sha256(repr(key).encode()).hexdigest()
        return (
            cache_folder()
            / f"{_prefix(function.__module__)}{function.__name__}-{digest[:32]}.kernel"
        )


def _prefix(module: str) -> str:
    """The names of a module's files begin alike, so that `has_kernels_of` can find them."""
    return f"{module_digest(module)[:12]}-"


@functools.cache
def _compiler() -> str:
    """Describe the compiler by its versions and its settings, such as NUMBA_BOUNDSCHECK."""
    settings = [
        f"{name}={value}"
        for name, value in sorted(os.environ.items())
        if name.startswith("NUMBA_") and "CACHE" not in name and "THREAD" not in name
    ]
    versions = [sys.version, numba.__version__, llvmlite.__version__, np.__version__]
    return " ".join(versions + settings)


def _read(path: Path) -> bytes | None:
    """Return what `_write` stored, or None if the file is missing or damaged."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
    if checksum != _checksum(path, payload):
        return None
    with suppress(OSError):
        # The time of the last use decides which files are deleted first.
        os.utime(path)
    return payload


def _write(path: Path, payload: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_writer(path) as stream:
        stream.write(_checksum(path, payload) + payload)
    _make_room(path.parent)


def _checksum(path: Path, payload: bytes) -> bytes:
    """The checksum covers the file's name too, so one kernel's file cannot pass for another's."""
    return hashlib.sha256(path.name.encode() + payload).digest()


def _make_room(folder: Path) -> None:
    """Delete the files that were used longest ago, until the rest fit in MAX_BYTES."""
    files = []
    for path in [*folder.glob("*.kernel"), *folder.glob(".*.part")]:
        # Another process may be deleting the same files.
        with suppress(FileNotFoundError):
            status = path.stat()
            files.append((status.st_mtime, status.st_size, path))
    total = 0
    for _, size, path in sorted(files, reverse=True):
        total += size
        if total > MAX_BYTES:
            with suppress(OSError):
                path.unlink()


@functools.cache
def _warn_once() -> None:
    warn("compiled kernels cannot be kept; set NUMBA_CACHE_DIR to a writable folder with room")


class _NameTheWait(event.Listener):
    """A kernel that is missing from the cache takes seconds to compile, and a user may ask why."""

    _TEXT = "compiling kernels, which later runs reuse"

    def on_start(self, event: event.Event) -> None:
        begin_activity(self._TEXT)

    def on_end(self, event: event.Event) -> None:
        end_activity(self._TEXT)


event.register("numba:compile", _NameTheWait())
