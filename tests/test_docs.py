import inspect
import re

import pytest
import typer
import write_reference

import e2exact
from e2exact.cli.app import app
from support.shared import ROOT
from support.surface import documented, has_member

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md")), *sorted(ROOT.glob("notebooks/*.ipynb"))]
COMMANDS = typer.main.get_command(app).commands
CLASSES = [name for name in e2exact.__all__ if name[0].isupper()]
FUNCTIONS = [name for name in e2exact.__all__ if name not in CLASSES]
PROMISES = documented()


def read(path):
    return path.read_text(encoding="utf-8")


def prose(path):
    return re.sub(r"^```.*?^```", "", read(path), flags=re.S | re.M)


def links(text):
    """(file, anchor) of each relative link."""
    targets = re.findall(r"\]\(([^)\s]+)\)", text)
    return [target.partition("#")[::2] for target in targets if ":" not in target]


def anchor_of(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def anchors(path):
    return set(map(anchor_of, re.findall(r"^#+ (.*)", prose(path), flags=re.M)))


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))


def flags_of(command):
    names = (name for option in command.params for name in (*option.opts, *option.secondary_opts))
    return {name for name in names if name.startswith("-")}


@pytest.mark.parametrize("page", write_reference.PAGES, ids=lambda page: page.name)
def test_the_generated_reference_is_current(page):
    is_current = read(page) == write_reference.current_text(page)
    assert is_current, "run: python scripts/write_reference.py"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_and_its_flags_are_documented(name):
    """A flag stands in the command's own section, or in a shared group to which that links."""
    _, *sections = re.split(r"^#+ ", read(DOCS / "commands.md"), flags=re.M)
    by_anchor = {anchor_of(section.partition("\n")[0]): section for section in sections}
    linked = [by_anchor[anchor] for file, anchor in links(by_anchor[name]) if not file]
    assert flags_of(COMMANDS[name]) <= flags_in(" ".join([by_anchor[name], *linked]))


@pytest.mark.parametrize("page", ["commands", "answers", "proofs", "endgames", "soundness"])
def test_the_manual_names_no_flag_that_does_not_exist(page):
    real = {"--help", "--version"}.union(*map(flags_of, COMMANDS.values()))
    assert flags_in(read(DOCS / f"{page}.md")) <= real


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    for file, anchor in links(prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@pytest.mark.parametrize("name", CLASSES)
def test_the_members_that_the_api_page_promises_exist(name):
    public, promised = getattr(e2exact, name), PROMISES[name]
    assert [member for member in promised.members if not has_member(public, member)] == []
    if promised.called:
        assert set(inspect.signature(public).parameters) <= set(promised.members)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_parameter_is_explained(name):
    """It is explained in the function's docstring, or among those that all functions share."""
    function = getattr(e2exact, name)
    assert PROMISES[name].called
    introduction = read(DOCS / "api.md").partition(write_reference.MARK)[0]
    shared = re.findall(r"^\| (`.*?`) \|", introduction, flags=re.M)
    explained = set(re.findall(r"`(\w+)[`(]", " ".join([*shared, function.__doc__])))
    explained |= set(re.findall(r"^ +(\w+): ", function.__doc__, flags=re.M))
    parameters = inspect.signature(function).parameters.values()
    assert {one.name for one in parameters if one.kind != one.VAR_KEYWORD} <= explained
