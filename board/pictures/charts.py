"""Charts by matplotlib, as SVG. That library takes long to import, so only drawing imports it."""

import io
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = {
    # Text stays text in the file, and a dollar sign in a user's text is no mathematics.
    "svg.fonttype": "none",
    "text.parse_math": False,
    "text.usetex": False,
    # With a fixed salt, the same figures give the same file.
    "svg.hashsalt": "e2exact",
}


def chart_svg(draw: Callable[["Figure"], None], inches: tuple[float, float]) -> str:
    """Have `draw` fill a figure of this width and height, and return that as a file's text."""
    import matplotlib
    from matplotlib.figure import Figure

    text = io.StringIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # The viewer draws the text, with fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(inches, layout="constrained")
        draw(figure)
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()
