"""The reference of the commands, from the texts that `--help` also prints.

An option that many commands have word for word is described once, at the end of the page.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from tables import table

from e2exact.cli.app import app
from e2exact.cli.reference import OPTION_GROUPS, OWN, CommandHelp, Parameter, command_groups

# Each guide, with the commands that it covers.
GUIDES = {
    "proofs.md": "band rigidity solve count",
    "endgames.md": "band count rank",
    "checking.md": "verify certify report",
    "builders.md": "mosaic backtrack chain improve",
    "hunt.md": "hunt status",
    "presets.md": "mosaic backtrack improve",
    "recombine.md": "recombine",
    "sat.md": "encode decode",
    "long-runs.md": "status",
    "tools.md": "diff moves domains",
    "formats.md": "score show info convert generate fetch",
}
FEWEST_TO_SHARE = 5
FLAG = re.compile(r"(?<![\w-])(--[a-z][a-z-]*|-o\b)")


def command_reference() -> Iterator[str]:
    """Yield the paragraphs of the page."""
    groups = command_groups(app)
    commands = [command for group in groups.values() for command in group]
    shared = _shared_options(commands)

    yield "## All commands"
    yield table(
        ["Command", "What it does"],
        [(f"[`{command.name}`](#{command.name})", command.summary) for command in commands],
    )
    for title, group in groups.items():
        yield f"## {title}"
        for command in group:
            yield from _command(command, shared)

    yield "## Shared options"
    yield "Each command above says which of these it takes."
    for title, options in shared.items():
        heading, remark = _heading_and_remark(title)
        yield f"### {heading}"
        if remark:
            yield f"{remark.capitalize()}."
        yield _parameters("Option", options)


def _shared_options(commands: list[CommandHelp]) -> dict[str, list[Parameter]]:
    """Find the options that many commands have, under the title of each group."""
    shared = {}
    for title in OPTION_GROUPS:
        uses = Counter(option for command in commands for option in command.options.get(title, []))
        common = [option for option, count in uses.items() if count >= FEWEST_TO_SHARE]
        if common and title != OWN:
            shared[title] = common
    return shared


def _command(command: CommandHelp, shared: dict[str, list[Parameter]]) -> Iterator[str]:
    yield f"### {command.name}"
    yield f"`{command.usage}`"
    yield from map(_with_flags_as_code, [command.summary, *command.paragraphs])
    if guides := [page for page, names in GUIDES.items() if command.name in names.split()]:
        yield f"For a guide, see {' and '.join(f'[{page}]({page})' for page in guides)}."
    if command.examples:
        yield "\n".join(["```sh", *command.examples, "```"])

    own, links = list(command.arguments), []
    for title, options in command.options.items():
        group = shared.get(title, [])
        own += [option for option in options if option not in group]
        if taken := [option for option in options if option in group]:
            links.append(_link_to_group(title, taken, whole=len(taken) == len(group)))
    yield _parameters("Argument or option", own)
    if links:
        yield f"Its shared options are: {', '.join(links)}."


def _link_to_group(title: str, taken: list[Parameter], *, whole: bool) -> str:
    heading, _ = _heading_and_remark(title)
    link = f"[{heading.lower()}](#{heading.lower().replace(' ', '-')})"
    if whole:
        return link
    flags = ", ".join(f"`{FLAG.findall(option.term)[0]}`" for option in taken)
    return f"{link} (only {flags})"


def _heading_and_remark(title: str) -> tuple[str, str]:
    """A group's title may end with a remark in brackets."""
    heading, _, remark = title.removesuffix(")").partition(" (")
    return heading, remark


def _parameters(kind: str, parameters: Iterable[Parameter]) -> str:
    rows = [(f"`{term}`", _with_flags_as_code(text)) for term, text in parameters]
    return table([kind, "Meaning"], rows)


def _with_flags_as_code(text: str) -> str:
    return FLAG.sub(r"`\1`", text)
