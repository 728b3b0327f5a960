"""Where a hunt stands, in the words that both its page and `status` use."""

from dataclasses import asdict, dataclass

from e2exact.board.board import Board
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.wording import plural
from e2exact.builders.ledger import Ledger, ledger_in
from e2exact.hunting.forecast import Forecast, forecast
from e2exact.hunting.record import Proof, Record
from e2exact.running.checkpoint import Contents


@dataclass(frozen=True)
class Standing:
    ledger: Ledger
    record: Record

    @classmethod
    def of(cls, contents: Contents) -> "Standing":
        """Read it from the contents of a hunt's checkpoint."""
        (state,) = contents.states
        return cls(ledger_in(contents), Record.from_json(state["hunt"]) if state else Record())

    @property
    def board(self) -> Board | None:
        return self.ledger.finalists[0] if self.ledger.finalists else None

    @property
    def nodes(self) -> int:
        """The work of all beams, with the one that is under way."""
        running = self.record.running
        return self.ledger.counters.totals["nodes"] + (running.nodes if running else 0)

    @property
    def proved(self) -> list[Proof]:
        """The regions of the best board that are proved optimal."""
        proving = self.record.proving
        return proving.proved if self.board and self.board.placements == proving.placements else []

    @property
    def is_optimal(self) -> bool:
        """Whether the best board is perfect, is the only one, or is proved optimal as a whole."""
        if self.board is None:
            return False
        free_cells = self.board.puzzle.size - len(self.board.puzzle.clues)
        if not self.board.breaks or not free_cells:
            return True
        return any(len(one.cells) == free_cells for one in self.proved)

    @property
    def forecast(self) -> Forecast | None:
        if self.board is None or self.is_optimal:
            return None
        record, seconds = self.record, self.ledger.saved_seconds
        return forecast(record.beams, self.board.score, self.nodes, seconds, record.running)

    @property
    def summary(self) -> str:
        text = f"The hunt has finished {plural(len(self.record.beams), 'beam')}."
        if self.is_optimal:
            return f"{text} No board is better than its best."
        if running := self.record.running:
            filled = f"{min(running.fraction, 0.99):.0%} of the cells"
            return f"{text} The next is {running.width:,} wide, and has filled {filled}."
        if not self.record.beams:
            return f"{text} Short trials come before the first, and take a few minutes at most."
        return text

    def to_json(self) -> Document:
        ahead, running = self.forecast, self.record.running
        return {
            **self.ledger.statistics(),
            "beams": [asdict(beam) for beam in self.record.beams],
            "running_beam": asdict(running) if running else None,
            "proved": [asdict(proof) for proof in self.proved],
            "forecast": ahead._asdict() if ahead else None,
        }
