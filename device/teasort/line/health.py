"""Watch the light, the focus and the refusals, to raise an alarm before the grades drift."""

import statistics
from collections import deque
from collections.abc import Iterable

import cv2
import numpy as np

from teasort.alarms import Alarm, Alarms
from teasort.arrays import Picture
from teasort.recognition.model import Verdict
from teasort.vision.geometry import Box, square

_DARKEST_WHITE_BELT = 70
_DIMMEST, _DIMMEST_ON_DARK = 0.62, 0.4  # of the first level; a black belt shows its sheen more than the lamp
_BLURRIEST_MM = 1.5
_FOCUS_ITEMS = 11
_REFUSAL_ITEMS = 200


def edge_width_px(picture: Picture, box: Box) -> float:
    """Of the sharpest edge in a box: its height over its steepest step."""
    blue = cv2.extractChannel(picture[box.padded(3, picture).slices], 0)
    darkest, lightest, _, _ = cv2.minMaxLoc(blue)
    steepest = cv2.minMaxLoc(cv2.morphologyEx(blue, cv2.MORPH_GRADIENT, square(1)))[1]
    return 2 * (lightest - darkest) / max(steepest, 1)


class PictureHealth:
    """Each measure is held against the line's own first good one, and against a fixed limit."""

    def __init__(self, alarms: Alarms, is_dark_belt: bool, mm_per_px: float) -> None:
        self._alarms, self._is_dark_belt, self._mm_per_px = alarms, is_dark_belt, mm_per_px
        self._first_level: float | None = None
        self._blurs_px: deque[float] = deque(maxlen=_FOCUS_ITEMS)
        self._first_blur_px: float | None = None
        self._refusals: deque[bool] = deque(maxlen=_REFUSAL_ITEMS)
        self._first_refused: float | None = None

    def check_light(self, picture: Picture) -> bool:
        """Returns whether there is a picture worth searching."""
        alarms, samples = self._alarms, np.sort(cv2.resize(picture, (32, 24))[..., 1], axis=None)
        level = float(samples[len(samples) // 2 if self._is_dark_belt else 3 * len(samples) // 4])
        if self._first_level is None and (self._is_dark_belt or level >= _DARKEST_WHITE_BELT):
            self._first_level = level
        # The offset is for a black belt, whose level is mostly noise.
        share = 0 if self._first_level is None else (level + 10) / (self._first_level + 10)
        dimmest = _DIMMEST_ON_DARK if self._is_dark_belt else _DIMMEST
        alarms.set_between(
            Alarm.DIM_LAMP, share, dimmest + 0.1, dimmest, f"the belt reads {level:.0f} of 255"
        )
        brightest = float(samples[-len(samples) // 10])
        alarms.set_between(Alarm.CLIPPED, brightest, 250, 254, "the belt is overexposed")
        alarms.set_between(
            Alarm.GLARE, share * (brightest >= 254), 1.05, 1.1, "the belt has grown brighter, and clips"
        )
        return not alarms.standing & {Alarm.DIM_LAMP, Alarm.GLARE}

    def check_focus(self, picture: Picture, box: Box) -> None:
        self._blurs_px.append(edge_width_px(picture, box))
        if len(self._blurs_px) == _FOCUS_ITEMS:
            blur_px = statistics.median(self._blurs_px)
            self._first_blur_px = self._first_blur_px or blur_px
            limit_px = max(4, min(1.7 * self._first_blur_px, _BLURRIEST_MM / self._mm_per_px))
            cause = f"edges are {blur_px * self._mm_per_px:.1f} mm wide"
            self._alarms.set_between(Alarm.FOCUS, blur_px / limit_px, 0.85, 1, cause)

    def check_refusals(self, verdicts: Iterable[Verdict]) -> None:
        self._refusals.extend(verdict.grade is None for verdict in verdicts)
        if len(self._refusals) == _REFUSAL_ITEMS:
            refused = sum(self._refusals) / _REFUSAL_ITEMS
            if self._first_refused is None:
                self._first_refused = refused
            limit = min(0.5, self._first_refused + 0.15)
            cause = f"{refused:.0%} of the last {_REFUSAL_ITEMS} items were refused"
            self._alarms.set_between(Alarm.REFUSALS, refused, limit - 0.07, limit, cause)
