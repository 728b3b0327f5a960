"""The `e2exact` command: its subcommands, and how failures become exit codes."""

import gc
import logging
import sys
import traceback
from collections.abc import Callable, Sequence

import typer

from e2exact.board.runtime.errors import OUT_OF_MEMORY, InputError
from e2exact.board.runtime.signals import SIGNALS, is_interrupt
from e2exact.cli import (
    benching,
    building,
    hunting,
    inspecting,
    modelling,
    proving,
    publishing,
    ranking,
    suites,
    tools,
    watching,
)
from e2exact.cli.groups import with_option_groups
from e2exact.cli.heartbeat import HEARTBEAT
from e2exact.cli.help_pages import CommandPage, ProgramPage
from e2exact.cli.output import BAD_INPUT, BUG, INTERRUPTED, note, notes_for_warnings
from e2exact.cli.streams import protect_standard_streams

COMMAND_GROUPS: dict[str, Sequence[Callable[..., None]]] = {
    "Prove something about a board": (
        proving.band,
        proving.rigidity,
        proving.solve,
        proving.count,
        ranking.rank,
        modelling.recombine,
    ),
    "Check and publish a result": (modelling.verify, publishing.certify, publishing.report),
    "Build a good board": (
        building.mosaic,
        hunting.hunt,
        building.backtrack,
        building.chain,
        building.improve,
    ),
    "Use your own solver": (modelling.encode, modelling.decode, suites.suite, benching.bench),
    "Look at boards, puzzles and running jobs": (
        inspecting.score,
        inspecting.show,
        inspecting.info,
        watching.status,
        tools.diff,
        tools.moves,
        tools.domains,
    ),
    "Get and convert files": (inspecting.convert, inspecting.generate, inspecting.fetch),
}

_ABOUT = """Exact methods for Eternity II and other edge-matching puzzles.

A board scores one point for each edge whose two colours match, and 480 is perfect for Eternity II.
An edge that does not match is called a break.

Examples:
    e2exact band cas-437 --rows 7-8 -o best.json
    e2exact verify best.json
    e2exact mosaic official --time-limit 10
"""

app = typer.Typer(
    cls=ProgramPage,
    name="e2exact",
    help=_ABOUT,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _title, _commands in COMMAND_GROUPS.items():
    for _command in _commands:
        app.command(cls=CommandPage, rich_help_panel=_title)(with_option_groups(_command))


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
    """Declare the options that stand before a subcommand."""


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit code."""
    with SIGNALS.caught(), notes_for_warnings():
        try:
            code = _run(arguments)
        except (KeyboardInterrupt, typer.Abort):
            code = INTERRUPTED
        except Exception as error:
            # A library that is interrupted while it loads may report a failed import instead.
            broke_an_import = SIGNALS.received and isinstance(error, ImportError)
            if not (is_interrupt(error) or broke_an_import):
                raise
            code = INTERRUPTED
        return 128 + SIGNALS.received if SIGNALS.received else code


def _run(arguments: Sequence[str]) -> int:
    try:
        return app(list(arguments) or ["--help"], prog_name="e2exact", standalone_mode=False) or 0
    except InputError as error:
        note(f"error: {error}")
    except typer.TyperException as error:
        note(f"error: {error.format_message().rstrip('.')}; see --help")
    except MemoryError:
        note(f"error: {OUT_OF_MEMORY}, or name a smaller region")
    return BAD_INPUT


def _report_unraisable(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python prints a signal that strikes a destructor, and goes on. The clocks still heed it."""
    if not is_interrupt(unraisable.exc_value):
        sys.__unraisablehook__(unraisable)


def main() -> None:
    sys.unraisablehook = _report_unraisable
    protect_standard_streams()
    if sys.stderr.isatty():
        logging.getLogger("e2exact").setLevel(logging.INFO)
    # Collecting numba's many objects, during import and at exit, would cost a fifth of a short run.
    gc.set_threshold(100_000)
    try:
        with HEARTBEAT.beating():
            code = run(sys.argv[1:])
    except Exception:
        # Python's own code for this, 1, would say that `verify` rejects.
        traceback.print_exc()
        code = BUG
    gc.freeze()
    sys.exit(code)
