"""`report`: all that can be proved about a board in the time given, on pages that can be posted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from e2exact.board.board import Board
from e2exact.board.clues import pin_clues
from e2exact.board.public import LimitFields, public
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.limits import Limits
from e2exact.checking.findings import Report
from e2exact.checking.folders import prepare_report_folder
from e2exact.checking.survey import Survey
from e2exact.instances import Source, load_board
from e2exact.instances.loading import name_of

DEFAULT_SECONDS = 120.0


@public
def report(
    board: Source,
    folder: FilePath | None = None,
    *,
    clues: str = "keep",
    limits: Limits | None = None,
    **fields: Unpack[LimitFields],
) -> Report:
    """Look for a better board, prove bands and halos, and check each claim if time allows.

    The default time is two minutes. A node limit applies to each search of a region. A `folder`
    gets the pages, their pictures, the results and the checker, and is kept up to date all along.
    """
    pinned = pin_clues(load_board(board), clues)
    found, failure = report_on(pinned, name_of(pinned, board), folder, limits, [board])
    if failure:
        warn(str(failure))
    return found


def report_on(
    board: Board,
    name: str,
    folder: FilePath | None,
    limits: Limits | None,
    inputs: Sequence[object],
) -> tuple[Report, InputError | None]:
    """Return the report, and the error that kept it from being saved, if there was one.

    `inputs` are the files that were read, none of which may be written over.
    """
    if board.placed <= len(board.puzzle.clues):
        raise InputError("this is a puzzle with no piece placed", "name a board")
    limits = limits or Limits()
    if limits.time_limit is None:
        limits = replace(limits, time_limit=DEFAULT_SECONDS)
    if folder is not None:
        prepare_report_folder(folder, inputs)
    clock = Clock(limits)

    def so_far() -> Report:
        claims, still_open = tuple(survey.claims()), tuple(survey.open_regions())
        return Report(name, board, claims, still_open, clock.elapsed, clock.interrupted)

    def save() -> InputError | None:
        if folder is not None:
            try:
                with clock.paused():
                    so_far().save(folder)
            except InputError as error:
                return error
        return None

    survey = Survey(board, clock, save)
    with clock.interruptible():
        survey.run()
    failure = save()
    return so_far(), failure
