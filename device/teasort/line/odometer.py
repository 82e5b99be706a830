"""How far the belt has travelled at any recent moment. Times are seconds on the monotonic clock."""

import itertools
from bisect import bisect_right
from collections import deque
from collections.abc import Sequence
from typing import Protocol

Tick = tuple[float, float]  # a time, and the count of encoder pulses or measured millimetres by then

_REMEMBERED_TICKS = 2048
_CRAWL_MM_S = 8
_SPEED_WINDOW_S = 0.04
_DELIVERY_S = 0.004  # a tick can reach us this long after it happened
_MISSING_TICKS_AT_STOP = 2.5
_SHORTEST_STOP_S = 0.012
_TICKS_TO_START = 3


class Odometer(Protocol):
    def record(self, ticks: Sequence[Tick], complete_until_s: float) -> None: ...

    def position_mm(self, at_s: float) -> float: ...

    def speed_mm_s(self) -> float:
        """The speed at the latest time recorded: 0 when the belt has stopped."""


class SetSpeed:
    """A belt that is trusted to run at its stated speed."""

    def __init__(self, speed_mm_s: float) -> None:
        self._speed_mm_s = speed_mm_s

    def record(self, ticks: Sequence[Tick], complete_until_s: float) -> None:
        """A set speed has no use for ticks."""

    def position_mm(self, at_s: float) -> float:
        return at_s * self._speed_mm_s

    def speed_mm_s(self) -> float:
        return self._speed_mm_s


class PictureOdometer:
    """Runs on from the last position that was measured in the picture, at the speed measured there."""

    def __init__(self, first_speed_mm_s: float) -> None:
        self._fixes: deque[Tick] = deque(maxlen=4)
        self._speed_mm_s = first_speed_mm_s

    def record(self, ticks: Sequence[Tick], complete_until_s: float) -> None:
        self._fixes.extend(ticks)
        if ticks and len(self._fixes) > 1:
            overall, latest = (_speed_between(self._fixes[first], self._fixes[-1]) for first in (0, -2))
            # Averaging steadies a steady speed, but would lag behind a change.
            speed_mm_s = overall if abs(latest - overall) < 0.02 * overall else latest
            self._speed_mm_s = speed_mm_s if speed_mm_s > _CRAWL_MM_S else 0.0

    def position_mm(self, at_s: float) -> float:
        fixed_s, position_mm = self._fixes[-1] if self._fixes else (at_s, 0.0)
        return position_mm + self._speed_mm_s * (at_s - fixed_s)

    def speed_mm_s(self) -> float:
        return self._speed_mm_s


def _speed_between(first: Tick, last: Tick) -> float:
    return (last[1] - first[1]) / (last[0] - first[0])


class EncoderOdometer:
    """Interpolates between ticks, and never runs on past a tick that has failed to come."""

    def __init__(self, mm_per_tick: float) -> None:
        self._mm_per_tick = mm_per_tick
        self._times_s: list[float] = []
        self._positions_mm: list[float] = []
        self._complete_until_s = 0.0
        self._speed_mm_s = 0.0

    def record(self, ticks: Sequence[Tick], complete_until_s: float) -> None:
        self._complete_until_s = complete_until_s
        if not ticks:
            return
        times_s, positions_mm = self._times_s, self._positions_mm
        for at_s, count in ticks:
            times_s.append(at_s)
            positions_mm.append(count * self._mm_per_tick)
        if len(times_s) > 2 * _REMEMBERED_TICKS:
            del times_s[:-_REMEMBERED_TICKS], positions_mm[:-_REMEMBERED_TICKS]
        gaps_s = [after - before for before, after in itertools.pairwise(times_s[-_TICKS_TO_START - 1 :])]
        # A wheel that rests on an edge gives a tick or two, which is no start.
        if len(gaps_s) < _TICKS_TO_START or not 0 < max(gaps_s) < 4 * min(gaps_s):
            self._speed_mm_s = 0.0
            return
        first = min(bisect_right(times_s, times_s[-1] - _SPEED_WINDOW_S), len(times_s) - 2)
        self._speed_mm_s = _speed_between(
            (times_s[first], positions_mm[first]), (times_s[-1], positions_mm[-1])
        )

    def position_mm(self, at_s: float) -> float:
        times_s, positions_mm = self._times_s, self._positions_mm
        if not times_s:
            return 0.0
        if at_s >= times_s[-1]:
            unheard_s = max(at_s - self._complete_until_s + _DELIVERY_S, 0) if self.speed_mm_s() else 0
            farthest_mm = self._mm_per_tick + self._speed_mm_s * unheard_s
            return positions_mm[-1] + min(self._speed_mm_s * (at_s - times_s[-1]), farthest_mm)
        after = bisect_right(times_s, at_s)
        if after == 0:
            return positions_mm[0] - self._speed_mm_s * (times_s[0] - at_s)
        share = (at_s - times_s[after - 1]) / (times_s[after] - times_s[after - 1])
        return positions_mm[after - 1] + share * (positions_mm[after] - positions_mm[after - 1])

    def speed_mm_s(self) -> float:
        if not self._times_s:
            return 0.0
        silence_s = self._complete_until_s - _DELIVERY_S - self._times_s[-1]
        has_stopped = silence_s * self._speed_mm_s > _MISSING_TICKS_AT_STOP * self._mm_per_tick
        return 0.0 if has_stopped and silence_s > _SHORTEST_STOP_S else self._speed_mm_s
