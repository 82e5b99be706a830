"""The triggered mode: a photo-eye says where an item is, and only that item is graded."""

import math
from collections import deque

from teasort.line.blemishes import LensSpots
from teasort.line.layout import Footprint
from teasort.line.tracker import Tracker
from teasort.line.watcher import Look, Scene, Sighting

_BEST_PLACE = 0.4  # of the view's length from its exit, for an item's leading edge
_AIM_MM = 25  # how far that edge may be from where the eye put it
_SLIP_MM = 8


class TriggeredWatcher:
    """Takes the place of a BeltWatcher."""

    settled_to_mm = math.inf  # an item's neighbours are in its own frame, so nothing waits for more belt

    def __init__(self, length_mm: float, eye_mm: float) -> None:
        """`eye_mm` is how far before the end of the view the beam crosses the belt."""
        self.spots = LensSpots()
        self._best_mm, self._eye_mm = _BEST_PLACE * length_mm, eye_mm
        self._marks_mm: deque[float] = deque(maxlen=256)
        self._tracker = Tracker()

    def trigger(self, position_mm: float) -> None:
        self._marks_mm.append(position_mm + self._eye_mm)

    def wants_frame(self, position_mm: float) -> bool:
        return bool(self._marks_mm) and self._marks_mm[0] - position_mm <= self._best_mm

    def look(self, scene: Scene, most_items: float = math.inf, is_last: bool = False) -> Look:
        regions = scene.regions(scene.view.window(0, scene.view.length_mm))
        extents = {scene.footprint(region.box): region for region in regions}
        look, graded = Look(scene.picture), set[Footprint]()
        while self.wants_frame(scene.position_mm):
            mark_mm = self._marks_mm.popleft()
            if mark_mm < scene.position_mm:  # it went by while there was no picture
                missed = Footprint(mark_mm, mark_mm + _AIM_MM, 0, scene.view.belt_width_mm)
                if not self._tracker.touches(missed):
                    look.sightings.append(Sighting(None, missed, (mark_mm, missed.right_mm / 2)))
                self._tracker.remember(missed)
                continue
            misses_mm = {
                extent: max(extent.lead_mm - mark_mm, mark_mm - extent.tail_mm) for extent in extents
            }
            nearest = min(misses_mm, key=misses_mm.__getitem__, default=None)
            # A shoot breaks the beam once for each leaf, and is still one item.
            if nearest and misses_mm[nearest] < _AIM_MM and not self._tracker.matches(nearest, _SLIP_MM):
                self._tracker.remember(nearest)
                graded.add(nearest)
                look.sightings += map(scene.sighting, scene.items(extents[nearest]))
        look.hazards = [extent for extent in extents if extent not in graded]
        self._tracker.forget_before(scene.position_mm - _SLIP_MM)
        return look
