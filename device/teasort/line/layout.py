"""The geometry of a line.

Two measures run along the belt, both in millimetres. The belt's *position* is how far it has
travelled. A *mark* is a point on the belt, named by the position at which it leaves the camera's
view. So the mark `m` is under a gate `d` past the view at position `m + d`, at any speed.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Direction = Literal["down", "up", "left", "right"]


class Footprint(NamedTuple):
    """A rectangle of belt: marks along it, and distances from the edge of channel 1 across it."""

    lead_mm: float
    tail_mm: float
    left_mm: float
    right_mm: float

    def overlaps(self, other: "Footprint", margin_mm: float = 0) -> bool:
        return (
            self.lead_mm < other.tail_mm + margin_mm
            and other.lead_mm < self.tail_mm + margin_mm
            and self.left_mm < other.right_mm + margin_mm
            and other.left_mm < self.right_mm + margin_mm
        )


@dataclass(frozen=True)
class Valve:
    """One output, and the limits of what it drives."""

    pin: int
    grade: str
    channel: int  # from 0
    distance_mm: float
    reach_mm: float = 10
    lag_s: float = 0.010
    pulse_s: float = 0.012
    min_pulse_s: float = 0.005
    max_on_s: float = 0.25
    max_duty: float = 0.5
    active_low: bool = False
    is_flap: bool = False  # held open while the whole item passes; otherwise a jet, which gives one pulse


@dataclass(frozen=True)
class Layout:
    width_mm: float
    channels: int
    valves: tuple[Valve, ...]

    def channel_at(self, across_mm: float) -> int:
        return min(max(int(across_mm / self.width_mm * self.channels), 0), self.channels - 1)

    def edges_mm(self, channel: int) -> tuple[float, float]:
        pitch_mm = self.width_mm / self.channels
        return channel * pitch_mm, (channel + 1) * pitch_mm
