"""GPIO through gpiozero. The driver is the one that the configuration names, with no fallback."""

import json
import math
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol, Self

from gpiozero import GPIOZeroError, InputDevice, OutputDevice

from teasort.errors import TeasortError
from teasort.line.odometer import Tick


@dataclass(frozen=True)
class PinDriver:
    name: Literal["lgpio", "mock"]
    trace: Path | None = None  # these two are for mock pins: see mock_pins
    inputs: Path | None = None

    def open(self) -> Any:
        if self.name == "mock":
            from teasort.hardware.mock_pins import mock_factory

            return mock_factory(self.trace, self.inputs)
        try:
            from teasort.hardware.lgpio_pins import HeaderFactory
        except (ImportError, AttributeError) as error:  # pip's lgpio for some Pythons is an empty module
            remedy = 'install python3-lgpio with apt, or set gpio.driver = "mock" away from a Pi'
            raise TeasortError(f"cannot use GPIO ({error}); {remedy}") from None
        except FileNotFoundError:
            raise TeasortError(
                f"lgpio needs a writable working directory, and {Path.cwd()} is not one"
            ) from None
        return HeaderFactory()


class Outputs:
    """Outputs claimed at their off level. `active_low` maps each pin to its polarity."""

    def __init__(self, factory: Any, active_low: dict[int, bool]) -> None:
        self._devices = {
            pin: _claim(OutputDevice, factory, pin, active_high=not low) for pin, low in active_low.items()
        }
        self._is_on = dict.fromkeys(active_low, False)

    def set(self, pin: int, is_on: bool) -> None:
        if is_on != self._is_on[pin]:
            self._devices[pin].value = self._is_on[pin] = is_on

    def all_off(self) -> None:
        for pin, device in self._devices.items():
            device.value = self._is_on[pin] = False


@dataclass(frozen=True)
class Claim:
    """The outputs that a run has taken. They are what is switched off, whatever the configuration says by then."""

    driver: PinDriver
    active_low: dict[int, bool]

    def switch_off(self) -> None:
        """A pin keeps its level when its owner dies, so take the pins over at their off level."""
        Outputs(self.driver.open(), self.active_low).all_off()

    def to_json(self) -> str:
        trace = self.driver.trace and str(self.driver.trace)
        return json.dumps({"driver": self.driver.name, "trace": trace, "active_low": self.active_low})

    @classmethod
    def from_json(cls, text: str) -> Self:
        facts = json.loads(text)
        driver = PinDriver(facts["driver"], facts["trace"] and Path(facts["trace"]))
        return cls(driver, {int(pin): is_low for pin, is_low in facts["active_low"].items()})


class TickSource(Protocol):
    def ticks_until(self, now_s: float) -> list[Tick]:
        """The ticks since the last call."""


class EdgeCounter:
    """Changes of an input to `level`, with the kernel's timestamps.

    One that follows any edge by less than `quiet_s` is a bounce. gpiozero's own debouncing would delay the stamps.
    """

    def __init__(self, factory: Any, pin: int, level: bool = True, quiet_s: float = 0) -> None:
        self._ticks: deque[Tick] = deque(maxlen=4096)  # ticks carry their count, so a lost one is harmless
        self._count = 0
        self._level, self._quiet_s, self._last_edge_s = level, quiet_s, -math.inf
        self._device = pulled_up(factory, pin)
        self._device.pin.edges = "both"
        self._device.pin.when_changed = self._on_edge

    def _on_edge(self, at_s: float, level: int) -> None:
        # All inputs share lgpio's one thread, which an exception would end, so this does no more.
        if level == self._level and at_s - self._last_edge_s >= self._quiet_s:
            self._count += 1
            self._ticks.append((at_s, self._count))
        self._last_edge_s = at_s

    def ticks_until(self, now_s: float) -> list[Tick]:
        return [self._ticks.popleft() for _ in range(len(self._ticks))]


def pulled_up(factory: Any, pin: int) -> Any:
    return _claim(InputDevice, factory, pin, pull_up=True)


def _claim(kind: Any, factory: Any, pin: int, **options: bool) -> Any:
    try:
        return kind(pin, pin_factory=factory, **options)
    except GPIOZeroError as error:
        raise TeasortError(f"cannot claim GPIO {pin}: {error}") from None
