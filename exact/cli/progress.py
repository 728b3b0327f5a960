"""Puts a running job's progress into words that need no manual."""

from e2exact.board.runtime.limits import Progress
from e2exact.board.runtime.wording import YEAR, duration, duration_range, plural

# A forecast beyond this only means that the job will not end.
_HOPELESS_SECONDS = 100 * YEAR


def describe_progress(progress: Progress, elapsed: float, subject: str = "") -> list[str]:
    """Return the parts of a line, the most important first, for a narrow terminal to choose from.

    `elapsed` is the seconds since the command began.
    """
    doing = f"{subject}: {progress.stage}" if subject else progress.stage
    if progress.fraction is not None:
        # Work that is still going on is never shown as 100% done.
        doing += f", {min(progress.fraction, 0.99):.0%} done"
    parts = [f"[{_clock_face(elapsed)}] {doing}"]
    if progress.score is not None:
        boards = f" ({plural(progress.boards, 'board')})" if progress.boards else ""
        parts.append(f"best score {progress.score}{boards}")
    if progress.seconds_left:
        parts.append(_time_left(*progress.seconds_left))
    if bounds := _bounds(progress.lower_bound, progress.breaks):
        parts.append(bounds)
    if progress.width:
        parts.append(f"keeping {progress.width:,} partial boards")
    if progress.seconds is not None and progress.seconds > elapsed + 1:
        parts.append(f"{duration(progress.seconds)} in all, with earlier runs")
    if progress.nodes_per_second:
        parts.append(f"{progress.nodes_per_second / 1e6:.1f} million nodes a second")
    return parts


def _clock_face(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def _time_left(shortest: float, longest: float) -> str:
    if shortest > _HOPELESS_SECONDS:
        return "too large to finish"
    if longest < 1:
        return "nearly done"
    shortest = max(1, round(shortest))
    if longest > YEAR:
        return f"{duration(shortest)} or far more to go"
    return f"{duration_range(shortest, round(longest))} to go"


def _bounds(lower_bound: int | None, breaks: int | None) -> str | None:
    if lower_bound is None:
        return None
    if breaks is None:
        return f"any filling has at least {plural(lower_bound, 'break')}" if lower_bound else None
    if breaks == lower_bound:
        return f"the best filling has {plural(breaks, 'break')}"
    return f"the best filling has {lower_bound} to {breaks} breaks"
