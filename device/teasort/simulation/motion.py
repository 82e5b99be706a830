"""How the simulated belt moves, and the encoder on it. The gate process imports this, so no numpy."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any, Self

from teasort.line.odometer import Tick


class Motion:
    """Speeds that each hold from a time on: (seconds, mm/s), starting at 0 s and 0 mm."""

    def __init__(self, speeds: Sequence[tuple[float, float]]) -> None:
        self._times_s = [at_s for at_s, _ in speeds]
        self._speeds_mm_s = [speed for _, speed in speeds]
        self._positions_mm = [0.0]
        for (start_s, speed_mm_s), end_s in zip(speeds, self._times_s[1:], strict=False):
            self._positions_mm.append(self._positions_mm[-1] + speed_mm_s * (end_s - start_s))

    @classmethod
    def steady(cls, speed_mm_s: float) -> Self:
        return cls([(0.0, speed_mm_s)])

    def _leg(self, at_s: float) -> int:
        return max(0, bisect_right(self._times_s, at_s) - 1)

    def speed_mm_s(self, at_s: float) -> float:
        return self._speeds_mm_s[self._leg(at_s)]

    def position_mm(self, at_s: float) -> float:
        leg = self._leg(at_s)
        return self._positions_mm[leg] + self._speeds_mm_s[leg] * (at_s - self._times_s[leg])

    def time_s(self, position_mm: float) -> float:
        """When the belt first gets to a position."""
        leg = max(0, bisect_left(self._positions_mm, position_mm) - 1)
        speed_mm_s = self._speeds_mm_s[leg]
        return (
            self._times_s[leg] + (position_mm - self._positions_mm[leg]) / speed_mm_s
            if speed_mm_s
            else math.inf
        )


class SimulatedEncoder:
    def __init__(self, motion: Motion, mm_per_tick: float, start_s: Any = None) -> None:
        """`start_s` is a shared value: the time at which the belt starts, or 0 until it does."""
        self._start_s = start_s
        self._motion = motion
        self._mm_per_tick = mm_per_tick
        self._count: int | None = None

    def open(self, pin_factory: object) -> Self:
        return self

    def ticks_until(self, now_s: float) -> list[Tick]:
        start_s = 0.0 if self._start_s is None else self._start_s.value
        if self._start_s is not None and not start_s:
            return []
        count = math.floor(self._motion.position_mm(now_s - start_s) / self._mm_per_tick)
        first = count - 1 if self._count is None else self._count + 1
        self._count = count
        return [
            (start_s + self._motion.time_s(tick * self._mm_per_tick), tick)
            for tick in range(first, count + 1)
        ]
