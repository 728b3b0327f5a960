"""Commands that write a folder for others to check: certify and report."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import e2exact
from e2exact.board.runtime.wording import plural
from e2exact.cli.advice import more_time, next_steps
from e2exact.cli.jobs import Invocation, exit_code
from e2exact.cli.options import (
    BoardArgument,
    CluesOption,
    JsonOption,
    LimitOptions,
    OutputOptions,
    ReadOptions,
)
from e2exact.cli.output import BAD_INPUT, note
from e2exact.cli.printing import Answer
from e2exact.cli.reference import OUTPUT


def certify(
    result: Annotated[
        str, Argument(metavar="RESULT", help="A .json file that a command saved with -o.")
    ],
    folder: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            metavar="FOLDER",
            help="Write into this folder, which is made if need be. This option is required.",
            rich_help_panel=OUTPUT,
        ),
    ],
    as_json: JsonOption = False,
) -> None:
    """Write a folder with which anyone can check a result.

    This audits a saved result, and writes it into a folder together with a stand-alone checker and
    a README that says how to run it. Whoever checks it need not install e2exact.

    Examples:
        e2exact certify best.json -o claim
    """

    def work() -> Answer:
        names = [path.name for path in e2exact.certify_folder(result, folder)]
        lines = [f"Wrote {', '.join(names)} in {folder}. README.md says how to check the claim."]
        return Answer({"folder": str(folder), "files": names}, lines)

    Invocation(OutputOptions(as_json=as_json)).run(work)


def report(
    source: BoardArgument,
    read: ReadOptions,
    limits: LimitOptions,
    folder: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FOLDER",
            help="Write the pages, the pictures and the results into this folder. Without it, "
            "the report is printed as Markdown.",
            rich_help_panel=OUTPUT,
        ),
    ] = None,
    clues: CluesOption = "keep",
    as_json: JsonOption = False,
) -> None:
    """Prove all that time allows about a board, on pages to post.

    This tries the bands along each side and the cells near the breaks, and checks each result
    again. It writes one HTML page, plain text for a mailing list, and Markdown. It runs for at most
    120 s unless you give a limit.

    Examples:
        e2exact report cas-437 --time-limit 30 -o report
    """
    from e2exact.board.clues import pin_clues
    from e2exact.checking.folders import HTML_PAGE, MARKDOWN_PAGE, TEXT_PAGE
    from e2exact.checking.report import report_on
    from e2exact.instances.loading import name_of

    board = pin_clues(read.load(source), clues)

    def work() -> Answer:
        with limits.live() as live:
            found, failure = report_on(
                board, name_of(board, source), folder, live, [source, *read.files]
            )
        code = exit_code(interrupted=found.interrupted)
        if failure:
            note(f"error: {failure}")
            code = BAD_INPUT
        if folder is None or failure:
            page = None if as_json else found.page().encode(errors="replace")
            return Answer(found.to_json(), code=code, raw=page)
        lines = [found.headline]
        lines += [f"{claim.text} (witness: {claim.witness})." for claim in found.claims]
        if found.open:
            lines.append(
                f"The pages also list what stays open: {plural(len(found.open), 'region')}."
            )
        lines.append(f"Wrote {HTML_PAGE}, {TEXT_PAGE} and {MARKDOWN_PAGE} in {folder}.")
        better = found.best if found.best is not board else None
        advice = next_steps(f"{more_time(limits)} to prove more") if found.open else []
        return Answer(found.to_json(), lines, better, code, advice=advice)

    Invocation(OutputOptions(as_json=as_json), watches_clock=True, saved_in=folder).run(work)
