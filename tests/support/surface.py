"""What programs can rely on, as lines of text. `tests/released.txt` holds the released ones.

To add a release's new lines, in `tests/`: python -m support.surface
"""

import contextlib
import inspect
import io
import json
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

import typer

import e2exact
from e2exact.cli.app import app, run
from support.shared import ROOT, SAMPLES

RELEASED = ROOT / "tests" / "released.txt"

# The contents of these fields are not promised, or are data.
_OPAQUE = {"statistics", "plan", "colour_counts"}
_BUILDERS = "mosaic", "chain", "backtrack", "improve"
_RUNS = {
    "generate": "generate 4 --damage 2 --clues 1 --seed 3 -o b.json",
    "band": "band cas-437 --bottom 2 --proof p.drat -o r.json",
    "band-estimate": "band b.json --top 2 --estimate",
    "band-batch": "band b.json absent --top 2",
    "rigidity": "rigidity b.json --radius 0-1",
    "rigidity-estimate": "rigidity b.json --estimate",
    "solve": "solve b.json",
    "count": "count b.json",
    "encode": "encode b.json -o b.cnf",
    "decode": "decode model-v1.cnf model-v1.out",
    "verify": "verify r.json",
    "recombine": "recombine b.json b.json",
    **{name: f"{name} b.json --node-limit 1000000" for name in _BUILDERS},
    "improve-proved": "improve result-v1.json --node-limit 10000000",
    "schedule": "backtrack b.json --print-schedule",
    "score": "score b.json",
    "score-batch": "score b.json absent",
    "show": "show b.json",
    "info": "info b.json",
    "convert": "convert b.json --to link",
    "band-all": "band b.json --top 2 --all",
    "band-constrained": "band b.json --top 2 --forbid 0,1=1 --target 24",
    "count-list": "count b.json --list",
    "decode-all": "decode model-v1.cnf model-v1.out --all",
    "rank-batch": "rank b.json absent --top 2",
    "certify": "certify r.json -o claim",
    "report": "report b.json -o page",
    "report-open": "report cas-437 --node-limit 1000",
    "diff": "diff b.json b.json",
    "moves": "moves b.json",
    "domains": "domains b.json --top 2",
    "info-expected": "info b.json --expected",
    "fetch": "fetch",
    "preset": "improve cas-437 --preset alns --print-preset",
    "seeds": "mosaic b.json --seeds 0-1 --node-limit 1000000",
}


class Documented(NamedTuple):
    """What the API's page promises of a name: whether it may be called, and a class's members."""

    called: bool
    members: list[str]


def documented():
    """Read each public name's section of docs/api.md, since that is what users rely on."""
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    found = {}
    for section in re.split(r"^#+ ", page, flags=re.M):
        if heading := re.match(r"(class )?(\w+)\n", section):
            is_class, name = heading.groups()
            rows = re.findall(r"^\| `(?:\w+\.)?(\w+)[`(]", section, flags=re.M)
            found[name] = Documented(f"```text\n{name}(" in section, rows if is_class else [])
    return found


def signatures():
    """Each parameter with its position, if it has one, and its default."""
    promises = documented()
    for name in e2exact.__all__:
        public = getattr(e2exact, name)
        yield f"name {name}"
        if promises[name].called:
            yield from _parameters(name, public)
        if inspect.isclass(public):
            # Our own base classes are not public, but what they derive from is.
            bases = [base for base in public.__mro__ if not base.__module__.startswith("e2exact")]
            yield f"base {name} {bases[0].__name__}"
            for member in promises[name].members:
                if has_member(public, member):
                    yield f"attribute {name}.{member}"
                if callable(getattr(public, member, None)):
                    yield from _parameters(f"{name}.{member}", getattr(public, member))


def has_member(cls, name):
    """A field without a default is only annotated, and an error's are set when it is made."""
    owner = cls() if issubclass(cls, Exception) else cls
    return hasattr(owner, name) or name in inspect.get_annotations(cls)


def _parameters(name, function):
    parameters = inspect.signature(function).parameters.values()
    yield f"callable {name}"
    for position, parameter in enumerate(parameters):
        place = position if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else "keyword"
        yield f"parameter {name} {parameter.name} {place}"
        if parameter.default is not parameter.empty:
            yield f"default {name} {parameter.name} {parameter.default!r}"
        elif parameter.kind != parameter.VAR_KEYWORD:
            yield f"required {name} {parameter.name}"


def flags():
    for name, command in typer.main.get_command(app).commands.items():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        yield f"arguments {name} {sum(argument.required for argument in arguments)} required"
        yield from (f"argument {name} {position}" for position in range(len(arguments)))
        for option in command.params:
            for flag in () if option in arguments else (*option.opts, *option.secondary_opts):
                yield f"flag {name} {flag}" + ("" if option.is_flag else " VALUE")


def fields():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for sample in ("model-v1.cnf", "model-v1.out", "result-v1.json"):
            Path(sample).write_bytes((SAMPLES / sample).read_bytes())
        for name, command in _RUNS.items():
            printed = io.TextIOWrapper(io.BytesIO(), write_through=True)
            with contextlib.redirect_stdout(printed):
                run([*command.split(), "--json"])
            text = printed.buffer.getvalue().decode()
            for line in text.splitlines() if "batch" in name else [text]:
                yield from (f"field {name} {path}" for path in _paths(json.loads(line)))


def _paths(value):
    if isinstance(value, list):
        for item in value:
            yield from _paths(item)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield key
            yield from (f"{key}.{path}" for path in _paths(None if key in _OPAQUE else inner))


def surface():
    return {*signatures(), *flags(), *fields()}


if __name__ == "__main__":
    lines = surface().union(RELEASED.read_text().splitlines() if RELEASED.exists() else ())
    RELEASED.write_text("".join(f"{line}\n" for line in sorted(lines)))
