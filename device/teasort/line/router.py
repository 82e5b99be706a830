"""Choose each item's gate, and the stretch of belt over which that gate hits nothing else."""

from dataclasses import dataclass

from teasort.line.layout import Footprint, Layout, Valve
from teasort.line.schedule import Pulse

CLEARANCE_MM = 2.0  # for the valve's jitter and the error in an item's position


@dataclass(frozen=True)
class _Waiting:
    item: int
    valve: Valve
    footprint: Footprint
    centre_mm: float


class Router:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._valves = {(valve.grade, valve.channel): valve for valve in layout.valves}
        self._guard_mm = CLEARANCE_MM + max((valve.reach_mm for valve in layout.valves), default=0)
        self._on_belt: list[tuple[Footprint, str | None]] = []
        self._waiting: list[_Waiting] = []

    def add_hazard(self, footprint: Footprint) -> None:
        """A stretch of belt that no gate may hit."""
        self._on_belt.append((footprint, None))

    def add_item(
        self, item: int, grade: str | None, footprint: Footprint, centre_mm: tuple[float, float]
    ) -> Valve | None:
        """Returns the item's valve, or None if it rides to the end bin."""
        self._on_belt.append((footprint, grade))
        valve = self._valves.get((grade, self._layout.channel_at(centre_mm[1]))) if grade else None
        if valve:
            self._waiting.append(_Waiting(item, valve, footprint, centre_mm[0]))
        return valve

    def release(self, settled_to_mm: float) -> list[Pulse]:
        """Pulses for the items whose neighbours are all known, now that the belt up to a mark is."""
        ready_mm = settled_to_mm - self._guard_mm
        pulses = [self._aim(waiting) for waiting in self._waiting if waiting.footprint.tail_mm <= ready_mm]
        self._waiting = [waiting for waiting in self._waiting if waiting.footprint.tail_mm > ready_mm]
        oldest_mm = min([settled_to_mm, *(waiting.footprint.lead_mm for waiting in self._waiting)])
        self._on_belt = [
            entry for entry in self._on_belt if entry[0].tail_mm > oldest_mm - 2 * self._guard_mm
        ]
        return pulses

    def _aim(self, waiting: _Waiting) -> Pulse:
        valve, own = waiting.valve, waiting.footprint
        half_reach_mm = valve.reach_mm / 2
        swept = Footprint(
            own.lead_mm - valve.reach_mm, own.tail_mm + valve.reach_mm, *self._layout.edges_mm(valve.channel)
        )
        # The marks that may be under the middle of the gate while it is open.
        stretches = [whole := (own.lead_mm - half_reach_mm, own.tail_mm + half_reach_mm)]
        for other, grade in self._on_belt:
            if grade != valve.grade and other.overlaps(swept, CLEARANCE_MM):
                before_mm = other.lead_mm - half_reach_mm - CLEARANCE_MM
                after_mm = other.tail_mm + half_reach_mm + CLEARANCE_MM
                cut = [
                    ((start, min(end, before_mm)), (max(start, after_mm), end)) for start, end in stretches
                ]
                stretches = [(start, end) for pair in cut for start, end in pair if end > start]
        if valve.is_flap and stretches != [whole]:
            stretches = []
        # With no stretch left the pulse has no room, and the schedule reports the item as crowded.
        start_mm, end_mm = max(stretches, key=lambda s: s[1] - s[0], default=(waiting.centre_mm,) * 2)
        gate_mm = valve.distance_mm
        return Pulse(
            start_mm + gate_mm, end_mm + gate_mm, waiting.centre_mm + gate_mm, valve.pin, waiting.item
        )
