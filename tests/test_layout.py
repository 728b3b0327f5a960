import ast
import subprocess
import sys
import tomllib

import networkx as nx

import e2exact
from support.shared import ROOT

# Each layer may import only those after it.
LAYERS = ["exact", "encodings", "mitm", "instances", "board"]
# The same within exact/. The modules that are not named here, one for each question, are "*".
EXACT_LAYERS = [
    "cli",
    "watching",
    "hunting",
    "experiments",
    "checking",
    "*",
    "tools",
    "builders",
    "methods",
    "search",
    "solvers",
    "running",
    "regions",
]
# `Board.url` and `Board.save` are for users. Each imports its format only when it is called.
CONVENIENCES = [("e2exact.board.board", "e2exact.instances")] * 2


def module_of(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(part for part in ("e2exact", *parts) if part not in ("exact", "__init__"))


MODULES = {module_of(path): path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")}


def imports_of(module):
    """Wherever they stand: inside functions too."""
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def level(module):
    name = f"{module}.__main__".split(".")[1].replace("__main__", "cli")
    levels = EXACT_LAYERS + LAYERS[1:]
    return levels.index(name if name in levels else "*")


IMPORTS = [(a, b) for a in MODULES for b in imports_of(a) if b in MODULES and a != b]


def test_imports_point_down():
    assert len(IMPORTS) > 500
    assert [(a, b) for a, b in IMPORTS if level(b) < level(a)] == CONVENIENCES


def test_every_folder_of_exact_has_a_layer():
    """A folder that is not named would count as a question, and could import any of those."""
    folders = {path.parent.name for path in (ROOT / "exact").glob("*/__init__.py")}
    assert folders - set(EXACT_LAYERS) == {"ranking"}


def test_no_modules_of_exact_import_each_other():
    within = nx.DiGraph([(a, b) for a, b in IMPORTS if level(b) < len(EXACT_LAYERS)])
    assert list(nx.simple_cycles(within)) == []


def test_the_encodings_folder_does_not_shadow_the_standard_library():
    assert not (ROOT / "encodings" / "__init__.py").exists()


def test_every_package_is_shipped():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {path.parent for layer in LAYERS for path in (ROOT / layer).rglob("*.py")}
    names = {".".join(("e2exact", *folder.relative_to(ROOT).parts)) for folder in folders}
    assert {name.replace("e2exact.exact", "e2exact") for name in names} <= set(listed)


def test_the_public_names_exist():
    for name in e2exact.__all__:
        assert getattr(e2exact, name).__name__ == name


def test_the_command_starts_without_heavy_imports():
    script = "import sys, e2exact.cli.app; print({'numpy', 'numba', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
