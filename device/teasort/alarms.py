"""Conditions that an engineer should know of. docs/troubleshooting.md has the remedy for each."""

from collections.abc import Callable
from enum import StrEnum

from teasort.terminal import complain


class Alarm(StrEnum):
    CAMERA = "camera"
    DIM_LAMP = "dim_lamp"
    GLARE = "glare"
    FOCUS = "focus"
    SPEED = "speed"
    CLIPPED = "clipped"
    DIRTY_BELT = "dirty_belt"
    DIRTY_LENS = "dirty_lens"
    REFUSALS = "refusals"
    OVERLOAD = "overload"
    HOT = "hot"
    UNDER_VOLTAGE = "under_voltage"
    DISK = "disk"
    MODEL = "model"
    PAUSED = "paused"
    RECORDS = "records"


STOP_FIRING = frozenset({Alarm.CAMERA, Alarm.DIM_LAMP, Alarm.GLARE, Alarm.FOCUS, Alarm.SPEED})


class Alarms:
    """Which alarms stand. `on_change` gets the alarm and its cause, or None when it clears."""

    def __init__(self, on_change: Callable[[Alarm, str | None], None] = lambda alarm, cause: None) -> None:
        self._causes: dict[Alarm, str] = {}
        self._on_change = on_change

    @property
    def standing(self) -> frozenset[Alarm]:
        return frozenset(self._causes)  # one step, so another thread may be setting one

    @property
    def causes(self) -> dict[Alarm, str]:
        return dict(self._causes)

    @property
    def stop_firing(self) -> bool:
        return not STOP_FIRING.isdisjoint(self.standing)

    def set_between(self, alarm: Alarm, value: float, clears_at: float, raises_at: float, cause: str) -> None:
        """Raise it when a value reaches one limit, and clear it only at the other, so that it cannot flutter."""
        progress = (value - clears_at) / (raises_at - clears_at)
        if not 0 < progress < 1:
            self.set(alarm, progress >= 1, cause)

    def set(self, alarm: Alarm, stands: bool, cause: str = "") -> None:
        if stands == (alarm in self._causes):
            return
        if stands:
            self._causes[alarm] = cause
        else:
            del self._causes[alarm]
        self._on_change(alarm, cause if stands else None)


def complain_of(alarm: Alarm, cause: str | None) -> None:
    """For a command that runs the line itself, and has no log."""
    if cause:
        complain(f"Alarm {alarm}: {cause}")
