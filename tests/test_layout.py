import ast
import subprocess
import sys
import tomllib

import pytest

import e2exact
from support.shared import ROOT

# Each layer may import only those after it.
LAYERS = ["exact", "encodings", "mitm", "instances", "board"]


def layers_imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for parts in (name.split(".") for name in names):
            if parts[0] == "e2exact":
                yield parts[1] if parts[1:] and parts[1] in LAYERS else "exact"


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    allowed = set(LAYERS[LAYERS.index(layer) :])
    for path in (ROOT / layer).rglob("*.py"):
        assert set(layers_imported(path)) <= allowed, path


def test_the_encodings_folder_does_not_shadow_the_standard_library():
    assert not (ROOT / "encodings" / "__init__.py").exists()


def test_every_package_is_shipped():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {path.parent for layer in LAYERS for path in (ROOT / layer).rglob("*.py")}
    names = {".".join(("e2exact", *folder.relative_to(ROOT).parts)) for folder in folders}
    assert {name.replace("e2exact.exact", "e2exact") for name in names} <= set(listed)


def test_the_public_names_exist_and_are_documented():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    for name in e2exact.__all__:
        assert getattr(e2exact, name).__name__ == name
        assert f"`{name}" in reference


def test_the_command_starts_without_heavy_imports():
    script = "import sys, e2exact.cli.app; print({'numpy', 'numba', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
