"""Digests of the source files from which kernels are compiled. This module does not import numba.

A compiled kernel holds copies of the kernels that it calls, of the constants that it reads, and of
the layout of the named tuples that it is passed. Any of these may be defined in another file. So
the sources of a kernel are its own module and every module of the package that this one imports,
directly or not. The exception is `board/runtime/`, from which kernels take only their decorators.
"""

import functools
import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

# This is the folder that holds the installed package. An editable install has the same shape.
_SITE = Path(__file__).parents[3]
_RUNTIME = "e2exact.board.runtime"
_DECORATORS = f"{_RUNTIME}.jit"

# Parsing the modules in full would add a tenth of a second to every command.
_FROM_IMPORT = re.compile(r"from (e2exact[\w.]*) import (\([^)]*\)|.*)")
_USES_NUMBA = re.compile(rf"^ *(from|import) (numba|{_DECORATORS})\b", re.MULTILINE)


@functools.cache
def kernel_digest() -> str:
    """Return a digest of the sources of every kernel in the package, the checker's included.

    Two installs with the same digest run the same kernels, wherever they are installed.
    """
    return _digest(sources_of(kernel_modules()))


@functools.cache
def module_digest(module: str) -> str:
    """Return a digest of the sources of one module's kernels."""
    return _digest(sources_of([module]))


def kernel_modules() -> list[str]:
    """List the modules of the package that define kernels, or parts of them."""
    paths = (_SITE / "e2exact").rglob("*.py")
    modules = [".".join(path.relative_to(_SITE).with_suffix("").parts) for path in paths]
    return [module for module in modules if _may_matter(module) and _uses_numba(module)]


def sources_of(modules: Iterable[str]) -> set[str]:
    """Return these modules, and all the others on which their compiled kernels may depend."""
    sources: set[str] = set()
    pending = list(modules)
    while pending:
        module = pending.pop()
        if module not in sources and _may_matter(module) and _text(module):
            sources.add(module)
            pending += _imported_names(module)
    return sources


def _may_matter(module: str) -> bool:
    return module == _DECORATORS or not module.startswith(_RUNTIME)


def _uses_numba(module: str) -> bool:
    return _USES_NUMBA.search(_text(module)) is not None


@functools.cache
def _imported_names(module: str) -> list[str]:
    """List the dotted names that a module imports from the package. Not all of them are modules."""
    names = []
    for origin, members in _FROM_IMPORT.findall(_text(module)):
        names.append(origin)
        if _SITE.joinpath(*origin.split(".")).is_dir():
            names += [f"{origin}.{member}" for member in re.findall(r"\w+", members)]
    return names


@functools.cache
def _text(module: str) -> str:
    """Return a module's source, or nothing if there is no such module.

    Each file is read once, so a process that outlives an upgrade keeps the digest of what it runs.
    """
    path = _SITE.joinpath(*module.split("."))
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return file.read_text(encoding="utf-8") if file.is_file() else ""


def _digest(modules: set[str]) -> str:
    digest = hashlib.sha256()
    for module in sorted(modules):
        digest.update(f"{module}\0{_text(module)}\0".encode())
    return digest.hexdigest()
