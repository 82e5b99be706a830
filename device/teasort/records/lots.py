"""A lot, and the sums that are kept for it."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Self

from teasort.errors import TeasortError
from teasort.line.ledger import ItemRecord
from teasort.reasons import Reason
from teasort.shares import Tally

LONGEST_NAME = 100


class Kind(NamedTuple):
    """With a grade, `reason` says why its pulse was withheld; without one, why the item was refused."""

    model: str
    grade: str | None
    reason: Reason | None

    @classmethod
    def of(cls, record: ItemRecord) -> Self:
        return cls(record.model, record.verdict.grade, record.reason)


class Amount(NamedTuple):
    items: int = 0
    area_mm2: float = 0.0


class Sums(dict[Kind, Amount]):
    def add(self, kind: Kind, items: int, area_mm2: float) -> None:
        before = self.get(kind, Amount())
        self[kind] = Amount(before.items + items, before.area_mm2 + area_mm2)

    def count(self, record: ItemRecord) -> None:
        self.add(Kind.of(record), 1, record.area_mm2 or 0)

    def merge(self, other: Mapping[Kind, Amount]) -> None:
        for kind, amount in other.items():
            self.add(kind, *amount)

    def tally(self, classes: Sequence[str] = ()) -> Tally:
        """An item keeps its grade even if it missed its gate: the shares are of the tea, not of the bins."""
        tally = Tally([*classes, *sorted({kind.grade for kind in self if kind.grade is not None})])
        for kind, amount in self.items():
            tally.add(kind.grade, kind.reason, amount.area_mm2, amount.items)
        return tally

    def withheld(self) -> Counter[Reason]:
        """Graded items whose gate did not fire, by the reason."""
        counts = Counter[Reason]()
        for kind, amount in self.items():
            if kind.grade is not None and kind.reason:
                counts[kind.reason] += amount.items
        return counts

    def by_model(self) -> Counter[str]:
        counts = Counter[str]()
        for kind, amount in self.items():
            counts[kind.model] += amount.items
        return counts


@dataclass(frozen=True)
class Lot:
    number: int
    name: str | None  # None for what was sorted between two lots
    started: datetime
    ended: datetime | None
    sums: Sums


def lot_name(typed: str) -> str:
    # A terminal in another encoding hands over bytes that SQLite could not store as text.
    name = unicodedata.normalize("NFC", typed).encode(errors="backslashreplace").decode().strip()
    if not 0 < len(name) <= LONGEST_NAME:
        raise TeasortError(f"a lot's name must have 1 to {LONGEST_NAME} characters")
    return name
