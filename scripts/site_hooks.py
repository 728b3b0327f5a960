"""MkDocs hooks that bring the README and the notebooks into the site.

Links are written for GitHub, where they are relative to the repository. The site's root is `docs/`
instead, so each relative link is pointed to where its target lies in the site.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from nbconvert import MarkdownExporter

ROOT = Path(__file__).resolve().parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))

# The site's name for each page from outside docs/. MkDocs would take README.md for the index.
PAGES = {"README.md": "overview.md"} | {
    f"notebooks/{path.name}": f"notebooks/{path.stem}.md" for path in NOTEBOOKS
}
SOURCES = {page: source for source, page in PAGES.items()}
FOLDERS = {"docs": "index.md", "notebooks": PAGES[f"notebooks/{NOTEBOOKS[0].name}"]}

# The target of a link or of a picture, unless it has a scheme or is only an anchor.
RELATIVE_TARGET = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    files.append(File.generated(config, PAGES["README.md"], content=readme))
    for path in NOTEBOOKS:
        page, resources = MarkdownExporter().from_filename(
            str(path), resources={"output_files_dir": path.stem}
        )
        files.append(File.generated(config, PAGES[f"notebooks/{path.name}"], content=page))
        for name, picture in resources["outputs"].items():
            files.append(File.generated(config, f"notebooks/{name}", content=picture))
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    in_site = page.file.src_uri
    in_repository = SOURCES.get(in_site, f"docs/{in_site}")

    def moved(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(in_repository), link[0]))
        if target.startswith("docs/"):
            place = target.removeprefix("docs/")
        elif target in PAGES | FOLDERS:
            place = (PAGES | FOLDERS)[target]
        else:
            return link[0]  # MkDocs finds a notebook's pictures, and reports anything else.
        return posixpath.relpath(place, posixpath.dirname(in_site) or ".")

    return RELATIVE_TARGET.sub(moved, markdown)
