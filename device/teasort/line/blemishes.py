"""Marks that are not tea: a spot that stays put in the picture, and a stain that comes round again."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from teasort.arrays import Array, Picture
from teasort.line.layout import Footprint
from teasort.vision.geometry import Box
from teasort.vision.item import Item

_LARGEST_SPOT_MM = 30
_LOOKS_TO_BELIEVE, _LOOKS_TO_FORGET = 2, 12
_LOOP_ERROR = 0.01  # of the belt's length
_SAME_PLACE_MM = 1.5


@dataclass
class _Spot:
    box: Box
    sample: Array
    looks_seen: int = 0
    looks_missed: int = 0


class LensSpots:
    """Whatever stays the same in the same pixels while the belt moves is on the lens or the window."""

    def __init__(self) -> None:
        self._spots: list[_Spot] = []

    @property
    def count(self) -> int:
        return sum(spot.looks_seen >= _LOOKS_TO_BELIEVE for spot in self._spots)

    def check(self, picture: Picture) -> None:
        """Call once for each look. A believed spot may be hidden for a while by passing tea."""
        for spot in self._spots:
            is_same = cv2.norm(_sample(picture, spot.box), spot.sample, cv2.NORM_INF) < 0.35 * np.ptp(
                spot.sample
            )
            spot.looks_seen += is_same
            spot.looks_missed = 0 if is_same else spot.looks_missed + 1
        self._spots = [
            spot
            for spot in self._spots
            if spot.looks_missed <= _LOOKS_TO_FORGET * (spot.looks_seen >= _LOOKS_TO_BELIEVE)
        ]

    def explain(self, box: Box, picture: Picture, mm_per_px: float) -> bool:
        """Whether a region is a believed spot. If it is not, it will be checked at the next look."""
        for spot in self._spots:
            if spot.looks_seen and spot.box.overlap_px(box) > 0.7 * box.width * box.height:
                return spot.looks_seen >= _LOOKS_TO_BELIEVE and not spot.looks_missed
        if max(box.width, box.height) * mm_per_px < _LARGEST_SPOT_MM:
            self._spots.append(_Spot(box, _sample(picture, box)))
        return False


def _sample(picture: Picture, box: Box) -> Array:
    return cv2.extractChannel(cv2.resize(picture[box.slices], (12, 12)), 0)


class BeltStains:
    """Tea leaves the belt. What is back in the same place one turn later, looking the same, is a stain."""

    def __init__(self, loop_mm: float) -> None:
        self.last_stain_mm = -np.inf
        self.loop_mm = loop_mm
        self._last_turn: deque[tuple[Footprint, float, Array]] = deque()

    def is_stain(self, footprint: Footprint, item: Item) -> bool:
        colour = np.multiply(cv2.mean(item.patch, item.mask)[:3], item.gains)
        turn_ago_mm, drift_mm = footprint.lead_mm - self.loop_mm, _LOOP_ERROR * self.loop_mm
        while self._last_turn and self._last_turn[0][0].lead_mm < turn_ago_mm - 2 * drift_mm:
            self._last_turn.popleft()
        self._last_turn.append((footprint, item.area_px, colour))
        for earlier, area_px, earlier_colour in self._last_turn:
            if earlier.lead_mm > turn_ago_mm + 2 * drift_mm:
                break
            lead_mm, tail_mm, left_mm, right_mm = (
                now - then for now, then in zip(footprint, earlier, strict=True)
            )
            if (
                abs(lead_mm - self.loop_mm) < drift_mm
                and max(abs(tail_mm - lead_mm), abs(right_mm - left_mm), abs(left_mm) / 2) < _SAME_PLACE_MM
                and abs(area_px - item.area_px) < 0.12 * area_px
                and np.abs(colour - earlier_colour).max() < 12
            ):
                self.last_stain_mm = footprint.lead_mm
                return True
        return False
