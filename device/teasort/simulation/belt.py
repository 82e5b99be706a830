"""The simulated belt as its camera sees it."""

import math
from collections import deque

import cv2
import numpy as np

from teasort.arrays import Picture
from teasort.config.settings import Config
from teasort.simulation.feed import Feed, Placed, feed_items
from teasort.simulation.lighting import Decal, Shadow, with_shadow
from teasort.vision.backdrop import WHITE

EXPOSURE_S = 0.0003
DELIVERY_S = 0.020  # from the exposure to the frame's arrival in Python

_LAMP = (0.90, 0.96, 0.98)  # a warm white, in B, G, R
_CORNER_LIGHT = 0.72
_NOISE_LEVELS = 2.0
_NOISE_SPARE_ROWS = 256
_GUIDE_RAIL_LEVEL = 60
_TO_CAMERA = {"up": cv2.ROTATE_180, "left": cv2.ROTATE_90_CLOCKWISE, "right": cv2.ROTATE_90_COUNTERCLOCKWISE}


class SimulatedBelt:
    """Draws the belt running down the picture, and turns it to the camera's direction at the end."""

    def __init__(self, config: Config, feed: Feed | None = None) -> None:
        self.placed: list[Placed] = []
        self._keeps_truth = config.simulation.seconds is not None
        self._view = view = config.view()
        self._feed = feed or feed_items(config)
        self._upcoming = next(self._feed, None)
        self._in_view: deque[tuple[Placed, Decal]] = deque()
        self._last_tail_mm = view.length_mm
        self._shadow = Shadow((0.8 + 0.6j) / view.mm_per_px, 0.7 / view.mm_per_px, (0.2, 0.2, 0.2))
        self._smear = _smear_kernel(config.belt.speed_mm_s * EXPOSURE_S / view.mm_per_px)

        shape = (view.length_px, view.frame_across_px, 3)
        self._bare = np.full(shape, _GUIDE_RAIL_LEVEL, np.uint8)
        self._bare[:, view.belt_start_px : view.belt_start_px + view.belt_px] = WHITE
        self._scene = np.empty(shape, np.uint8)
        y, x = np.ogrid[-1 : 1 : shape[0] * 1j, -1 : 1 : shape[1] * 1j]
        self._light = np.rint(
            255 * (1 - (1 - _CORNER_LIGHT) * (x * x + y * y) / 2)[..., None] * _LAMP
        ).astype(np.uint8)
        # Fresh noise would cost more than all the rest, so each frame takes a slice of one tall bank.
        noise = np.random.default_rng(config.simulation.seed).standard_normal(
            (shape[0] + _NOISE_SPARE_ROWS, *shape[1:]), dtype=np.float32
        )
        self._noise = cv2.convertScaleAbs(noise, alpha=_NOISE_LEVELS, beta=128)

    def is_empty_from(self, position_mm: float) -> bool:
        """Whether the last item has left the view."""
        self.advance(position_mm)
        return self._upcoming is None and position_mm > self._last_tail_mm

    def advance(self, position_mm: float) -> None:
        while self._upcoming and self._upcoming[0].footprint.lead_mm < position_mm + self._view.length_mm + 5:
            placed, sprite = self._upcoming
            decal = with_shadow(sprite, self._shadow)
            keep, colour = (cv2.filter2D(layer, -1, self._smear) for layer in (decal.keep, decal.colour))
            self._in_view.append((placed, Decal(keep, colour, decal.margin_px)))
            self._last_tail_mm = max(self._last_tail_mm, placed.footprint.tail_mm)
            if self._keeps_truth:
                self.placed.append(placed)
            self._upcoming = next(self._feed, None)
        while self._in_view and self._in_view[0][0].footprint.tail_mm < position_mm - 5:
            self._in_view.popleft()

    def frame(self, position_mm: float, lamp: float = 1) -> Picture:
        """Positions must not decrease from one call to the next."""
        self.advance(position_mm)
        view, scene = self._view, self._scene
        np.copyto(scene, self._bare)
        for placed, decal in self._in_view:
            x_px = view.belt_start_px + round(placed.footprint.left_mm / view.mm_per_px)
            decal.lay(
                scene, x_px, view.length_px - round((placed.footprint.tail_mm - position_mm) / view.mm_per_px)
            )
        cv2.multiply(scene, self._light, scene, scale=lamp / 255)
        start = round(37 * position_mm) % _NOISE_SPARE_ROWS  # the same frame, whichever others were drawn
        frame = cv2.addWeighted(scene, 1, self._noise[start : start + len(scene)], 1, -128)
        if view.direction == "down":
            return frame
        turned = cv2.rotate(frame, _TO_CAMERA[view.direction])
        # Channel 1 stays at the left or the top of the picture.
        return turned if view.direction == "left" else cv2.flip(turned, 0 if view.is_sideways else 1)


def _smear_kernel(length_px: float) -> np.ndarray:
    reach = math.ceil(max(length_px - 1, 0) / 2)
    weights = np.clip(max(length_px, 1) / 2 + 0.5 - np.abs(np.arange(-reach, reach + 1)), 0, 1)
    return (weights / weights.sum())[:, None]
