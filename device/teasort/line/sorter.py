"""From frames to pulses, entering each item in the ledger."""

import math
import statistics
from collections import deque
from collections.abc import Callable, Sequence

from teasort.alarms import Alarm
from teasort.arrays import Picture
from teasort.line.layout import Footprint, Layout
from teasort.line.ledger import ItemRecord, Ledger
from teasort.line.lookout import Frame, Lookout
from teasort.line.odometer import Tick
from teasort.line.photo_eye import TriggeredWatcher
from teasort.line.router import Router
from teasort.line.schedule import Pulse
from teasort.line.watcher import Sighting
from teasort.reasons import NO_GUESS, Reason
from teasort.recognition.model import Model, Verdict
from teasort.vision.geometry import Box
from teasort.vision.item import Item

_MOST_SHOWN = 400
_NO_TIME = Verdict(NO_GUESS, 0.0, Reason.LATE)
_BUSIEST_SHARE_OF_VIEW = 0.3  # that may pass during one look, so that the next still overlaps it
_LONGEST_LOOK_S = 0.15  # well within what the gate process will wait for
_OVERLOAD_LASTS_S = 5


# Told of the items in a picture as soon as they are graded. The picture may be reused after the call.
OnGraded = Callable[[Picture, Sequence[Item], Sequence[Verdict]], None]


class Sorter:
    """`model` may be replaced at any moment: a look reads it once."""

    def __init__(self, model: Model, layout: Layout, lookout: Lookout, ledger: Ledger) -> None:
        self.model = model
        self.lookout = lookout
        self.ledger = ledger
        self.router = Router(layout)
        self.on_graded: OnGraded | None = None
        self.looks = self.graded = 0
        self._layout = layout
        self._latest: deque[tuple[Footprint, Verdict]] = deque(maxlen=_MOST_SHOWN)
        self._item_costs_s: deque[float] = deque([0.0], maxlen=5)
        self._timed = 0
        self._shed_s = -math.inf

    def hear(self, ticks: Sequence[Tick], triggers_s: Sequence[float], at_s: float) -> None:
        """Take in what the inputs have done up to a time."""
        odometer, watcher = self.lookout.odometer, self.lookout.watcher
        odometer.record(ticks, at_s)
        if isinstance(watcher, TriggeredWatcher):
            for trigger_s in triggers_s:
                watcher.trigger(odometer.position_mm(trigger_s))

    def take_fixes(self) -> list[Tick]:
        fixes, self.lookout.fixes = self.lookout.fixes, []
        return fixes

    def note_cost(self, taken_s: float) -> None:
        """Say how long `see` took. A sorter that cannot keep up then grades fewer items, and counts the rest."""
        if self.graded > self._timed:
            self._item_costs_s.append(taken_s / (self.graded - self._timed))
            self._timed = self.graded

    def see(self, frame: Frame, is_last: bool = False) -> list[Pulse]:
        lookout = self.lookout
        if (look := lookout.see(frame, self._most_items(), is_last)) is None:
            return self._release(math.inf) if is_last else []
        items = [sighting.item for sighting in look.sightings if sighting.item]
        verdicts = (model := self.model).grade_items(items)
        if self.on_graded and items:
            self.on_graded(look.picture, items, verdicts)
        self.looks, self.graded = self.looks + 1, self.graded + len(items)
        lookout.health.check_refusals(verdicts)
        if len(items) < len(look.sightings) or look.is_swamped:
            self._shed_s = frame.exposed_s
        lookout.alarms.set(
            Alarm.OVERLOAD,
            frame.exposed_s < self._shed_s + _OVERLOAD_LASTS_S,
            "items come faster than they can be graded",
        )
        for hazard in look.hazards:
            self.router.add_hazard(hazard)
        in_turn = iter(verdicts)
        for sighting in look.sightings:
            self._enter(sighting, next(in_turn) if sighting.item else _NO_TIME, model, frame.exposed_s)
        return self._release(math.inf if is_last else lookout.watcher.settled_to_mm)

    def in_view(self, frame: Frame) -> tuple[Picture, list[tuple[Box, Verdict]]]:
        """The belt in a frame, and the graded items that are in it."""
        view, position_mm = self.lookout.view, self.lookout.odometer.position_mm(frame.exposed_s)
        return view.crop(frame.read()), [
            (view.box(footprint, position_mm), verdict)
            for footprint, verdict in self._latest
            if footprint.tail_mm > position_mm
        ]

    def _release(self, up_to_mm: float) -> list[Pulse]:
        if up_to_mm > (settled_mm := self.lookout.watcher.settled_to_mm):
            self.router.add_hazard(Footprint(settled_mm, math.inf, 0, self._layout.width_mm))
        return self.router.release(up_to_mm)

    def _most_items(self) -> float:
        crossing_s = self.lookout.view.length_mm / max(self.lookout.odometer.speed_mm_s(), 1)
        allowed_s = min(_BUSIEST_SHARE_OF_VIEW * crossing_s, _LONGEST_LOOK_S)
        return max(1, allowed_s // max(statistics.median_low(self._item_costs_s), 1e-6))

    def _enter(self, sighting: Sighting, verdict: Verdict, model: Model, seen_s: float) -> None:
        number, position_mm = self.ledger.counted + 1, self.lookout.odometer.position_mm(seen_s)
        lead_mm, tail_mm, left_mm, right_mm = sighting.footprint
        valve = self.router.add_item(number, verdict.grade, sighting.footprint, sighting.centre_mm)
        record = ItemRecord(
            number,
            seen_s,
            Footprint(lead_mm - position_mm, tail_mm - position_mm, left_mm, right_mm),
            self._layout.channel_at(sighting.centre_mm[1]),
            sighting.item.area_px * self.lookout.view.mm_per_px**2 if sighting.item else None,
            model.fingerprint,
            verdict,
            valve.pin if valve else None,
            verdict.reason,
        )
        self.ledger.enter(record, number)
        self._latest.append((sighting.footprint, verdict))
