"""The reference of the Python API, from signatures and docstrings.

Docstrings are in Google's style. A class's `Attributes:` and `Methods:` are what is public of it,
and a section `Internal:` is left out. A mention of docs/PAGE.md becomes a link.
"""

import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any, get_args, get_type_hints

import griffe
from tables import table

import e2exact

LINE_LENGTH = 80

# Each group of functions has a title, a guide and its members.
FUNCTIONS = [
    (
        "Proving",
        "proofs.md",
        "band rigidity solve count band_problem solve_problem fillings rank estimate"
        " estimate_rigidity estimate_count",
    ),
    ("Models for other solvers", "sat.md", "encode decode model certify"),
    ("Suites of formulas", "suites.md", "suite"),
    ("Comparing solvers", "bench.md", "bench"),
    ("Checking and publishing", "checking.md", "verify certify_folder report"),
    (
        "Building",
        "builders.md",
        "mosaic hunt chain backtrack improve recombine load_preset over_seeds",
    ),
    ("Long runs", "long-runs.md", "status"),
    ("Exact tools", "tools.md", "diff moves domains"),
    (
        "Files and pictures",
        "formats.md",
        "load_board load_puzzle load_boards iter_boards save_board viewer_link score show info"
        " convert fetch generate",
    ),
]
# Only these classes have a public constructor. That of `Preset` is described in presets.md.
PASSED_IN = "Puzzle Clue Ban Board Region Problem Limits Method Encoding Schedule Preset"
RETURNED = (
    "Result RigidityReport Count CountEstimate Listing Ranking Ranked Estimate RigidityEstimate"
    " Encoded Decoded Model Verification Report Claim Built ProvedRegion Recombination Difference"
    " Census Domains Score Info Expectation Picture NamedData Conversion Progress Status"
    " Suite Comparison SolverRun"
)
ERRORS = "InputError SoundnessError"

# A keyword that shows which of the page's sets of keywords a function's `**` parameter takes.
KEYWORD_SETS = {
    "top": "the fields of a [`Region`](#class-region)",
    "time_limit": "the fields of [`Limits`](#class-limits)",
    "side_order": "[those for reading](#keywords-for-reading)",
}


def api_reference() -> Iterator[str]:
    """Yield the paragraphs of the page."""
    groups = [(title, names.split()) for title, _, names in FUNCTIONS]
    groups += [("What you pass in", PASSED_IN.split()), ("What you get back", RETURNED.split())]
    groups += [("Errors", ERRORS.split())]
    yield "## All names"
    yield table(["Group", "Names"], [(title, _links(names)) for title, names in groups])

    for title, guide, names in FUNCTIONS:
        yield f"## {title}"
        yield f"The guide is {_link_to_page(guide)}."
        for name in names.split():
            yield from _function(name)

    yield "## What you pass in"
    yield "These are immutable. Each parameter is also an attribute."
    for name in PASSED_IN.split():
        yield from _class(name, constructor=name != "Preset")

    yield "## What you get back"
    yield "All but `Listing` are immutable. Their constructors are not public."
    for name in RETURNED.split():
        yield from _class(name)

    yield "## Errors"
    for name in ERRORS.split():
        yield from _class(name)


def _function(name: str) -> Iterator[str]:
    function = getattr(e2exact, name)
    yield f"### {name}"
    yield _signature(name, function)
    yield from _docstring(function)

    notes = []
    if keywords := _keyword_sets(function):
        notes.append(f"As keywords, it takes {' and '.join(keywords)}.")
    returned = re.findall(r"\w+", _returned_type(function))
    if classes := [word for word in returned if word in e2exact.__all__]:
        notes.append(f"For what it returns, see {_links(classes)}.")
    if notes:
        yield " ".join(notes)


def _class(name: str, *, constructor: bool = False) -> Iterator[str]:
    public = getattr(e2exact, name)
    yield f"### class {name}"
    if constructor:
        yield _signature(name, public)
    yield from _docstring(public)


def _docstring(public: Any) -> Iterator[str]:
    for section in griffe.Docstring(inspect.getdoc(public) or "").parse("google", warnings=False):
        match section:
            case griffe.DocstringSectionText():
                yield _with_links(section.value)
            case griffe.DocstringSectionParameters():
                yield _members("Parameter", [(one.name, one) for one in section.value])
            case griffe.DocstringSectionAttributes():
                yield _members("Attribute", [(one.name, one) for one in section.value])
            case griffe.DocstringSectionFunctions():
                yield _members("Method", [(_call(public, one.name), one) for one in section.value])
            case _ if section.title != "Internal":
                raise ValueError(f"{public.__name__} has an unknown section {section.title!r}")


def _members(kind: str, members: list[tuple[str, griffe.DocstringElement]]) -> str:
    rows = [(f"`{label}`", _with_links(member.description)) for label, member in members]
    return table([kind, "Meaning"], rows)


def _call(owner: type, name: str) -> str:
    """Show how a method is called. A class method has its class in front."""
    method = getattr(owner, name)
    prefix = f"{owner.__name__}." if inspect.ismethod(method) else ""
    parameters = [text for text in _parameters(method) if text != "self"]
    return f"{prefix}{name}({', '.join(parameters)})"


def _signature(name: str, public: Callable[..., Any]) -> str:
    """Show a call as a block of code. A long one is broken between its parameters."""
    ending = ")" if inspect.isclass(public) else f") -> {_returned_type(public)}"
    parameters = _parameters(public)
    text = f"{name}({', '.join(parameters)}{ending}"
    if len(text) > LINE_LENGTH:
        lines = ["   "]
        for parameter in parameters:
            if len(f"{lines[-1]} {parameter},") > LINE_LENGTH:
                lines.append("   ")
            lines[-1] += f" {parameter},"
        text = "\n".join([f"{name}(", *lines, ending])
    return f"```text\n{text}\n```"


def _parameters(function: Callable[..., Any]) -> list[str]:
    """List the parameters with their defaults, and a `*` before those that are keywords only."""
    parameters = inspect.signature(function).parameters.values()
    bare = inspect.Signature([one.replace(annotation=one.empty) for one in parameters])
    inside = str(bare)[1:-1].replace("'", '"')
    return inside.split(", ") if inside else []


def _returned_type(function: Callable[..., Any]) -> str:
    annotation = get_type_hints(function)["return"]
    if choices := getattr(annotation, "__constraints__", ()):
        return " | ".join(choice.__name__ for choice in choices)
    return re.sub(r"(\w+\.)+", "", inspect.formatannotation(annotation))


def _keyword_sets(function: Callable[..., Any]) -> list[str]:
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            (typed_dict,) = get_args(parameter.annotation)
            return [text for key, text in KEYWORD_SETS.items() if key in typed_dict.__annotations__]
    return []


def _links(names: list[str]) -> str:
    def link(name: str) -> str:
        anchor = f"class-{name.lower()}" if inspect.isclass(getattr(e2exact, name)) else name
        return f"[`{name}`](#{anchor})"

    return ", ".join(map(link, names))


def _with_links(text: str) -> str:
    return re.sub(r"docs/([\w-]+\.md(#[\w-]+)?)", lambda found: _link_to_page(found[1]), text)


def _link_to_page(target: str) -> str:
    """Name the link after the file, so that a page's new title changes nothing here."""
    return f"[{target.partition('#')[0]}]({target})"
