"""The `e2exact` command: its subcommands, and how failures become exit codes."""

import gc
import logging
import sys
from collections.abc import Sequence

import typer

from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import is_interrupt
from e2exact.cli import building, inspecting, modelling, proving
from e2exact.cli.groups import with_option_groups
from e2exact.cli.output import BAD_INPUT, INTERRUPTED, note

app = typer.Typer(
    help="Exact methods for Eternity II and other edge-matching puzzles.",
    add_completion=False,
    # Rich's help pages take longer to import than all the rest.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _module in (proving, modelling, building, inspecting):
    for _command in _module.COMMANDS:
        app.command()(with_option_groups(_command))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("e2exact"))
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Options that stand before a subcommand."""


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit code."""
    try:
        return app(list(arguments) or ["--help"], prog_name="e2exact", standalone_mode=False) or 0
    except InputError as error:
        note(f"error: {error}")
    except typer.TyperException as error:
        note(f"error: {error.format_message().rstrip('.')}; see --help")
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except SystemError as error:
        if not is_interrupt(error):
            raise
        return INTERRUPTED
    return BAD_INPUT


def main() -> None:
    if sys.stderr.isatty():
        logger = logging.getLogger("e2exact")
        logger.addHandler(logging.StreamHandler())
        logger.setLevel(logging.INFO)
    # Collecting numba's many objects, during import and at exit, would cost a fifth of a short run.
    gc.set_threshold(100_000)
    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)
