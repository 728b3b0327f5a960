"""The layout of the folders that `certify` and `report` write, and that `verify` reads."""

import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, check_writable, write_text
from e2exact.board.runtime.wording import printable
from e2exact.instances.saving import check_not_input

CHECKER = "e2check.py"
# `certify` writes these.
README, CERTIFIED = "README.md", "result.json"
# `report` writes these.
MARKDOWN_PAGE, HTML_PAGE, TEXT_PAGE = "report.md", "index.html", "report.txt"
BOARD_PICTURE, BETTER_PICTURE, RESULTS = "board.png", "better.png", "results"

# Each page ends with these words, so that no page of the user's own is ever written over.
MARK = "Written by e2exact."
_PAGES = (README, MARKDOWN_PAGE, HTML_PAGE, TEXT_PAGE)
_RESULT_ON_A_PAGE = re.compile(rb"\((results/the-[a-z0-9-]+\.json)\)")


def prepare_folder(folder: FilePath, names: Sequence[str], inputs: Sequence[object]) -> Path:
    """Make the folder, and refuse it if files of these names could not be written there."""
    target = Path(folder)
    try:
        target.mkdir(parents=True, exist_ok=True)
        pages = [target / name for name in names if name in _PAGES]
        foreign = [p for p in pages if p.is_file() and MARK.encode() not in p.read_bytes()]
    except OSError as error:
        raise InputError(
            f"cannot make the folder {folder}: {error.strerror}", "name another"
        ) from error
    if foreign:
        raise InputError(f"{foreign[0]} is not one that e2exact wrote", "name another folder")
    for name in names:
        check_writable(target / name)
        check_not_input(target / name, *inputs)
    return target


def prepare_report_folder(folder: FilePath, inputs: Sequence[object]) -> Path:
    names = [MARKDOWN_PAGE, HTML_PAGE, TEXT_PAGE, BOARD_PICTURE, BETTER_PICTURE, CHECKER]
    target = prepare_folder(folder, names, inputs)
    prepare_folder(target / RESULTS, [], [])
    for path in (target / RESULTS).glob("the-*.json"):
        check_not_input(path, *inputs)
    return target


def write_checker(folder: Path) -> None:
    write_text(folder / CHECKER, files(__package__).joinpath(CHECKER).read_text(encoding="utf-8"))


def results_on_the_page(folder: Path) -> list[str]:
    """List the result files to which the folder's report links, in the order of the page."""
    page = folder / MARKDOWN_PAGE
    try:
        text = page.read_bytes() if page.is_file() else b""
    except OSError as error:
        raise InputError(f"cannot read {page}: {error.strerror}", "name another folder") from error
    return list(dict.fromkeys(name.decode() for name in _RESULT_ON_A_PAGE.findall(text)))


def results_in(folder: Path) -> list[str]:
    """List the results of a published folder, relative to it. Refuse it if one is missing."""
    names = results_on_the_page(folder)
    present = _files_in(folder)
    for name in names:
        if name not in present:
            raise InputError(
                f"{folder / name} is missing, though {MARKDOWN_PAGE} names it", "use a whole copy"
            )
    for name in present:
        in_results = name.startswith(f"{RESULTS}/") and name.endswith(".json")
        if (in_results or name == CERTIFIED) and name not in names:
            names.append(name)
    if not names:
        raise InputError(
            f"the folder {folder} holds no {CERTIFIED} and no {RESULTS}/*.json",
            "name a saved result, or a folder in which certify or report has put one",
        )
    return names


def other_files(folder: Path, results: Sequence[str]) -> tuple[str, ...]:
    """List the folder's pages, pictures and whatever else is not a result or a DRAT proof."""
    others = (name for name in _files_in(folder) if name not in results)
    return tuple(printable(name) for name in others if not name.endswith(".drat"))


def _files_in(folder: Path) -> list[str]:
    """List the files of the folder and of its `results`, but no hidden ones, such as drafts."""
    try:
        paths = [
            path for path in (*folder.glob("*"), *folder.glob(f"{RESULTS}/*")) if path.is_file()
        ]
    except OSError as error:
        raise InputError(
            f"cannot read {folder}: {error.strerror}", "name another folder"
        ) from error
    visible = [path for path in paths if not path.name.startswith(".")]
    return sorted(path.relative_to(folder).as_posix() for path in visible)
