"""The cactus plot: how many formulas each solver solves within each time."""

import textwrap
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from e2exact.board.pictures.charts import chart_svg
from e2exact.board.runtime.files import write_text
from e2exact.board.runtime.wording import printable
from e2exact.experiments.comparison import Comparison, Entrant

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARKERS = "os^Dv*"
_DASHES = ("-", "--", ":", "-.")
_SHORTEST_SECONDS = 0.001  # A logarithmic axis has no 0.
_LABEL_COLUMNS, _LABEL_LINES = 70, 3
_WIDTH_INCHES, _AXES_INCHES, _LINE_INCHES = 7.5, 4.2, 0.22


def draw_cactus(comparison: Comparison, path: Path) -> None:
    labels = [_label(entrant) for entrant in comparison.entrants]
    legend_inches = _LINE_INCHES * sum(len(label.splitlines()) for label in labels)
    inches = _WIDTH_INCHES, _AXES_INCHES + legend_inches
    write_text(path, chart_svg(partial(_draw, comparison, labels), inches))


def _draw(comparison: Comparison, labels: list[str], figure: "Figure") -> None:
    from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

    entrants, limits = comparison.entrants, comparison.limits
    solvers = list(dict.fromkeys(run.solver for run in comparison.rows))
    encodings = list(dict.fromkeys(run.encoding for run in comparison.rows))
    axes = figure.add_subplot()
    axes.set_yscale("log")
    axes.axhline(limits.time_limit, color="grey", linewidth=0.8)
    curves = []
    for entrant in entrants:
        times = [max(seconds, _SHORTEST_SECONDS) for seconds in entrant.solving_times]
        kind = encodings.index(entrant.encoding)
        curves += axes.plot(
            range(1, len(times) + 1),
            times,
            color=f"C{solvers.index(entrant.solver)}",
            linestyle=_DASHES[kind % len(_DASHES)],
            marker=_MARKERS[kind % len(_MARKERS)],
            markersize=4,
        )
    axes.set_xlim(0, 1 + max((len(entrant.runs) for entrant in entrants), default=0))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda seconds, _: f"{seconds:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel("formulas solved")
    unit = "CPU seconds" if limits.cpu_time else "seconds"
    axes.set_ylabel(f"{unit} for each (the limit is {limits.time_limit:g})")
    axes.grid(alpha=0.3)
    if curves:
        legend = figure.legend(curves, ["label"] * len(curves), loc="outside lower center")
        # Given at first, a label that begins with an underscore would hide its curve.
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)


def _label(entrant: Entrant) -> str:
    label = f"{entrant.solver}, {entrant.encoding}" if entrant.encoding else entrant.solver
    if "wrong" in entrant.statuses:
        label = f"(gave a wrong answer) {label}"
    return textwrap.fill(
        printable(label), _LABEL_COLUMNS, max_lines=_LABEL_LINES, break_on_hyphens=False
    )
