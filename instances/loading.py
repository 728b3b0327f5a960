"""From whatever a user hands over to checked boards."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, Unpack

from e2exact.board.board import Board
from e2exact.board.clues import notes_on_clues
from e2exact.board.lifted import LiftedBoard
from e2exact.board.pictures.view import title_of
from e2exact.board.public import public
from e2exact.board.puzzle import Puzzle
from e2exact.board.result import Result
from e2exact.board.runtime.activity import activity
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import Doubt, InputError, warn
from e2exact.board.runtime.files import FilePath
from e2exact.instances.data import bundled_boards, bundled_text
from e2exact.instances.downloads import named_data
from e2exact.instances.formats import Format, et2, format_named, recognise_format
from e2exact.instances.formats.hints import read_hints
from e2exact.instances.official import names_official, official_puzzle
from e2exact.instances.parsing.assembly import assemble, recast, with_provenance
from e2exact.instances.parsing.content import Content, open_content
from e2exact.instances.parsing.conventions import Convention
from e2exact.instances.parsing.inference import parse_side_order
from e2exact.instances.parsing.long_files import LongFile
from e2exact.instances.parsing.parsed import FileEntry, Reading, located

Source = str | os.PathLike[str] | Board | Puzzle | Result


class ReadArguments(TypedDict, total=False):
    """The keywords of every function that reads a source.

    `puzzle` is the set to check a board's pieces against. `hints` is a file of clues. `format`,
    `side_order`, `rim` and `convention` override what would be inferred, and `on_note` hears what
    was inferred.
    """

    puzzle: Source | None
    format: str | None
    side_order: str | None
    rim: str | int | None
    hints: FilePath | None
    convention: str | None
    on_note: Callable[[str], None] | None


class Loaded(NamedTuple):
    """A board, and the result or the report that it came from if the source is a saved one."""

    board: Board
    result: Result | None = None
    report: Document | None = None


class _Item(NamedTuple):
    label: str
    load: Callable[[], Loaded]


@dataclass
class _Lazy(Sequence[_Item]):
    size: int
    make: Callable[[int], _Item]

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: Any) -> Any:
        return self.make(range(self.size)[index])


@public
def load_board(source: Source, **how: Unpack[ReadArguments]) -> Board:
    """Read the one board in `source`. `FILE#N` names one board of a file that has many.

    A puzzle gives its empty board, and a saved result gives its best board.
    """
    return load_one(source, **how).board


def load_lifted(source: Source, **how: Unpack[ReadArguments]) -> Board:
    """As `load_board`, but pieces whose rim is in the wrong place are lifted, with a note."""
    board = _only(source, _items(source, how, lifting=True)).board
    if not isinstance(board, LiftedBoard):
        return board
    (how.get("on_note") or warn)(f"{board.lying}; lifted those pieces")
    return Board(board.puzzle, board.placements)


def load_as_puzzle(source: Source) -> Board:
    """As `load_board`, but a list of pieces that is a board too gives its empty board."""
    board = load_board(source)
    if board.puzzle.provenance.laid != board.placements:
        return board
    return with_provenance(Board.empty(board.puzzle), laid=())


def load_one(source: Source, **how: Unpack[ReadArguments]) -> Loaded:
    return _only(source, _items(source, how))


def _only(source: Source, items: Sequence[_Item]) -> Loaded:
    if len(items) > 1:
        raise InputError(
            f"there are {len(items)} boards here", f"pick one, as in {_pick(source, 1)}"
        )
    return items[0].load()


@public
def load_puzzle(source: Source, **how: Unpack[ReadArguments]) -> Puzzle:
    """Read the pieces and the clues of `source`."""
    return load_board(source, **how).puzzle


@public
def load_boards(source: Source, **how: Unpack[ReadArguments]) -> list[Board]:
    """Read every board in `source`. The first bad one raises `InputError`."""
    boards: list[Board] = []
    for item in _items(source, how):
        with activity(f"reading boards, {len(boards):,} so far"):
            boards.append(item.load().board)
    return boards


@public
def iter_boards(
    source: Source, **how: Unpack[ReadArguments]
) -> Iterator[tuple[str, Board | InputError]]:
    """Yield a label and a board for each board in `source`. A bad board gives its error instead.

    Only a source that cannot be opened at all raises.
    """
    return each_board(source, how)


def each_board(
    source: Source, how: ReadArguments, *, lifting: bool = False
) -> Iterator[tuple[str, Board | InputError]]:
    """With `lifting`, a misplaced rim gives a `LiftedBoard` and no error."""
    for item in _items(source, how, lifting=lifting):
        try:
            yield item.label, item.load().board
        except InputError as error:
            yield item.label, error


def load_first(source: Source, **how: Unpack[ReadArguments]) -> Loaded:
    """For a look at a source, where the first of many boards will do. It may be a `LiftedBoard`."""
    items = _items(source, how, lifting=True)
    loaded = items[0].load()
    if len(items) > 1 and (tell := how.get("on_note")):
        tell(f"this is the first of {len(items)} boards; the next is {_pick(source, 2)}")
    return loaded


def name_of(board: Board, source: object = None) -> str:
    """What to call a board: its own name, or else that of its source, or else its score."""
    name = board.puzzle.name
    if isinstance(source, str | os.PathLike) and (not name or names_official(name)):
        given = os.fspath(source)
        if given in ("official", *bundled_boards(), *named_data()) or os.path.lexists(given):
            return Path(given).name
    if name and not (names_official(name) and board.placed > len(board.puzzle.clues)):
        return title_of(name)
    return f"a board that scores {board.score}" if board.score else "this puzzle"


def _pick(source: Source, number: int) -> str:
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
    return f"{name if name == '-' or os.path.lexists(name) else 'FILE'}#{number}"


@dataclass
class _Loader:
    """Reads the entries of one source, and tells each note once."""

    side_order: str | None
    rim: str | None
    on_note: Callable[[str], None] | None
    given: Puzzle | None = None
    convention: str | None = None
    hints: Content | None = None
    hints_convention: str | None = None
    lifting: bool = False
    lists_pieces: bool = False
    told: set[str] = field(default_factory=set)

    def items(self, source: Source, format: str | None) -> Sequence[_Item]:
        if source == "official":
            source = official_puzzle()
        if isinstance(source, Result):
            result, label = source, "the result"
            shown = result.board or result.problem.board
            return [_Item(label, lambda: Loaded(self._recast(label, shown).board, result))]
        if isinstance(source, Board | Puzzle):
            board = source if isinstance(source, Board) else Board.empty(source)
            label = board.puzzle.name or "the board"
            return [_Item(label, lambda: self._recast(label, board))]
        content = self._open(source)
        chosen = format_named(format) if format else None
        if isinstance(content, LongFile):
            return _Lazy(len(content), partial(self._line, content, chosen))
        if self.given:
            content = replace(content, size=(self.given.width, self.given.height))
        with located(content.label):
            if not chosen and self.convention and not content.is_json:
                chosen = format_named("et2" if et2.recognises(content) else "placements")
            chosen = chosen or recognise_format(content)
            entries = list(chosen.read(content))
            if not entries:
                raise InputError(f"it holds nothing in the format {chosen.name}", "check --format")
        self.lists_pieces = not chosen.holds_boards
        numbered = list(enumerate(entries, 1))
        if content.pick is not None:
            if not 1 <= content.pick <= len(entries):
                raise InputError(
                    f"{content.label} has no board {content.pick}", f"pick from 1 to {len(entries)}"
                )
            numbered = [numbered[content.pick - 1]]
        return [self._item(content, entry, n if len(entries) > 1 else 0) for n, entry in numbered]

    def _open(self, source: FilePath) -> Content | LongFile:
        # A file of the same name comes first, so that a new name breaks no user's command.
        if isinstance(source, str) and (source == "cas-437" or not os.path.lexists(source)):
            if source in bundled_boards():
                return Content(source, bundled_text(f"{source}.url"))
            if data := named_data().get(source):
                content = data.content()
                self._tell(source, [data.credit])
                return content
        return open_content(source)

    def _line(self, file: LongFile, chosen: Format | None, index: int) -> _Item:
        label = f"{file.label}:{file.line_number(index)}" if file.lines > 1 else file.label

        def load() -> Loaded:
            with located(label):
                content = Content(file.label, file.text(index), is_file=False)
                entries = list((chosen or recognise_format(content)).read(content))
                if len(entries) != 1:
                    raise InputError("it is not one board", "put one on each line")
            return self._item(content, entries[0], 0, label).load()

        return _Item(label, load)

    def _item(self, content: Content, entry: FileEntry, number: int, label: str = "") -> _Item:
        label = label or content.label
        if number:
            label += f":{entry.line}" if entry.line else f"#{number}"

        def load() -> Loaded:
            reading = Reading(self.side_order, self.rim, [], self.convention, self.given)
            line = entry.line if content.is_file else None
            with located(label, None if number else line):
                parsed = entry.read(reading)
                board = assemble(parsed, self.given, reading.notes)
                if isinstance(board, LiftedBoard) and not self.lifting:
                    raise board.refusal
            if not (parsed.result or self.hints):
                reading.notes.extend(notes_on_clues(board.puzzle))
            if (doubt := board.puzzle.provenance.doubt) in reading.notes:
                reading.notes.remove(doubt)
                board = with_provenance(board, doubt=f"{label}: {doubt}")
                if self.on_note:
                    self.on_note(Doubt(board.puzzle.provenance.doubt))
            self._tell(content.label, reading.notes)
            return Loaded(self._hinted(board), parsed.result, parsed.report)

        return _Item(label, load)

    def _recast(self, label: str, board: Board) -> Loaded:
        notes: list[str] = []
        if self.given:
            with located(label):
                board = recast(board, self.given, notes)
        self._tell(label, notes)
        return Loaded(self._hinted(board))

    def _hinted(self, board: Board) -> Board:
        if self.hints is None:
            return board
        reading = Reading(convention=self.hints_convention, puzzle=self.given)
        with located(self.hints.label):
            puzzle = replace(board.puzzle, clues=read_hints(self.hints, board, reading))
        self._tell(self.hints.label, reading.notes + notes_on_clues(puzzle))
        return replace(board, puzzle=puzzle)

    def _tell(self, label: str, notes: list[str]) -> None:
        fresh = [note for note in notes if note not in self.told]
        self.told.update(fresh)
        if fresh and self.on_note:
            self.on_note(f"{label}: {'; '.join(fresh)}")


@activity("reading the input")
def _items(source: Source, how: ReadArguments, *, lifting: bool = False) -> Sequence[_Item]:
    if unknown := how.keys() - ReadArguments.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    order, rim, puzzle = how.get("side_order"), how.get("rim"), how.get("puzzle")
    order = None if order is None else parse_side_order(order)
    loader = _Loader(order, None if rim is None else str(rim).strip(), how.get("on_note"))
    loader.lifting, loader.convention = lifting, how.get("convention")
    if loader.convention is not None:
        Convention.parse(loader.convention)
    if (hints := how.get("hints")) is not None:
        content = open_content(hints)
        if isinstance(content, LongFile):
            raise InputError(f"{content.label} holds boards, and no hints", "check --hints")
        loader.hints, loader.hints_convention, loader.convention = content, loader.convention, None
    if str(how.get("format")).lower() == "et2":
        loader.convention = loader.convention or et2.CONVENTION
    if puzzle is not None:
        # The flags describe the list of pieces if there is one, and otherwise the board.
        for_puzzle = _Loader(None, None, loader.on_note, lifting=True)
        item = for_puzzle.items(puzzle, None)[0]
        if for_puzzle.lists_pieces:
            for_puzzle.side_order, for_puzzle.rim = loader.side_order, loader.rim
            loader.side_order = loader.rim = None
        loader.given = with_provenance(item.load().board, laid=()).puzzle
    return loader.items(source, how.get("format"))
