import inspect
import re

import pytest
import typer

import e2exact
from e2exact.cli.app import app
from support.shared import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md")), *sorted(ROOT.glob("notebooks/*.ipynb"))]
COMMANDS = typer.main.get_command(app).commands


def read(path):
    return path.read_text(encoding="utf-8")


def prose(path):
    return re.sub(r"^```.*?^```", "", read(path), flags=re.S | re.M)


def links(text):
    """(file, anchor) of each relative link."""
    targets = re.findall(r"\]\(([^)\s]+)\)", text)
    return [target.partition("#")[::2] for target in targets if ":" not in target]


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), flags=re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))


def flags_of(command):
    names = (name for option in command.params for name in (*option.opts, *option.secondary_opts))
    return {name for name in names if name.startswith("-")}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_and_its_flags_are_documented(name):
    reference = read(DOCS / "commands.md")
    (row,) = re.findall(rf"^\| `{name} \[?[A-Z].*", reference, flags=re.M)
    missing = flags_of(COMMANDS[name]) - flags_in(reference)
    for guide, _ in links(row):
        if missing:
            missing -= flags_in(read(DOCS / guide))
    assert not missing


def test_the_reference_names_no_flag_that_does_not_exist():
    real = {"--help", "--version"}.union(*map(flags_of, COMMANDS.values()))
    assert flags_in(read(DOCS / "commands.md")) <= real


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    for file, anchor in links(prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def bare_signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
    return str(bare).replace("'", '"')


@pytest.mark.parametrize("name", e2exact.__all__)
def test_the_api_page_has_the_real_signature_or_attributes(name):
    public = getattr(e2exact, name)
    pattern = rf"^\| `{name}(\(.*?\))?` \|(.*)"
    ((signature, description),) = re.findall(pattern, read(DOCS / "api.md"), flags=re.M)
    if signature or inspect.isfunction(public):
        assert signature == bare_signature(public)
    else:
        promised = set(re.findall(r"`([a-z_]+)[`(]", description))
        assert promised <= {*dir(public), *getattr(public, "__annotations__", ())}
