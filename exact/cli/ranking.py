"""The command `rank`."""

import json
import sys
from collections.abc import Iterator
from typing import Annotated

from typer import Option

import e2exact
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import atomic_writer
from e2exact.board.runtime.signals import SIGNALS
from e2exact.cli.advice import SMALLER_REGION, go_on, next_steps
from e2exact.cli.heartbeat import HEARTBEAT
from e2exact.cli.jobs import Invocation, error_line, exit_code
from e2exact.cli.options import (
    BoardsArgument,
    CluesOption,
    LimitOptions,
    MethodOptions,
    OutputOptions,
    ReadOptions,
    RegionOptions,
    RuleOptions,
)
from e2exact.cli.output import BAD_INPUT, note
from e2exact.cli.printing import Answer
from e2exact.cli.proving import TargetOption
from e2exact.cli.streams import output_failure
from e2exact.running.store import check_nobody_appends

_ERRORS_TOLD = 10


def rank(
    boards: BoardsArgument,
    region: RegionOptions,
    method: MethodOptions,
    limits: LimitOptions,
    read: ReadOptions,
    out: OutputOptions,
    rules: RuleOptions,
    target: TargetOption = None,
    keep: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Drop a board once it is proved unable to beat the N best. Default: 10, or no "
            "such limit with --target.",
        ),
    ] = None,
    clues: CluesOption = "keep",
) -> None:
    """Find which of many boards can be finished best.

    This refills a region of each board as band does, and spends its time on the boards that may
    still come out on top. The boards may be full or partial. With --json or -o FILE.jsonl it gives
    one result for each board, the best first.

    The time limit is for all boards together: by default 60 s, or 50 ms for each board if that is
    more. The only method is search.

    Examples:
        e2exact rank cas-437 beam-466 --bottom 2
        e2exact rank boards.txt --top 3 --keep 5 -o ranked.jsonl
    """
    from e2exact.ranking.command import rank_boards
    from e2exact.ranking.entering import RankingQuestion

    invocation = Invocation(
        out, [*boards, *read.files], "itself", also_writes=[method.checkpoint], watches_clock=True
    )
    if out.output and out.output.suffix.lower() not in (".json", ".jsonl"):
        raise InputError("a ranking is saved as JSON lines", "end the name of -o in .jsonl")
    named = region.build()

    def labelled() -> "Iterator[tuple[str, e2exact.Board | InputError]]":
        for label, board in read.each(boards):
            if SIGNALS.received:
                raise KeyboardInterrupt
            yield label, board

    def pins_and_bans(puzzle: "e2exact.Puzzle") -> "tuple[list[e2exact.Clue], list[e2exact.Ban]]":
        own = rules.build(puzzle)
        return own["pins"], own["bans"]

    question = RankingQuestion(named, clues, pins_and_bans)

    def work() -> Answer:
        with limits.live() as live:
            ranking = rank_boards(labelled(), question, target, keep, method.build(), live)
        for source, error in ranking.errors(_ERRORS_TOLD):
            note(error_line(source, error))
        code = exit_code(decided=ranking.decided, interrupted=ranking.interrupted)
        if ranking.verdicts["error"] and not ranking.interrupted:
            code = BAD_INPUT
        try:
            if out.output:
                check_nobody_appends(out.output)
                with atomic_writer(out.output) as stream:
                    stream.writelines(_lines(ranking))
        except InputError:
            note(ranking.summary)
            _print_json_lines(ranking)
            raise
        if not out.as_json:
            advice = [] if ranking.decided else next_steps(go_on(limits, method), SMALLER_REGION)
            return Answer({}, str(ranking).split("\n"), code=code, advice=advice)
        _print_json_lines(ranking)
        note(ranking.summary)
        return Answer({}, raw=b"", code=code)

    invocation.run(work)


def _print_json_lines(ranking: "e2exact.Ranking") -> None:
    with HEARTBEAT.out_of_the_way():
        for line in _lines(ranking):
            sys.stdout.buffer.write(line)
            if output_failure():
                break


def _lines(ranking: "e2exact.Ranking") -> Iterator[bytes]:
    return (json.dumps(board.to_json()).encode() + b"\n" for board in ranking)
