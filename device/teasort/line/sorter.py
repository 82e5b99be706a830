"""From frames to pulses, and from the gates' outcomes to one record for each item."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from teasort.arrays import Picture
from teasort.line.layout import Footprint, Layout
from teasort.line.odometer import Odometer
from teasort.line.router import Router
from teasort.line.schedule import Outcome, Pulse
from teasort.line.watcher import BeltWatcher
from teasort.reasons import Reason
from teasort.recognition.model import Model, Verdict


class Frame(NamedTuple):
    exposed_s: float  # the middle of the exposure, on the monotonic clock
    read: Callable[[], Picture]  # most frames are never read, so they need not be decoded or copied


@dataclass(frozen=True)
class ItemRecord:
    number: int
    seen_s: float
    in_view: Footprint  # with marks counted from the belt's position at `seen_s`
    channel: int
    area_mm2: float
    verdict: Verdict
    pin: int | None = None  # the output that fired
    reason: Reason | None = None  # why none did, unless its grade simply has no gate


class Sorter:
    def __init__(
        self,
        model: Model,
        layout: Layout,
        watcher: BeltWatcher,
        odometer: Odometer,
        on_record: Callable[[ItemRecord], None],
    ) -> None:
        self.model = model
        self.watcher = watcher
        self.odometer = odometer
        self.counted = 0
        self.frames_read = 0
        self._layout = layout
        self._router = Router(layout)
        self._on_record = on_record
        self._in_flight: dict[int, ItemRecord] = {}

    @property
    def has_items_in_flight(self) -> bool:
        return bool(self._in_flight)

    def see(self, frame: Frame, is_last: bool = False) -> list[Pulse]:
        position_mm = self.odometer.position_mm(frame.exposed_s)
        if not (is_last or (self.odometer.speed_mm_s() and self.watcher.wants_frame(position_mm))):
            return []
        look = self.watcher.look(frame.read(), position_mm, is_last)
        self.frames_read += 1
        for hazard in look.hazards:
            self._router.add_hazard(hazard)
        verdicts = self.model.grade_items([sighting.item for sighting in look.sightings])
        for sighting, verdict in zip(look.sightings, verdicts, strict=True):
            self.counted += 1
            lead_mm, tail_mm, left_mm, right_mm = sighting.footprint
            valve = self._router.add_item(self.counted, verdict.grade, sighting.footprint, sighting.centre_mm)
            record = ItemRecord(
                self.counted,
                frame.exposed_s,
                Footprint(lead_mm - position_mm, tail_mm - position_mm, left_mm, right_mm),
                self._layout.channel_at(sighting.centre_mm[1]),
                sighting.item.area_px * self.watcher.view.mm_per_px**2,
                verdict,
                valve.pin if valve else None,
                verdict.reason,
            )
            if valve:
                self._in_flight[record.number] = record
            else:
                self._on_record(record)
        if is_last:
            self._router.add_hazard(Footprint(self.watcher.settled_to_mm, math.inf, 0, self._layout.width_mm))
        return self._router.release(math.inf if is_last else self.watcher.settled_to_mm)

    def settle(self, outcomes: Iterable[Outcome]) -> None:
        for item, reason in outcomes:
            if record := self._in_flight.pop(item, None):
                self._on_record(record if reason is None else replace(record, pin=None, reason=reason))

    def abandon(self) -> None:
        """Record the items that are still on their way to a gate that will not fire."""
        self.settle([Outcome(item, Reason.LATE) for item in self._in_flight])
