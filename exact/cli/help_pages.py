"""Lays out `--help`: commands and options in named groups, with nothing cut off.

Typer draws groups only by means of Rich, which takes longer to import than all the rest.
"""

from collections.abc import Sequence
from typing import Any

from typer.core import TyperCommand, TyperGroup

from e2exact.cli.reference import describe_command, groups_of

# A longer term stands on a line of its own, so that the sentences beside the others have room.
_LONGEST_TERM = 20


class ProgramPage(TyperGroup):
    """This gives the page of `e2exact --help`."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        about = describe_command(self)
        formatter.write("Usage: e2exact COMMAND [OPTIONS]\n")
        _write_introduction(formatter, [about.summary, *about.paragraphs], about.examples)
        groups = groups_of(self)
        name_width = max(map(len, self.commands))
        for title, commands in groups.items():
            rows = [(command.name.ljust(name_width), command.summary) for command in commands]
            _write_group(formatter, title, rows)
        formatter.write_paragraph()
        formatter.write_text(
            "Run e2exact COMMAND --help for a command's options and examples, and "
            "e2exact --version for the version."
        )


class CommandPage(TyperCommand):
    """This gives the page of `e2exact COMMAND --help`."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        about = describe_command(self)
        formatter.write(f"Usage: {about.usage}\n")
        _write_introduction(formatter, [about.summary, *about.paragraphs], about.examples)
        if about.arguments:
            _write_group(formatter, "Arguments", about.arguments)
        for title, options in about.options.items():
            _write_group(formatter, title, options)


def _write_introduction(formatter: Any, paragraphs: list[str], examples: list[str]) -> None:
    for paragraph in paragraphs:
        formatter.write_paragraph()
        formatter.write_text(paragraph)
    if examples:
        with formatter.section("Examples"):
            # An example is never wrapped, so that it can be copied.
            for example in examples:
                formatter.write(f"  {example}\n")


def _write_group(formatter: Any, title: str, rows: Sequence[tuple[str, str]]) -> None:
    with formatter.section(title):
        formatter.write_dl(rows, col_max=_LONGEST_TERM)
