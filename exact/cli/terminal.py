"""Lays an answer out for a terminal. What is piped is left exactly as it is."""

import os
import re
import shutil
import sys
import textwrap

# Terminals built on VTE ignore a longer hyperlink.
_LONGEST_HYPERLINK = 2083
_PROGRAMS_WITH_HYPERLINKS = {"iTerm.app", "WezTerm", "vscode", "ghostty"}
_TERMS_WITH_HYPERLINKS = {"xterm-kitty", "xterm-ghostty", "alacritty", "foot", "wezterm"}
_FIRST_VTE_WITH_HYPERLINKS = 5002


def shows_hyperlinks() -> bool:
    """Return whether standard output is a terminal that is known to show hyperlinks.

    A terminal cannot be asked, and one without them would drop the address unseen. So any doubt
    means no. FORCE_HYPERLINK, which other programs also heed, overrides this with 1 or 0.
    """
    if not sys.stdout.isatty():
        return False
    if forced := os.environ.get("FORCE_HYPERLINK"):
        return forced != "0"
    term = os.environ.get("TERM", "")
    # A multiplexer inherits the variables of the terminal in which it was started.
    if term == "dumb" or term.startswith(("screen", "tmux")) or "TMUX" in os.environ:
        return False
    vte = os.environ.get("VTE_VERSION", "")
    return (
        term in _TERMS_WITH_HYPERLINKS
        or os.environ.get("TERM_PROGRAM") in _PROGRAMS_WITH_HYPERLINKS
        or "WT_SESSION" in os.environ
        or (vte.isdecimal() and int(vte) >= _FIRST_VTE_WITH_HYPERLINKS)
    )


def shown_link(url: str) -> str:
    """Return a short hyperlink to a board where that works, and else the whole address."""
    if len(url) > _LONGEST_HYPERLINK or not shows_hyperlinks():
        return url
    return f"\x1b]8;;{url}\x1b\\\x1b[4mOpen the board in the viewer\x1b[24m\x1b]8;;\x1b\\"


def fitted(line: str) -> str:
    """Break a line between its words, so that it fits the terminal."""
    width = shutil.get_terminal_size().columns
    if len(line) <= width or not sys.stdout.isatty():
        return line
    opening = re.match(r" *(- )?", line)
    indent = " " * (opening.end() if opening else 0)
    return textwrap.fill(
        line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
