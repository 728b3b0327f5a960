"""`rank`: reads the boards, lets them race, and returns the standings."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Unpack

from e2exact.board.board import Board
from e2exact.board.constraints import Ban, in_order
from e2exact.board.problem import check_target
from e2exact.board.public import RegionAndLimitFields, public
from e2exact.board.puzzle import Clue
from e2exact.board.region import Region
from e2exact.board.run import Method
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Limits, Progress
from e2exact.instances import Source, iter_boards
from e2exact.instances.several import each_source
from e2exact.methods import resolve_method
from e2exact.ranking.entering import ProblemMaker, RankingQuestion
from e2exact.ranking.field import Field
from e2exact.ranking.journal import open_journal
from e2exact.ranking.race import Race
from e2exact.ranking.standings import Ranking, Scopes
from e2exact.regions import thinner_provable_band
from e2exact.search.tuning import TUNING

DEFAULT_KEEP = 10
DEFAULT_SECONDS = 60.0
SECONDS_A_BOARD = 0.05

LabelledBoards = Iterable[tuple[str, Board | InputError]]


@public
def rank(
    boards: Source | Iterable[Source],
    region: Region | None = None,
    *,
    target: int | None = None,
    keep: int | None = None,
    clues: str = "keep",
    pins: Iterable[Clue] = (),
    bans: Iterable[Ban] = (),
    method: str | Method = "auto",
    limits: Limits | None = None,
    **fields: Unpack[RegionAndLimitFields],
) -> Ranking:
    """Refill the region of each board, full or partial, and order the boards by their scores.

    Without a limit, this takes a minute, or 50 ms a board if that is more. See
    docs/endgames.md#rank.

    Args:
        target: Drop a board once it is proved unable to reach this score.
        keep: Drop a board once it is proved unable to beat this many others. The default is 10 if
            there is no target.
    """
    rules = in_order(pins, bans)

    def labelled() -> Iterator[tuple[str, Board | InputError]]:
        for number, source in enumerate(each_source(boards), 1):
            has_a_name = isinstance(source, str | os.PathLike)
            for label, board in iter_boards(source):
                yield (label if has_a_name else f"board {number}"), board

    question = RankingQuestion(region, clues, lambda _: rules)
    return rank_boards(labelled(), question, target, keep, method, limits)


def rank_boards(
    boards: LabelledBoards,
    question: RankingQuestion,
    target: int | None,
    keep: int | None,
    method: str | Method,
    limits: Limits | None,
) -> Ranking:
    chosen, limits = resolve_method(method), limits or Limits()
    if chosen.name != "search":
        raise InputError("only the search can rank", "leave out --method, --solver and --encoding")
    if keep is not None and not 1 <= keep <= 10**9:
        raise InputError(f"cannot keep {keep} boards", "use 1 or more, up to a billion")
    if keep is None and target is None:
        keep = DEFAULT_KEEP

    field = Field()
    with open_journal(chosen.checkpoint, field) as journal:
        race = Race(field, journal, target, keep)
        reading = Clock(_with_a_limit(limits, boards=0))
        maker = ProblemMaker(question, journal, reading)
        scopes = _admit(boards, maker, race, reading)
        clock = Clock(_with_a_limit(limits, field.size).less(maker.seconds))
        seconds = maker.seconds + race.run(clock, chosen.scheduler)
    ranking = Ranking(field, race.bar, scopes, keep, seconds, clock.interrupted, clock.failure)
    with clock.interruptible():
        return replace(ranking, suggestion=_suggestion(ranking, field, clock))
    return ranking  # Ctrl-C came while the suggestion was being worked out.


def _suggestion(ranking: Ranking, field: Field, clock: Clock) -> Region | None:
    """If nothing was decided, find a thinner band that the same limits could decide."""
    if clock.stopped_by or ranking.verdicts["optimal"] or ranking.verdicts["dropped"]:
        return None
    best = next(iter(ranking)).result
    seconds = clock.nodes / TUNING.typical_rate
    if not clock.repeatable:
        seconds = ranking.seconds * clock.threads
    if best is None or best.board is None or not seconds:
        return None
    return thinner_provable_band(best.board, len(best.cells), seconds / field.count_groups())


def _with_a_limit(limits: Limits, boards: int) -> Limits:
    if limits.time_limit is not None or limits.node_limit is not None:
        return limits
    return replace(limits, time_limit=max(DEFAULT_SECONDS, SECONDS_A_BOARD * boards))


def _admit(boards: LabelledBoards, maker: ProblemMaker, race: Race, clock: Clock) -> Scopes:
    """Enter every board. A bad one is listed with its error, unless all of them are bad."""
    field, scopes = race.field, Scopes()
    clock.watch(lambda _: Progress(stage=f"reading boards, {field.size:,} so far"))
    for source, board in boards:
        clock.tick()
        if isinstance(board, InputError):
            field.add_error(source, board)
            continue
        if race.target is not None:
            check_target(race.target, board.puzzle)
        try:
            problem = maker.problem_of(board)
            problem.whole_top_score()  # This refuses a region that leaves other cells empty.
        except InputError as error:
            field.add_error(source, error)
        else:
            scopes.add(problem)
            race.admit(source, problem)
    if field.size == 0:
        raise InputError("there is no board", "name one")
    if field.count_errors() == field.size:
        ((_, first_error),) = field.errors(most=1)
        raise InputError(first_error)
    return scopes
