"""GPIO through gpiozero. The driver is the one that the configuration names, with no fallback."""

import os
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from gpiozero import GPIOZeroError, InputDevice, OutputDevice
from gpiozero.pins.mock import MockFactory, MockPin

from teasort.errors import TeasortError
from teasort.line.odometer import Tick

PinChange = tuple[float, int, bool]  # monotonic seconds, BCM number, electrical level


@dataclass(frozen=True)
class PinDriver:
    name: Literal["lgpio", "mock"]
    trace: Path | None = None  # where mock pins note every change of level

    def open(self) -> Any:
        if self.name == "mock":
            return MockFactory(pin_class=_traced_pin_class(self.trace) if self.trace else MockPin)
        try:
            from teasort.hardware.lgpio_pins import HeaderFactory
        except ImportError as error:
            raise TeasortError(
                f'cannot use GPIO ({error}); install python3-lgpio, or set gpio.driver = "mock" away from a Pi'
            ) from None
        return HeaderFactory()


class Outputs:
    """Outputs claimed at their off level. `active_low` maps each pin to its polarity."""

    def __init__(self, factory: Any, active_low: dict[int, bool]) -> None:
        self._devices = {}
        for pin, is_active_low in active_low.items():
            try:
                self._devices[pin] = OutputDevice(pin, active_high=not is_active_low, pin_factory=factory)
            except GPIOZeroError as error:
                raise TeasortError(f"cannot claim GPIO {pin}: {error}") from None

    def set(self, pin: int, is_on: bool) -> None:
        self._devices[pin].value = is_on

    def all_off(self) -> None:
        for device in self._devices.values():
            device.off()


class TickSource(Protocol):
    def ticks_until(self, now_s: float) -> list[Tick]:
        """The ticks since the last call."""


class EdgeCounter:
    """Rising edges on an input, with the kernel's timestamps."""

    def __init__(self, factory: Any, pin: int) -> None:
        self._ticks: deque[Tick] = deque(maxlen=4096)  # ticks carry their count, so a lost one is harmless
        self._count = 0
        self._device = InputDevice(pin, pull_up=True, pin_factory=factory)
        self._device.pin.edges = "rising"
        self._device.pin.when_changed = self._on_edge

    def _on_edge(self, at_s: float, level: int) -> None:
        self._count += 1
        self._ticks.append((at_s, self._count))

    def ticks_until(self, now_s: float) -> list[Tick]:
        return [self._ticks.popleft() for _ in range(len(self._ticks))]


def read_trace(path: Path) -> list[PinChange]:
    rows: Iterable[list[str]] = map(str.split, path.read_text().splitlines())
    return [(float(at_s), int(pin), level == "1") for at_s, pin, level in rows]


def _traced_pin_class(path: Path) -> type:
    try:
        trace = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
    except OSError as error:
        raise TeasortError(f"{path}: cannot write the pin trace: {error.strerror}") from None

    class TracedPin(MockPin):  # type: ignore[misc]
        def output_with_state(self, state: bool) -> None:
            self._function = "output"
            self._set_state(state)

        def _set_state(self, state: bool) -> None:
            super()._set_state(state)
            self.clear_states()  # gpiozero's own history would grow without end
            os.write(trace, f"{time.monotonic():.6f} {self.info.name[4:]} {state:d}\n".encode())

    return TracedPin
