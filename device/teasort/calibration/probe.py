"""Pulses that just graze a row of test pieces, each a little deeper than the last."""

from collections.abc import Sequence
from itertools import pairwise

from teasort.line.layout import Footprint, Layout, Valve
from teasort.line.router import Router
from teasort.line.schedule import Pulse

_SPARE_GAP_MM = 40  # for a pulse that is far off at first


class Probe(Router):
    """Takes the place of a sorter's router, and fires one gate at whatever comes.

    A pulse overlaps its piece's time in the gate by a depth: at its arrival, or else at its departure.
    """

    def __init__(
        self, layout: Layout, grade: str, depths_mm: Sequence[float], at_arrival: bool, speed_mm_s: float
    ) -> None:
        super().__init__(layout)
        self._grade, self._depths_mm, self._at_arrival, self._speed_mm_s = (
            grade,
            depths_mm,
            at_arrival,
            speed_mm_s,
        )
        self._pieces: list[Footprint] = []
        self._pulses: list[Pulse] = []

    @property
    def is_spent(self) -> bool:
        return len(self._pieces) == len(self._depths_mm)

    @property
    def least_gap_mm(self) -> float:
        """Between two pieces, so that the pulse for one cannot move the other."""
        valve = self._valves[self._grade, 0]
        return valve.reach_mm + self._length_mm(valve) + _SPARE_GAP_MM

    @property
    def was_crowded(self) -> bool:
        return any(
            second.lead_mm < first.tail_mm + self.least_gap_mm
            for first, second in pairwise(sorted(self._pieces))
        )

    def add_hazard(self, footprint: Footprint) -> None:
        """There is no tea to protect."""

    def add_item(
        self, item: int, grade: str | None, footprint: Footprint, centre_mm: tuple[float, float]
    ) -> Valve | None:
        if self.is_spent:
            return None
        valve, depth_mm = (
            self._valves[self._grade, self._layout.channel_at(centre_mm[1])],
            self._depths_mm[len(self._pieces)],
        )
        length_mm = self._length_mm(valve)
        if self._at_arrival:
            start_mm = footprint.lead_mm + valve.distance_mm - valve.reach_mm / 2 + depth_mm - length_mm
        else:
            start_mm = footprint.tail_mm + valve.distance_mm + valve.reach_mm / 2 - depth_mm
        self._pieces.append(footprint)
        self._pulses.append(Pulse(start_mm, start_mm + length_mm, start_mm + length_mm / 2, valve.pin, item))
        return valve

    def _length_mm(self, valve: Valve) -> float:
        return max(valve.pulse_s, 1.2 * valve.min_pulse_s) * self._speed_mm_s

    def release(self, settled_to_mm: float) -> list[Pulse]:
        pulses, self._pulses = self._pulses, []
        return pulses
