"""The belt's speed as the picture shows it: a source of position, or a check on another source."""

import math

import cv2
import numpy as np

from teasort.alarms import Alarm, Alarms
from teasort.arrays import Array, Picture
from teasort.line.odometer import Odometer, Tick
from teasort.line.view import View

_SAMPLES_ALONG = 128
_SHORTEST_STEP, _LONGEST_STEP = 0.1, 0.3  # of the view's length between two frames, at the rated speed
_REST_S = 0.25  # between checks that agree
_TOLERANCE, _TOLERANCE_MM = 0.04, 0.5
_STANDING_MM = 1.5
_IN_A_ROW = 3
_LEAP = 1.5  # times the expected travel, which is believed only the second time running
_LEAST_MATCH = 0.7
_CLEAR_ENERGY = 1e5  # about that of one small item
_NOISE_LEVELS = 12
_SHIFTS = np.subtract.outer(np.arange(_SAMPLES_ALONG), np.arange(_SAMPLES_ALONG)).ravel() + _SAMPLES_ALONG


class Speedometer:
    """A bare belt shows nothing, so then the last speed stands."""

    def __init__(
        self,
        view: View,
        rated_mm_s: float,
        odometer: Odometer,
        alarms: Alarms,
        is_source: bool,
    ) -> None:
        self._view = view
        self._crossing_s = view.length_mm / rated_mm_s
        self._odometer, self._alarms, self._is_source = odometer, alarms, is_source
        self._previous: tuple[float, Array] | None = None
        self._fixtures: Array | float = 0.0
        self._rest_until_s = -np.inf
        self._against_verdict = 0
        self._has_leapt = False
        self.sees_standstill = False  # although the odometer runs on

    def wants_frame(self, exposed_s: float, is_read_anyway: bool) -> bool:
        since_s = exposed_s - (
            self._previous[0] if self._previous else self._rest_until_s - _SHORTEST_STEP * self._crossing_s
        )
        return since_s >= self._crossing_s * (
            _SHORTEST_STEP if is_read_anyway or self._is_source else _LONGEST_STEP
        )

    def see(self, picture: Picture, exposed_s: float, view: View) -> list[Tick]:
        """Returns the new position, if the picture is the source of it."""
        self._view = view  # its skew follows the speed
        marks, odometer = self._marks(picture), self._odometer
        previous, self._previous = self._previous, (exposed_s, marks)
        position_mm = odometer.position_mm(exposed_s)
        if previous:
            expected_mm = position_mm - odometer.position_mm(previous[0])
            before, after = (np.maximum(own - 1.2 * self._fixtures, 0) for own in (previous[1], marks))
            moved_mm = self._measure(before, after, expected_mm)
            had_leapt = self._has_leapt
            self._has_leapt = moved_mm is not None and moved_mm > _LEAP * expected_mm > _LEAP * _STANDING_MM
            if self._has_leapt and not had_leapt:
                moved_mm = None  # a running belt does not leap, so this may be one item taken for another
            # What a moving belt leaves in place is no part of it.
            if moved_mm is None or moved_mm > _STANDING_MM:
                self._fixtures += 0.2 * (np.minimum(marks, previous[1]) - self._fixtures)
            self.sees_standstill = (
                moved_mm is not None and moved_mm < _STANDING_MM < expected_mm and not self._is_source
            )
            if moved_mm is not None:
                if self._is_source and not math.isnan(moved_mm):
                    position_mm, expected_mm = position_mm + moved_mm - expected_mm, moved_mm
                self._judge(moved_mm, expected_mm, exposed_s - previous[0])
            if not (self._is_source or self._against_verdict or Alarm.SPEED in self._alarms.standing):
                self._previous, self._rest_until_s = None, exposed_s + _REST_S
        if not self._is_source:
            return []
        fixes = [(exposed_s, position_mm)]
        odometer.record(fixes, exposed_s)
        return fixes

    def _marks(self, picture: Picture) -> Array:
        """What stands out from the belt, with rows in the direction of travel."""
        size = (_SAMPLES_ALONG, _SAMPLES_ALONG)
        small = cv2.resize(cv2.extractChannel(cv2.resize(picture, (2 * size[0], 2 * size[1])), 0), size)
        marks = np.maximum(
            cv2.absdiff(small, cv2.blur(small, (15, 15))).astype(np.float32) - _NOISE_LEVELS, 0
        )
        marks = marks.T if self._view.is_sideways else marks
        return marks if self._view.direction in ("down", "right") else marks[::-1]

    def _measure(self, before: Array, after: Array, expected_mm: float) -> float | None:
        """How far the marks moved: None if there are too few to tell, NaN if they did not go with the belt."""
        view = self._view
        step_mm, reach = view.along_mm_per_px * view.length_px / _SAMPLES_ALONG, int(0.65 * _SAMPLES_ALONG)
        products = np.bincount(_SHIFTS, (after @ before.T).ravel())[_SAMPLES_ALONG - 1 :][: reach + 2]
        shifts = np.arange(-1, reach + 1).clip(0)
        # The energy of the rows that both frames share at each shift.
        staying, stayed = ((rows**2).sum(axis=1).cumsum()[::-1][shifts] for rows in (before, after[::-1]))
        match = products / np.sqrt((staying + 1e3) * (stayed + 1e3))
        peaks = 1 + np.flatnonzero(
            (match[1:-1] >= np.maximum(match[:-2], match[2:])) & (match[1:-1] > _LEAST_MATCH)
        )
        expected = min(max(1 + round(expected_mm / step_mm), 1), reach)
        if not peaks.size:
            is_lost = max(staying[expected], stayed[expected]) > _CLEAR_ENERGY
            return math.nan if is_lost and match[expected] < 0.25 and expected < reach else None
        # Evenly spaced items match at several shifts; then the expected one has the benefit of the doubt.
        good = peaks[match[peaks] > 0.85 * match[peaks].max()]
        best = good[np.abs((good - 1) * step_mm - expected_mm).argmin()]
        if abs(best - expected) > 1 and match[expected] > 0.85 * match[best]:
            return None  # a stalk that lies along the belt matches itself at any shift
        low, top, high = match[best - 1 : best + 2]
        # The peak is a cone, and a parabola through it would lean towards whole samples.
        moved_mm = float(step_mm * (best - 1 + (high - low) / (2 * (top - min(low, high)) + 1e-9)))
        shared = (staying[best] / (staying[1] + 1), stayed[best] / (stayed[1] + 1))
        if max(shared) < 0.25:
            return None  # a chance likeness between what is leaving and what is arriving
        if min(shared) < 0.5 and abs(moved_mm - expected_mm) > 0.02 * expected_mm:
            return None  # the tip of an item at the edge is too little to tell of a change
        return moved_mm

    def _judge(self, moved_mm: float, expected_mm: float, taken_s: float) -> None:
        disagrees = not abs(moved_mm - expected_mm) <= _TOLERANCE * expected_mm + _TOLERANCE_MM
        self._against_verdict = (
            self._against_verdict + 1 if disagrees != (Alarm.SPEED in self._alarms.standing) else 0
        )
        if self._against_verdict == _IN_A_ROW:
            self._against_verdict = 0
            cause = (
                f"the picture moves at {abs(moved_mm) / taken_s:.0f} mm/s, not {expected_mm / taken_s:.0f}"
            )
            if math.isnan(moved_mm):
                cause = f"items do not move {self._view.direction} in the picture; check camera.direction"
            self._alarms.set(Alarm.SPEED, disagrees, cause)
