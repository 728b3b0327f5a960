"""Write the reference of the commands and of the Python API from the code.

    python scripts/write_reference.py

Each of the two pages starts with a part that is written by hand, and ends at `MARK`. This script
replaces what follows. The pages are committed, so that they can be read without building the site.
"""

from pathlib import Path

from api_reference import api_reference
from command_reference import command_reference

DOCS = Path(__file__).resolve().parents[1] / "docs"
MARK = "<!-- scripts/write_reference.py writes the rest of this page from the code. -->"
PAGES = {DOCS / "commands.md": command_reference, DOCS / "api.md": api_reference}


def current_text(page: Path) -> str:
    """Return what the page should say of today's code."""
    introduction, _ = page.read_text(encoding="utf-8").split(MARK)
    return "\n\n".join([introduction + MARK, *PAGES[page]()]) + "\n"


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(current_text(path), encoding="utf-8")
