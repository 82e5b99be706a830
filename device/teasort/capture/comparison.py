"""What differs between two replays of one recording."""

from collections import Counter

import numpy as np

from teasort.arrays import Array
from teasort.capture.replay import Replay
from teasort.line.ledger import ItemRecord
from teasort.terminal import counted, print_table

NOT_SEEN = "not seen"

_SAME_PLACE = 0.02  # of the view's length
_LONGEST_APART_S = 2


def changes(before: Replay, after: Replay) -> Counter[tuple[str, str]]:
    """How many items had each pair of fates. Items are paired by where they lie on the belt."""
    places, other_places = (_places_mm(each, before) for each in (before, after))
    times_s = np.array([record.seen_s for record in after.records])
    pairs, is_unpaired = Counter[tuple[str, str]](), np.ones(len(after.records), bool)
    for record, place in zip(before.records, places, strict=True):
        near = np.arange(*times_s.searchsorted(record.seen_s + np.array([-1, 1]) * _LONGEST_APART_S))
        apart_mm = np.where(is_unpaired[near], np.abs(other_places[near] - place), np.inf)
        if near.size and apart_mm.min() < _SAME_PLACE * before.view.length_mm:
            is_unpaired[partner := near[apart_mm.argmin()]] = False
            pairs[fate(record), fate(after.records[partner])] += 1
        else:
            pairs[fate(record), NOT_SEEN] += 1
    pairs.update((NOT_SEEN, fate(after.records[index])) for index in np.flatnonzero(is_unpaired))
    return pairs


def fate(record: ItemRecord) -> str:
    if record.verdict.grade is None:
        return f"refused: {record.reason}"
    return f"{record.verdict.grade}, {record.reason or ('end bin' if record.pin is None else 'gated')}"


def print_replays(before: Replay, after: Replay | None = None) -> None:
    replays = {"As recorded": before} | ({"Changed": after} if after else {})
    counts = [Counter(map(fate, each.records)) for each in replays.values()]
    print_table(
        ("Fate", *replays),
        [(name, *(each[name] for each in counts)) for name in sorted(sum(counts, Counter()))],
    )
    for title, each in replays.items():
        if each.alarms:
            print(f"{title}, with alarms: {', '.join(each.alarms)}")
    if after:
        moves = {pair: items for pair, items in changes(before, after).most_common() if pair[0] != pair[1]}
        if moves:
            print_table(
                ("Change", "Items"), [(f"{old} -> {new}", items) for (old, new), items in moves.items()]
            )
        print(f"{sum(moves.values())} of {counted(len(before.records), 'item')} would fare differently.")


def _places_mm(own: Replay, standard: Replay) -> Array:
    """Each item's middle as mark + 1j * across, by the scale and the belt positions of `standard`."""
    view, scale = own.view, standard.config.camera.mm_per_px / own.config.camera.mm_per_px
    corner_mm = 1j * view.belt_start_px * view.mm_per_px
    return np.array(
        [
            standard.positions_mm[record.seen_s]
            + scale * (corner_mm + np.dot(record.in_view, (0.5, 0.5, 0.5j, 0.5j)))
            for record in own.records
        ]
    )
