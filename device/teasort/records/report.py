"""Lots as a person reads them, and as a spreadsheet does."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from teasort.reasons import Reason
from teasort.records.lots import Lot
from teasort.spreadsheet import not_a_number, write_csv
from teasort.terminal import counted, list_counts, print_table, printable

_HEADINGS = (
    "lot",
    "started",
    "ended",
    "kind",
    "name",
    "items",
    "share_by_count",
    "area_mm2",
    "share_by_area",
)


def print_lot(lot: Lot) -> None:
    tally, withheld = lot.sums.tally(), lot.sums.withheld()
    title = "Outside any lot" if lot.name is None else f"Lot {printable(lot.name)}"
    until = f"to {_local(lot.ended)}" if lot.ended else "and still open"
    print(f"{title}: {counted(tally.items, 'item')}, from {_local(lot.started)} {until}")
    if not tally.items:
        return
    tally.print()
    print(f"Late pulses: {withheld.pop(Reason.LATE, 0)}")
    if withheld:
        print(f"Other pulses withheld: {list_counts(withheld.most_common())}")
    for model, items in lot.sums.by_model().items():
        print(f"Model {model}: {counted(items, 'item')}")


def print_list(lots: Sequence[Lot]) -> None:
    rows = [
        (
            lot.name or "(outside any lot)",
            _local(lot.started),
            _local(lot.ended) if lot.ended else "open",
            lot.sums.tally().items,
        )
        for lot in lots
    ]
    print_table(("Lot", "Started", "Ended", "Items"), rows)


def write_lots(path: Path, lots: Sequence[Lot]) -> None:
    write_csv(
        path,
        _HEADINGS,
        [
            (lot.name and not_a_number(lot.name), _local(lot.started), lot.ended and _local(lot.ended), *row)
            for lot in lots
            for row in _rows(lot)
        ],
    )


def _rows(lot: Lot) -> Iterator[tuple[object, ...]]:
    tally = lot.sums.tally()
    yield "total", None, tally.items, None, None, None
    for share in tally.shares():
        kind, name = ("refused", share.reason) if share.grade is None else ("grade", share.grade)
        areas = (round(share.area), round(share.by_area, 4)) if tally.has_areas else (None, None)
        yield kind, name, share.items, round(share.by_count, 4), *areas
    for reason, items in ({Reason.LATE: 0} | lot.sums.withheld()).items():
        yield "withheld", reason, items, None, None, None
    for model, items in lot.sums.by_model().items():
        # Excel would read a bare fingerprint such as 1234e567 as a number.
        yield "model", f"{model}.model", items, None, None, None


def _local(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}"
