"""`--help` is complete on its own, since the manual's reference is made from the same texts."""

import re
import shlex

import pytest
import typer

from e2exact.builders.presets.catalogue import NAMES
from e2exact.cli.app import app
from e2exact.cli.reference import command_groups
from e2exact.methods import METHODS

GROUPS = command_groups(app)
COMMANDS = {command.name: command for group in GROUPS.values() for command in group}
PARSERS = typer.main.get_command(app).commands


def words(text):
    return "".join(text.split())


def help_of(name, flag):
    options = [option for group in COMMANDS[name].options.values() for option in group]
    (found,) = [option.help for option in options if flag in re.split("[ ,]", option.term)]
    return found


@pytest.fixture(autouse=True)
def narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def test_the_first_page_has_every_command_in_a_group_with_its_whole_summary(cli):
    lines = cli("--help").out.splitlines()
    assert COMMANDS.keys() == PARSERS.keys()
    assert all(f"{title}:" in lines for title in GROUPS)
    for command in COMMANDS.values():
        assert any(line.split(None, 1) == [command.name, command.summary] for line in lines)
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_page_explains_every_option_in_whole_sentences(cli, name):
    command, page = COMMANDS[name], cli(name, "--help").out
    parameters = [*command.arguments, *(o for group in command.options.values() for o in group)]
    assert len(parameters) == len(PARSERS[name].params)
    for term, text in parameters:
        assert ("None" in term, text.endswith("."), len(text.split()) >= 4) == (False, True, True)
        assert words(term + text) in words(page)
    assert max(map(len, page.splitlines())) <= 80


@pytest.mark.parametrize("name", COMMANDS)
def test_an_option_states_the_default_that_it_has(name):
    for option in PARSERS[name].params:
        if option.default is not None and not getattr(option, "is_flag", True):
            assert f"Default: {option.default}" in option.help


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_examples_that_its_parser_accepts(name):
    assert COMMANDS[name].examples
    for example in COMMANDS[name].examples:
        program, command, *arguments = shlex.split(example)
        assert (program, command) == ("e2exact", name)
        PARSERS[name].make_context(name, arguments)


def test_the_help_names_every_method_and_preset():
    assert all(method in help_of("band", "--method") for method in METHODS)
    for command, presets in NAMES.items():
        assert all(preset in help_of(command, "--preset") for preset in presets)
