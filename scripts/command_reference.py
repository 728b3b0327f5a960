"""The reference of the commands, from the declarations that `--help` also prints."""

import inspect
from collections.abc import Iterator
from typing import Any

import typer
from tables import table

from e2exact.cli.app import app


def command_reference() -> Iterator[str]:
    """Yield the paragraphs of the page."""
    for name, command in typer.main.get_command(app).commands.items():
        yield f"### {name}"
        yield inspect.cleandoc(command.help)
        yield table(["Option", "Meaning"], map(_row, command.params))


def _row(parameter: Any) -> tuple[str, str]:
    flags = [*parameter.opts, *parameter.secondary_opts]
    return ", ".join(f"`{flag}`" for flag in flags), parameter.help or ""
