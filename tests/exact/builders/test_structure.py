import ast
import subprocess
import sys

import networkx as nx

from support.shared import ROOT

BUILDERS = ROOT / "exact" / "builders"
SUBPACKAGES = {path.parent.name for path in BUILDERS.glob("*/__init__.py")}


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_no_subpackages_of_the_builders_import_each_other():
    """Neither directly, nor by way of a module that stands beside them."""
    graph = nx.DiGraph()
    for path in BUILDERS.rglob("*.py"):
        importer = path.relative_to(BUILDERS).with_suffix("").parts[0]
        for name in imported_names(path):
            if name.startswith("e2exact.builders.") and name.split(".")[2] != importer:
                graph.add_edge(importer, name.split(".")[2])
    assert {"backtrack", "mosaic", "presets"} <= SUBPACKAGES <= set(graph)
    assert graph.has_edge("presets", "backtrack")
    assert list(nx.simple_cycles(graph)) == []


def test_choosing_a_plain_strategy_does_not_load_pydantic():
    script = """
import sys, e2exact
limits = e2exact.Limits(time_limit=0)
for builder in (e2exact.mosaic, e2exact.backtrack):
    for puzzle in ("official", e2exact.generate(5, 5)):
        builder(puzzle, limits=limits, finish=False)
print("pydantic" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
