"""Compare what the sorter did with what was on the belt. Only this module sees both."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from teasort.alarms import Alarm
from teasort.line.layout import Layout
from teasort.line.ledger import ItemRecord
from teasort.reasons import Reason
from teasort.simulation.bins import Landing
from teasort.simulation.feed import Placed
from teasort.simulation.motion import Motion

END_BIN = "_end"


class RaisedAlarms(Counter[Alarm]):
    def note(self, alarm: Alarm, cause: str | None) -> None:
        self[alarm] += cause is not None


@dataclass(frozen=True)
class Trial:
    """One run of a simulated line. Times count from the belt's start."""

    layout: Layout
    motion: Motion
    placed: list[Placed]
    records: list[ItemRecord]
    landing: Landing
    cpu_s: float  # the sorter's
    belt_s: float
    alarms: RaisedAlarms
    switch_errors_s: list[float] | None = None  # in real time only

    def score(self) -> dict[str, Any]:
        gated = dict.fromkeys(valve.grade for valve in self.layout.valves)
        bins = {name: Counter[str]() for name in (*gated, END_BIN)}
        for item, name in zip(self.placed, self.landing.bins, strict=True):
            bins[name or END_BIN][item.label] += 1
        right = sum(bins[grade][grade] for grade in gated)
        in_gated_bins = sum(bins[grade].total() for grade in gated)
        belonging = sum(item.label in gated for item in self.placed)
        reasons = Counter(record.reason for record in self.records if record.reason)
        sightings = np.bincount(
            [item for item in self.items_seen() if item is not None], minlength=len(self.placed)
        )
        score = {
            "fed": len(self.placed),
            "counted": len(self.records),
            "counted_once": int((sightings == 1).sum()),
            "late": reasons[Reason.LATE],
            "stray_pulses": self.landing.stray_pulses,
            "purity": right / in_gated_bins if in_gated_bins else None,
            "recovery": right / belonging if belonging else None,
            "cpu_share": self.cpu_s / self.belt_s,
            "reasons": dict(reasons.most_common()),
            "alarms": dict(self.alarms),
            "bins": bins,
        }
        if self.switch_errors_s is not None:
            errors_s = np.abs(self.switch_errors_s)
            score["pulse_error_ms_p99"] = float(1000 * np.quantile(errors_s, 0.99)) if errors_s.size else None
        return score

    def items_seen(self) -> list[int | None]:
        """For each record, the item whose footprint it fits best, or None if it overlaps none."""
        truth = np.array([item.footprint for item in self.placed]).reshape(-1, 4)
        longest_mm = np.max(truth[:, 1] - truth[:, 0], initial=0)
        items: list[int | None] = []
        for record in self.records:
            position_mm = self.motion.position_mm(record.seen_s)
            seen = np.add(record.in_view, (position_mm, position_mm, 0, 0))
            first, last = truth[:, 0].searchsorted((seen[0] - longest_mm, seen[1]))
            near = truth[first:last]
            overlaps = (near[:, 1] > seen[0]) & (near[:, 2] < seen[3]) & (near[:, 3] > seen[2])
            misfit = np.where(overlaps, np.abs(near - seen).sum(axis=1), np.inf)
            items.append(int(first + misfit.argmin()) if overlaps.any() else None)
        return items
