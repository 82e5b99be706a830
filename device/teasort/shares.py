"""Each grade's share of a sample, by count and by area."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from teasort.reasons import Reason
from teasort.terminal import make_table, show

if TYPE_CHECKING:
    from rich.table import Table


class Share(NamedTuple):
    grade: str | None
    reason: Reason | None  # set when `grade` is None
    items: int
    area: float
    by_count: float
    by_area: float

    @property
    def title(self) -> str:
        return f"refused: {self.reason}" if self.grade is None else self.grade


class Tally:
    """Shares are of all items, refused ones too, so that a refusal never flatters a grade."""

    def __init__(self, classes: Sequence[str]) -> None:
        self._counts = defaultdict[tuple[str | None, Reason | None], int](
            int, {(name, None): 0 for name in classes}
        )
        self._areas = defaultdict[tuple[str | None, Reason | None], float](float)

    @property
    def items(self) -> int:
        return sum(self._counts.values())

    @property
    def has_areas(self) -> bool:
        return any(self._areas.values())

    def add(self, grade: str | None, reason: Reason | None, area: float, items: int = 1) -> None:
        key = (grade, reason if grade is None else None)
        self._counts[key] += items
        self._areas[key] += area

    def shares(self) -> list[Share]:
        """The grades in the model's order, then the refusals."""
        items, area = self.items or 1, sum(self._areas.values()) or 1
        keys = sorted(self._counts, key=lambda key: key[1] or "")
        return [
            Share(
                *key, self._counts[key], self._areas[key], self._counts[key] / items, self._areas[key] / area
            )
            for key in keys
        ]

    def print(self) -> None:
        show(share_table(self.shares()))


def share_table(shares: Sequence[Share]) -> "Table":
    rows = [
        (
            share.title,
            share.items,
            f"{share.by_count:.1%}",
            f"{share.by_area:.1%}" if share.area or not share.items else "-",
        )
        for share in shares
    ]
    return make_table(("Grade", "Items", "By count", "By area"), rows)
