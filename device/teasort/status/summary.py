"""The state of a running line as plain data, for the page and for `teasort status`."""

import socket
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from teasort.alarms import STOP_FIRING, Alarm
from teasort.line.layout import Layout
from teasort.line.sorter import Sorter
from teasort.photos.palette import grade_colour
from teasort.recognition.model import Verdict
from teasort.records.lots import Lot, Sums
from teasort.station.loop import Loop
from teasort.status.activity import SPAN_S, Activity, as_uri

_RATE_SPANS = 2
_STALE_PICTURE_S = 3


@dataclass(frozen=True)
class Status:
    activity: Activity
    loop: Loop
    layout: Layout
    open_lot: Callable[[], Lot | None]

    @property
    def speed_mm_s(self) -> float | None:
        sorter = self.loop.sorter
        return sorter.lookout.odometer.speed_mm_s() if isinstance(sorter, Sorter) else None

    def figures(self) -> dict[str, Any]:
        """The shares are of the open lot or, without one, of all since the start."""
        activity, model, lot = self.activity, self.loop.sorter.model, self.open_lot()
        sums = lot.sums if lot and lot.name else Sums(activity.sums)
        tally, now_s = sums.tally(model.classes), time.monotonic()
        return {
            "host": socket.gethostname(),
            "state": self._state(),
            "model": model.fingerprint,
            "lot": lot and lot.name,
            "running_s": round(now_s - activity.started_s),
            "items": tally.items,
            "items_per_s": round(self._items_per_s(), 1),
            "speed_mm_s": self.speed_mm_s and round(self.speed_mm_s),
            "dropped_frames": self.loop.camera.dropped_frames,
            "shares": [share._asdict() | {"colour": self._colour(share.grade)} for share in tally.shares()],
            "withheld": sums.withheld(),
            "alarms": [
                {"name": alarm, "cause": cause, "holds_gates": _holds_gates(alarm)}
                for alarm, cause in self.loop.alarms.causes.items()
            ],
            "gates": [
                {
                    "grade": valve.grade,
                    "colour": self._colour(valve.grade),
                    "channel": valve.channel + 1,
                    "pin": valve.pin,
                    "items": activity.served[valve.pin],
                    "idle_s": round(now_s - activity.fired_s[valve.pin], 1)
                    if valve.pin in activity.fired_s
                    else None,
                }
                for valve in self.layout.valves
            ],
        }

    def for_page(self) -> dict[str, Any]:
        thumbnails = dict(self.activity.thumbnails)
        recent = [
            {
                "grade": grade,
                "colour": self._colour(grade),
                "items": [{"uri": each.uri, "label": _label(each.verdict)} for each in thumbnails[grade]],
            }
            for grade in (*self.loop.sorter.model.classes, None)
            if grade in thumbnails
        ]
        return self.figures() | {"history": self._history(), "recent": recent, "live": self._live()}

    def _state(self) -> str:
        if any(map(_holds_gates, self.loop.alarms.standing)):
            return "gates held"
        if self.speed_mm_s == 0:
            return "belt stopped"
        return "dry run" if self.loop.is_dry else "sorting"

    def _items_per_s(self) -> float:
        activity = self.activity
        first = max(0, activity.span_now() - _RATE_SPANS + 1)
        items = sum(sum(dict(span.grades).values()) for span in list(activity.spans) if span.number >= first)
        return items / max(1, time.monotonic() - activity.started_s - first * SPAN_S)

    def _history(self) -> dict[str, Any]:
        """Items in each finished span, the oldest first: a row for each grade, and one for the refused."""
        activity, now = self.activity, self.activity.span_now()
        spans = {span.number: span.grades for span in list(activity.spans)}
        shown = [
            spans.get(number, Counter())
            for number in range(max(0, now - (activity.spans.maxlen or 0) + 1), now)
        ]
        rows = [
            {"colour": self._colour(grade), "items": [grades[grade] for grades in shown]}
            for grade in (*self.loop.sorter.model.classes, None)
        ]
        return {"span_s": SPAN_S, "rows": rows}

    def _live(self) -> dict[str, Any] | None:
        glimpse = self.activity.glimpse
        if glimpse is None or time.monotonic() > glimpse.taken_s + _STALE_PICTURE_S:
            return None
        boxes = [
            {
                "box": [round(share, 4) for share in box],
                "label": verdict.grade or verdict.reason,
                "colour": self._colour(verdict.grade),
            }
            for box, verdict in glimpse.boxes
        ]
        return {"uri": as_uri(glimpse.picture), "boxes": boxes}

    def _colour(self, grade: str | None) -> str:
        classes = self.loop.sorter.model.classes
        return "#" + bytes(grade_colour(grade if grade in classes else None, classes)[::-1]).hex()


def _holds_gates(alarm: Alarm) -> bool:
    return alarm in STOP_FIRING or alarm is Alarm.PAUSED


def _label(verdict: Verdict) -> str:
    return verdict.reason or f"{verdict.confidence:.0%}"
