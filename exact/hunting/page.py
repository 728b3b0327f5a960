"""A hunt's page: its best board, its scores against its work, and a forecast."""

from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from e2exact.board.clues import describe_clues
from e2exact.board.pictures import Picture
from e2exact.board.pictures.charts import chart_svg
from e2exact.board.runtime.wording import duration
from e2exact.checking.folders import HTML_PAGE
from e2exact.checking.templating import render
from e2exact.hunting.standing import Standing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The first narrow beams score far less than the rest, and would squash the plot.
_POINTS_SHOWN = 10
_PLOT_INCHES = 6.4, 4.4


def page(standing: Standing, kept_boards: int) -> str:
    """Return the page of a hunt that has a board."""
    board, ledger = standing.board, standing.ledger
    assert board is not None
    return render(
        HTML_PAGE,
        "e2exact.hunting",
        standing=standing,
        board=board,
        clues=describe_clues(board),
        board_svg=Picture.of_board(board).svg(),
        # A page takes the picture itself, without the lines that begin a file of one.
        plot_svg="<svg" + plot_svg(standing).partition("<svg")[2],
        worked=duration(ledger.saved_seconds),
        since_gain=duration(max(0.0, ledger.saved_seconds - ledger.rises[-1][0])),
        kept_boards=kept_boards,
        written=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z"),
    )


def plot_svg(standing: Standing) -> str:
    """Draw the best score so far, the score of each beam, and the forecast, against the nodes."""
    return chart_svg(partial(_plot, standing), _PLOT_INCHES)


def _plot(standing: Standing, figure: "Figure") -> None:
    record, ahead, axes = standing.record, standing.forecast, figure.add_subplot()
    nodes_at_last_gain, best_score = record.gains[-1]
    # The trials count only once they have ended, and a kill takes some work back.
    nodes_now = max(standing.nodes, nodes_at_last_gain)
    nodes, scores = zip(*record.gains, (nodes_now, best_score), strict=True)
    axes.step([max(1, work) for work in nodes], scores, where="post", label="best so far")
    beam_ends = [beam.total_nodes for beam in record.beams]
    axes.plot(beam_ends, [beam.score for beam in record.beams], "o", label="a finished beam")
    if ahead:
        line = [nodes_now, ahead.nodes], [best_score, ahead.score]
        style = {"color": "grey", "marker": "o", "fillstyle": "none", "markevery": [1]}
        axes.plot(*line, ":", label="forecast, not measured", **style)  # type: ignore[arg-type]
    axes.set(xscale="log", xlabel="work, in nodes", ylabel="score")
    # The usual labels are written as mathematics, which is switched off.
    axes.xaxis.set_major_formatter("{x:.0e}")
    axes.xaxis.set_minor_formatter("")
    axes.set_ylim(max(scores[0], best_score - _POINTS_SHOWN) - 0.5, best_score + 1.5)
    axes.locator_params(axis="y", integer=True)
    axes.legend(loc="lower right")
