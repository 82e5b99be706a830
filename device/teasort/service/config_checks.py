"""Settings that are each in range, but do not work together.

A value that has already been reported arrives here as NaN, for which every comparison is false.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from teasort.service.config import Config
from teasort.service.serial_lines import ITEM_LINE_BYTES, word

_RESERVED_PINS = {0: "the HAT EEPROM", 1: "the HAT EEPROM", 14: "the serial port", 15: "the serial port"}
_LAST_PULLED_UP_PIN = 8
_DECISION_S = 0.07  # delivery of a frame, grading on a Pi, and the hand-over to the gate process
_USABLE_SHARE_OF_BAUD = 0.8  # the rest is for bursts, totals and alarms
_BAUD_RATES = (9600, 19_200, 38_400, 57_600, 115_200, 230_400, 460_800, 921_600, 2_000_000)
_MOST_TICKS_PER_S = 1000
_LEAST_FRAMES_PER_VIEW = 3


class Problem(NamedTuple):
    key: str
    fault: str
    remedy: str


def check_config(config: Config, classes: Sequence[str] | None) -> Iterator[Problem]:
    """`classes` are the model's, or None if it could not be loaded."""
    yield from _check_camera(config)
    yield from _check_encoder(config)
    yield from _check_pins(config)
    yield from _check_gates(config, classes)
    yield from _check_baud(config, classes or ())


def check_view(config: Config, frame_px: tuple[int, int]) -> Iterator[Problem]:
    view = config.view(frame_px)
    if config.belt.width_mm > 1.02 * (seen_mm := view.frame_across_px * view.mm_per_px):
        fault = f"the camera sees only {seen_mm:.0f} mm across the belt"
        yield Problem(
            "belt.width_mm", fault, "check camera.mm_per_px and camera.direction, or raise the camera"
        )
    least_hz = _LEAST_FRAMES_PER_VIEW * config.belt.speed_mm_s / view.length_mm
    if config.camera.rate_hz < least_hz:
        fault = f"at this belt speed an item would be in fewer than {_LEAST_FRAMES_PER_VIEW} frames"
        yield Problem("camera.frames_per_s", fault, f"use at least {least_hz + 0.5:.0f}, or slow the belt")


def _check_camera(config: Config) -> Iterator[Problem]:
    camera = config.camera
    if camera.source in ("video", "folder") and camera.path is None:
        yield Problem("camera.path", "is missing", f"name the {camera.source} to play")
    if camera.source == "folder" and camera.frames_per_s is None:
        yield Problem("camera.frames_per_s", "is missing", "give the rate at which the frames were taken")
    if camera.source == "simulated":
        yield from check_view(config, (camera.width_px, camera.height_px))
    if config.gpio.trace and config.gpio.driver == "lgpio":
        yield Problem("gpio.trace", "only mock pins keep a trace", 'remove it, or set gpio.driver = "mock"')


def _check_encoder(config: Config) -> Iterator[Problem]:
    if (encoder := config.encoder) is None:
        return
    if encoder.source == "gpio" and encoder.pin is None:
        yield Problem("encoder.pin", "is missing", "give the BCM number of the encoder's pin, from 2 to 8")
    if config.belt.speed_mm_s / encoder.mm_per_pulse > _MOST_TICKS_PER_S:
        least_mm = config.belt.speed_mm_s / _MOST_TICKS_PER_S
        fault = f"more than {_MOST_TICKS_PER_S} pulses a second may be miscounted"
        yield Problem("encoder.mm_per_pulse", fault, f"use an encoder with at least {least_mm:g} mm a pulse")


def _check_pins(config: Config) -> Iterator[Problem]:
    uses: list[tuple[str, int | None, bool | None]] = []
    if config.encoder:
        uses.append(("encoder.pin", config.encoder.pin, None))
    for number, gate in enumerate(config.gates(), 1):
        if isinstance(gate.pins, list):
            uses += [(f"gate[{number}].pins", pin, gate.active_low) for pin in gate.pins]
    first_use: dict[int, str] = {}
    for key, pin, active_low in uses:
        if not isinstance(pin, int):
            continue
        if pin in first_use:
            yield Problem(key, f"pin {pin} is also used by {first_use[pin]}", "give each its own pin")
        elif pin in _RESERVED_PINS:
            yield Problem(key, f"pin {pin} is reserved for {_RESERVED_PINS[pin]}", "use 2-13 or 16-27")
        elif active_low is False and pin <= _LAST_PULLED_UP_PIN:
            yield Problem(
                key, f"pin {pin} is pulled up at power-on, which opens the gate", "use 9-13 or 16-27"
            )
        elif active_low is True and pin > _LAST_PULLED_UP_PIN:
            fault = f"pin {pin} is pulled down at power-on, which opens an active-low gate"
            yield Problem(key, fault, "use 2-8, or an active-high driver")
        first_use.setdefault(pin, key)


def _check_gates(config: Config, classes: Sequence[str] | None) -> Iterator[Problem]:
    belt, first_gate = config.belt, dict[str, int]()
    for number, gate in enumerate(config.gates(), 1):
        key = f"gate[{number}]"
        if isinstance(gate.grade, str):
            if classes is not None and gate.grade not in classes:
                yield Problem(
                    f"{key}.grade", f"the model has no {gate.grade!r}", f"use one of {', '.join(classes)}"
                )
            elif first_gate.setdefault(gate.grade, number) != number:
                fault = f"{gate.grade!r} already goes to gate[{first_gate[gate.grade]}]"
                yield Problem(f"{key}.grade", fault, "give each grade one gate")
        if isinstance(gate.pins, list) and abs(len(gate.pins) - belt.channels) > 0:
            fault = f"{len(gate.pins)} pins for {belt.channels} channels"
            yield Problem(f"{key}.pins", fault, "list one pin for each channel")
        delay_s = _DECISION_S + 1 / config.camera.rate_hz + gate.lag_ms / 1000
        if gate.distance_mm < (least_mm := belt.speed_mm_s * delay_s + gate.reach_mm / 2):
            fault = f"an item gets there before its pulse can, at {belt.speed_mm_s:g} mm/s"
            yield Problem(
                f"{key}.distance_mm",
                fault,
                f"move the gate to {least_mm + 0.5:.0f} mm or more, or slow the belt",
            )
        for lower, upper in (("min_pulse_ms", "pulse_ms"), ("pulse_ms", "max_on_ms")):
            if getattr(gate, lower) > getattr(gate, upper):
                section = key if {lower, upper} & config.gate[number - 1].model_fields_set else "valves"
                fault = f"{getattr(gate, lower):g} is more than {upper}, {getattr(gate, upper):g}"
                yield Problem(f"{section}.{lower}", fault, f"lower it, or raise {upper}")


def _check_baud(config: Config, classes: Sequence[str]) -> Iterator[Problem]:
    if config.serial is None:
        return
    line_bytes = ITEM_LINE_BYTES + max((len(word(name).encode()) for name in classes), default=12)
    needed = 10 * line_bytes * config.belt.items_per_s / _USABLE_SHARE_OF_BAUD
    if config.serial.baud < needed:
        enough = next((baud for baud in _BAUD_RATES if baud >= needed), round(needed))
        yield Problem(
            "serial.baud", f"too slow for {config.belt.items_per_s:g} items a second", f"use {enough}"
        )
