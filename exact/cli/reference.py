"""The commands and their options as plain data, for `--help` and for the manual's reference.

    for title, commands in command_groups(app).items():
        for command in commands:
            print(command.name, command.summary, command.options)

A command's docstring gives its texts: a summary of one sentence, any further paragraphs, and last
a paragraph that opens with "Examples:", with one command line on each line.
"""

import inspect
from typing import Any, NamedTuple

import typer

# The groups of options, in the order in which a command's help shows them.
OWN = "Options"
REGION = "Region (give at most one; rows, columns and cells count from 0)"
RULES = "Clues and pins"
LIMITS = "Limits"
OUTPUT = "Output"
METHOD = "Method"
PRESETS = "Presets"
LONG_RUNS = "Long runs"
READING = "Reading the input (needed only if it is not recognised)"
OPTION_GROUPS = (OWN, REGION, RULES, LIMITS, OUTPUT, METHOD, PRESETS, LONG_RUNS, READING)

_EXAMPLES = "Examples:"


class Parameter(NamedTuple):
    """`term` is an argument or an option as it is typed, such as "-o, --output FILE"."""

    term: str
    help: str


class CommandHelp(NamedTuple):
    """`options` has the command's options under the title of each of their groups."""

    name: str
    usage: str
    summary: str
    paragraphs: list[str]
    examples: list[str]
    arguments: list[Parameter]
    options: dict[str, list[Parameter]]


def command_groups(app: typer.Typer) -> dict[str, list[CommandHelp]]:
    """Describe every command of `e2exact.cli.app.app`, under the title of its group."""
    return groups_of(typer.main.get_group(app))


def groups_of(program: Any) -> dict[str, list[CommandHelp]]:
    """Do as `command_groups` does, for the group of commands that Typer has made of the app."""
    groups: dict[str, list[CommandHelp]] = {}
    for command in program.commands.values():
        groups.setdefault(command.rich_help_panel, []).append(describe_command(command))
    return groups


def describe_command(command: Any) -> CommandHelp:
    blocks = inspect.cleandoc(command.help).split("\n\n")
    examples = []
    if blocks[-1].startswith(_EXAMPLES):
        examples = [line.strip() for line in blocks.pop().splitlines()[1:]]
    summary, *paragraphs = (" ".join(block.split()) for block in blocks)

    arguments = []
    options: dict[str, list[Parameter]] = {title: [] for title in OPTION_GROUPS}
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            arguments.append(Parameter(parameter.metavar, parameter.help))
        else:
            group = options[parameter.rich_help_panel or OWN]
            group.append(Parameter(_as_typed(parameter), parameter.help))

    usage = ["e2exact", command.name, *(argument.term for argument in arguments), "[OPTIONS]"]
    return CommandHelp(
        name=command.name,
        usage=" ".join(usage),
        summary=summary,
        paragraphs=paragraphs,
        examples=examples,
        arguments=arguments,
        options={title: group for title, group in options.items() if group},
    )


def _as_typed(option: Any) -> str:
    flags = ", ".join([*sorted(option.opts, key=len), *option.secondary_opts])
    return flags if option.is_flag else f"{flags} {option.metavar}"
