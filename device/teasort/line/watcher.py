"""Find each item on a moving belt once, by searching only belt that has not been searched."""

import itertools
import math
from dataclasses import dataclass, field, replace

from teasort.arrays import Picture
from teasort.limits import MOST_ITEMS
from teasort.line.blemishes import LensSpots
from teasort.line.layout import Footprint
from teasort.line.tracker import Tracker
from teasort.line.view import View
from teasort.vision.backdrop import Backdrop
from teasort.vision.finder import Region, find_regions, look_closely
from teasort.vision.geometry import Box, rescale
from teasort.vision.item import Item

# Shares of the view's length. Together they put an item near the middle of the frame, where the
# light and the lens are best, and leave room for some dropped frames. The strides differ, so that
# evenly spaced items cannot look like one that stands still.
_SEARCH_LINE = 0.78
_STRIDES = (0.16, 0.24)
_LONGEST_STRIDE = 0.34

_SEARCH_PX_PER_SHORTEST_ITEM = 5
_FRAGMENT_SHARE = 0.3  # a piece this small, right beside a larger one, is taken for a part of it
_SPEED_ERROR = 0.12  # by which a set speed may be wrong without an item being counted twice


@dataclass(frozen=True)
class Scene:
    """One frame, ready to search."""

    picture: Picture  # cropped to the belt
    backdrop: Backdrop
    view: View
    position_mm: float
    shortest_px: float

    @property
    def edge_mm(self) -> float:
        """How near the end of a window a region must be to have been cut by it."""
        return 1.5 * self.view.mm_per_px / self._search_scale + abs(self.view.skew_mm) * self.view.is_sideways

    @property
    def _search_scale(self) -> float:
        return min(1, _SEARCH_PX_PER_SHORTEST_ITEM / self.shortest_px)

    def regions(self, window: Box) -> list[Region]:
        reduced = rescale(self.picture[window.slices], self._search_scale)
        return find_regions(reduced, window, self.backdrop, self.shortest_px)

    def items(self, region: Region) -> list[Item]:
        return look_closely(self.picture, region, self.backdrop, self.shortest_px)

    def footprint(self, box: Box) -> Footprint:
        return self.view.footprint(box, self.position_mm)

    def sighting(self, item: Item) -> "Sighting":
        return Sighting(item, self.footprint(item.box), self.view.locate(*item.centre_px, self.position_mm))


@dataclass(frozen=True)
class Sighting:
    item: Item | None  # None if there was no time for a close look
    footprint: Footprint
    centre_mm: tuple[float, float]  # mark, across


@dataclass
class Look:
    """What one frame added."""

    picture: Picture  # cropped to the belt
    sightings: list[Sighting] = field(default_factory=list)
    hazards: list[Footprint] = field(default_factory=list)  # what no gate may hit, besides the items
    is_swamped: bool = False  # it showed too many things to tell apart, so none was counted


class BeltWatcher:
    def __init__(self, length_mm: float) -> None:
        self.settled_to_mm = -math.inf  # every item that starts before this mark has been reported
        self.spots = LensSpots()
        self._length_mm = length_mm
        self._strides = itertools.cycle(_STRIDES)
        self._looked_at_mm = self._due_mm = -math.inf
        self._tracker = Tracker()

    def wants_frame(self, position_mm: float) -> bool:
        return position_mm >= self._due_mm

    def look(self, scene: Scene, most_items: float = math.inf, is_last: bool = False) -> Look:
        """Search a frame. Items past `most_items` are only counted. The last frame reports all in view."""
        look, position_mm, length_mm = Look(scene.picture), scene.position_mm, self._length_mm
        if self.settled_to_mm < position_mm:
            look.hazards.append(Footprint(self.settled_to_mm, position_mm, 0, scene.view.belt_width_mm))
        slip_mm = 2 * scene.edge_mm + _SPEED_ERROR * min(position_mm - self._looked_at_mm, length_mm)
        self._looked_at_mm, self._due_mm = position_mm, position_mm + next(self._strides) * length_mm
        self.spots.check(scene.picture)

        # Whatever starts before this mark may have left the view by the next look.
        now_or_never_mm = math.inf if is_last else position_mm + _LONGEST_STRIDE * length_mm
        far_mm = length_mm * (1 if self.settled_to_mm < now_or_never_mm else _SEARCH_LINE)
        # The last search passed over a tip that was still shorter than any item, so go back that far too.
        overlap_mm = slip_mm + scene.shortest_px * scene.view.mm_per_px + abs(scene.view.skew_mm) / 2
        near_mm = min(self.settled_to_mm - position_mm, far_mm) - overlap_mm
        window = scene.view.window(max(near_mm, 0), far_mm)
        searched = scene.footprint(window)
        inner = searched._replace(
            lead_mm=searched.lead_mm + scene.edge_mm, tail_mm=searched.tail_mm - scene.edge_mm
        )
        self.settled_to_mm = searched.tail_mm

        if len(regions := scene.regions(window)) > MOST_ITEMS:
            look.hazards.append(searched)
            look.is_swamped, regions = True, []
        for region in regions:
            extent = scene.footprint(region.box)
            is_known = self._tracker.covers if extent.lead_mm < inner.lead_mm else self._tracker.matches
            if is_known(extent, slip_mm) or self.spots.explain(
                region.box, scene.picture, scene.view.mm_per_px
            ):
                continue
            if extent.tail_mm > inner.tail_mm and extent.lead_mm > now_or_never_mm:
                self.settled_to_mm = min(self.settled_to_mm, extent.lead_mm)  # it is still arriving
                continue
            if len(look.sightings) < most_items:
                sightings = [scene.sighting(item) for item in scene.items(region)]
            else:
                sightings = [Sighting(None, extent, (extent.lead_mm, (extent.left_mm + extent.right_mm) / 2))]
            self._report(sightings, inner, slip_mm, look)
            for footprint in (extent, *(sighting.footprint for sighting in sightings)):
                self._tracker.remember(footprint)
        self._tracker.forget_before(position_mm - slip_mm)
        return look

    def _report(self, sightings: list[Sighting], inner: Footprint, slip_mm: float, look: Look) -> None:
        largest_px = max((sighting.item.area_px for sighting in sightings if sighting.item), default=0)
        for sighting in sightings:
            item, footprint = sighting.item, sighting.footprint
            is_leaving = footprint.lead_mm < inner.lead_mm
            is_fragment = item is not None and item.area_px < _FRAGMENT_SHARE * largest_px
            if is_fragment or (is_leaving and self._tracker.touches(footprint, slip_mm)):
                look.hazards.append(footprint)
            elif not self._tracker.matches(footprint, slip_mm):
                if item and (is_leaving or footprint.tail_mm > inner.tail_mm):
                    sighting = replace(sighting, item=replace(item, is_cut_off=True))
                look.sightings.append(sighting)
