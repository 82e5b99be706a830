"""Decide which frames to read, check that they can be trusted, and report the items in them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from teasort.alarms import Alarm, Alarms
from teasort.arrays import Picture
from teasort.line.blemishes import BeltStains
from teasort.line.health import PictureHealth
from teasort.line.odometer import Odometer, Tick
from teasort.line.photo_eye import TriggeredWatcher
from teasort.line.speedometer import Speedometer
from teasort.line.view import View
from teasort.line.watcher import BeltWatcher, Look, Scene
from teasort.vision.belt_backdrop import BeltBackdrop, without_weave

_FOCUS_ITEMS_A_LOOK = 2


class Frame(NamedTuple):
    exposed_s: float  # the middle of the middle row's exposure, on the monotonic clock
    read: Callable[[], Picture]  # most frames are never read, so they need not be decoded or copied
    is_chosen: bool = False  # a recording kept it, and left out those around it


@dataclass
class Lookout:
    view: View
    readout_s: float
    shortest_item_mm: float
    weave_mm: float
    is_dark_belt: bool
    odometer: Odometer
    watcher: BeltWatcher | TriggeredWatcher
    speedometer: Speedometer
    health: PictureHealth
    stains: BeltStains | None
    alarms: Alarms
    fixes: list[Tick] = field(default_factory=list)  # positions measured in the picture, for the gates
    frames_read: int = 0
    _backdrop: BeltBackdrop | None = None

    def see(self, frame: Frame, most_items: float = math.inf, is_last: bool = False) -> Look | None:
        odometer = self.odometer
        is_wanted = frame.is_chosen or self.watcher.wants_frame(odometer.position_mm(frame.exposed_s))
        is_due = is_last or (is_wanted and odometer.speed_mm_s() > 0)
        wants_speed = self.speedometer.wants_frame(frame.exposed_s, is_due)
        if not (is_due or wants_speed):
            return None
        sharp = self.view.crop(frame.read())
        picture = without_weave(sharp, self.weave_mm / self.view.mm_per_px)
        self.frames_read += 1
        if not self.health.check_light(picture):
            return None
        if wants_speed:
            self.fixes += self.speedometer.see(picture, frame.exposed_s, self._skewed_view())
        if not is_due or self.speedometer.sees_standstill:  # or the same items would be counted again
            return None
        self._backdrop = self._backdrop or BeltBackdrop(picture, self.is_dark_belt)
        scene = Scene(
            picture,
            self._backdrop.update(picture),
            self._skewed_view(),
            odometer.position_mm(frame.exposed_s),
            self.shortest_item_mm / self.view.mm_per_px,
        )
        look = self.watcher.look(scene, most_items, is_last)
        if stains := self.stains:
            look.sightings = [
                seen
                for seen in look.sightings
                if not (seen.item and stains.is_stain(seen.footprint, seen.item))
            ]
        for sighting in look.sightings[:_FOCUS_ITEMS_A_LOOK]:
            if sighting.item:
                self.health.check_focus(sharp, sighting.item.box)
        self._check_dirt(scene.position_mm, self._backdrop.soiled_share())
        return look

    def _skewed_view(self) -> View:
        return replace(self.view, skew_mm=self.odometer.speed_mm_s() * self.readout_s)

    def _check_dirt(self, position_mm: float, soiled_share: float) -> None:
        # On a belt that stands while it is thought to move, every item looks like a spot.
        has_spots = self.watcher.spots.count > 0 and Alarm.SPEED not in self.alarms.standing
        self.alarms.set(Alarm.DIRTY_LENS, has_spots, "a spot stays put in the picture")
        if self.stains and position_mm < self.stains.last_stain_mm + 1.5 * self.stains.loop_mm:
            self.alarms.set(Alarm.DIRTY_BELT, True, "a stain comes round at every turn")
        else:
            self.alarms.set_between(
                Alarm.DIRTY_BELT, soiled_share, 0.01, 0.03, f"{soiled_share:.0%} of the view has darkened"
            )
