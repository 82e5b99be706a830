"""Find each item on a moving belt once, by searching only belt that has not been searched."""

import math
from dataclasses import dataclass, field, replace

from teasort.arrays import Picture
from teasort.line.layout import Footprint
from teasort.line.tracker import Tracker
from teasort.line.view import View
from teasort.vision.belt_backdrop import BeltBackdrop
from teasort.vision.finder import find_regions, look_closely
from teasort.vision.geometry import rescale
from teasort.vision.item import Item

# Shares of the view's length. Together they put an item near the middle of the frame, where the
# light and the lens are best, and leave room for some dropped frames.
_SEARCH_LINE = 0.78
_STRIDE = 0.2

_SEARCH_PX_PER_SHORTEST_ITEM = 5
_FRAGMENT_SHARE = 0.3  # a piece this small, right beside a larger one, is taken for a part of it
_SPEED_ERROR = 0.12  # by which a set speed may be wrong without an item being counted twice


@dataclass(frozen=True)
class Sighting:
    item: Item
    footprint: Footprint
    centre_mm: tuple[float, float]  # mark, across


@dataclass
class Look:
    """What one frame added."""

    sightings: list[Sighting] = field(default_factory=list)
    hazards: list[Footprint] = field(default_factory=list)  # unseen belt, and more of an overlong item


class BeltWatcher:
    def __init__(self, view: View, shortest_item_mm: float) -> None:
        self.view = view
        self.settled_to_mm = -math.inf  # every item that starts before this mark has been reported
        self.unseen_mm = 0.0
        self._shortest_px = shortest_item_mm / view.mm_per_px
        self._stride_mm = _STRIDE * view.length_mm
        self._looked_at_mm = -math.inf
        self._tracker = Tracker()
        self._backdrop: BeltBackdrop | None = None

    def wants_frame(self, position_mm: float) -> bool:
        return position_mm - self._looked_at_mm >= self._stride_mm

    def look(self, frame: Picture, position_mm: float, is_last: bool = False) -> Look:
        """Search a frame that was exposed at `position_mm`. On the last one, report all that is in view."""
        view, picture, look = self.view, self.view.crop(frame), Look()
        if self._backdrop is None:
            self._backdrop = BeltBackdrop(picture)
            look.hazards.append(Footprint(-math.inf, position_mm, 0, view.belt_width_mm))
            self.settled_to_mm = self._looked_at_mm = position_mm
        if self.settled_to_mm < position_mm:
            look.hazards.append(Footprint(self.settled_to_mm, position_mm, 0, view.belt_width_mm))
            self.unseen_mm += position_mm - self.settled_to_mm
        backdrop = self._backdrop.update(picture)
        scale = min(1, _SEARCH_PX_PER_SHORTEST_ITEM / self._shortest_px)
        edge_mm = 1.5 * view.mm_per_px / scale
        slip_mm = 2 * edge_mm + _SPEED_ERROR * min(position_mm - self._looked_at_mm, view.length_mm)
        self._looked_at_mm = position_mm

        # Whatever starts before this mark may have left the view by the next look.
        now_or_never_mm = math.inf if is_last else position_mm + 1.6 * self._stride_mm
        far_mm = view.length_mm * (1 if self.settled_to_mm < now_or_never_mm else _SEARCH_LINE)
        window = view.window(min(self.settled_to_mm - slip_mm - position_mm, far_mm - slip_mm), far_mm)
        searched = view.footprint(window, position_mm)
        self.settled_to_mm = searched.tail_mm

        def is_leaving(footprint: Footprint) -> bool:
            return footprint.lead_mm < searched.lead_mm + edge_mm

        for region in find_regions(
            rescale(picture[window.slices], scale), window, backdrop, self._shortest_px
        ):
            extent = view.footprint(region.box, position_mm)
            is_known = self._tracker.covers if is_leaving(extent) else self._tracker.matches
            if is_known(extent, slip_mm):
                continue
            if extent.tail_mm > searched.tail_mm - edge_mm and extent.lead_mm > now_or_never_mm:
                self.settled_to_mm = min(self.settled_to_mm, extent.lead_mm)  # it is still arriving
                continue
            new = []
            items = look_closely(picture, region, backdrop, self._shortest_px)
            for item in items:
                footprint = view.footprint(item.box, position_mm)
                is_fragment = any(item.area_px < _FRAGMENT_SHARE * other.area_px for other in items)
                if is_fragment or (is_leaving(footprint) and self._tracker.touches(footprint)):
                    look.hazards.append(footprint)
                elif not self._tracker.matches(footprint, slip_mm):
                    is_whole = (
                        not is_leaving(footprint) and footprint.tail_mm < searched.tail_mm - edge_mm / 2
                    )
                    seen = item if is_whole else replace(item, is_cut_off=True)
                    look.sightings.append(
                        Sighting(seen, footprint, view.locate(*item.centre_px, position_mm))
                    )
                new.append(footprint)
            for footprint in (extent, *new):
                self._tracker.remember(footprint)
        self._tracker.forget_before(position_mm - slip_mm)
        return look
