"""Fills the templates of the pages that `certify`, `report` and `hunt` write."""

import textwrap
from functools import cache
from typing import TYPE_CHECKING

from e2exact.board.runtime.wording import as_markdown, plural
from e2exact.checking.folders import CHECKER, MARK

if TYPE_CHECKING:
    from jinja2 import Environment

# Mailing lists leave lines of this length alone, also when they are quoted in a reply.
_MAIL_COLUMNS = 72


def render(file_name: str, package: str = "e2exact.checking", **values: object) -> str:
    """Fill the package's template of the page with this name. In HTML, every value is escaped."""
    return _environment(package).get_template(f"{file_name}.jinja").render(values)


@cache
def _environment(package: str) -> "Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(as_markdown=as_markdown, plural=plural, wrap=_wrap)
    environment.globals.update(CHECKER=CHECKER, MARK=MARK)
    return environment


def _wrap(text: str, bullet: str = "") -> str:
    return textwrap.fill(
        " ".join(text.split()),
        _MAIL_COLUMNS,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_on_hyphens=False,
    )
