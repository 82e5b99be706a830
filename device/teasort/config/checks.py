"""Settings that are each in range, but do not work together.

A value that has already been reported arrives here as NaN, for which every comparison is false.
"""

from collections.abc import Iterator
from typing import NamedTuple

from teasort.config.settings import AnyConfig, Config, StillConfig
from teasort.hardware.serial_lines import ITEM_LINE_BYTES, word
from teasort.recognition.model import Model

_RESERVED_PINS = {0: "the HAT EEPROM", 1: "the HAT EEPROM", 14: "the serial port", 15: "the serial port"}
_LAST_PULLED_UP_PIN = 8
_DECISION_S = 0.07  # delivery of a frame, grading on a Pi, and the hand-over to the gate process
_USABLE_SHARE_OF_BAUD = 0.8  # the rest is for bursts, totals and alarms
_BAUD_RATES = (9600, 19_200, 38_400, 57_600, 115_200, 230_400, 460_800, 921_600, 2_000_000)
_MOST_TICKS_PER_S = 1000
_LEAST_FRAMES_PER_VIEW = 3
LONGEST_SMEAR_MM = 1.0
_LONG_SHOOT_MM = 60


class Problem(NamedTuple):
    key: str
    fault: str
    remedy: str
    is_bad_value: bool = False  # wrong in itself, whatever the other keys say

    def __str__(self) -> str:
        return f"{self.key}: {'; '.join(filter(None, (self.fault, self.remedy)))}"


def check_config(config: AnyConfig) -> Iterator[Problem]:
    yield from _check_camera(config)
    yield from _check_pins(config)
    if isinstance(config, StillConfig):
        yield from _check_still(config)
    else:
        yield from _check_position(config)
        yield from _check_gates(config)


def check_model(config: AnyConfig, model: Model | None) -> Iterator[Problem]:
    """What depends on the model. With None, for one that could not be loaded, as much as can be said."""
    if model and model.whole_frame and isinstance(config, Config):
        yield Problem("model", "it grades whole frames, not items on a belt", "fit it without --whole-frame")
    table, rows = ("gate", config.gate) if isinstance(config, Config) else ("output", config.output)
    first_with = dict[str, int]()
    for number, grade in enumerate((row.grade for row in rows), 1):
        key = f"{table}[{number}].grade"
        if model and isinstance(grade, str) and grade not in model.classes:
            yield Problem(key, f"the model has no {grade!r}", f"use one of {', '.join(model.classes)}")
        elif isinstance(grade, str) and first_with.setdefault(grade, number) != number:
            yield Problem(
                key, f"{grade!r} already goes to {table}[{first_with[grade]}]", f"give each grade one {table}"
            )
    if config.serial and isinstance(config, Config):
        line_bytes = ITEM_LINE_BYTES + max(
            len(word(name).encode()) for name in (model.classes if model else "x")
        )
        needed = 10 * line_bytes * config.belt.items_per_s / _USABLE_SHARE_OF_BAUD
        if config.serial.baud < needed:
            enough = next((baud for baud in _BAUD_RATES if baud >= needed), round(needed))
            yield Problem(
                "serial.baud", f"too slow for {config.belt.items_per_s:g} items a second", f"use {enough}"
            )


def check_view(config: AnyConfig, frame_px: tuple[int, int]) -> Iterator[Problem]:
    if isinstance(config, StillConfig):
        return
    view = config.view(frame_px)
    if config.belt.width_mm + 2 * abs(config.belt.offset_mm) > 1.02 * (
        seen_mm := view.frame_across_px * view.mm_per_px
    ):
        fault = f"the camera sees only {seen_mm:.0f} mm across the belt"
        yield Problem(
            "belt.width_mm",
            fault,
            "check camera.mm_per_px, camera.direction and belt.offset_mm, or raise the camera",
        )
    least_hz = _LEAST_FRAMES_PER_VIEW * config.belt.speed_mm_s / view.length_mm
    if config.camera.rate_hz < least_hz:
        fault = f"at this belt speed an item would be in fewer than {_LEAST_FRAMES_PER_VIEW} frames"
        yield Problem("camera.frames_per_s", fault, f"use at least {least_hz + 0.5:.0f}, or slow the belt")
    if config.trigger and config.trigger.eye_mm < view.length_mm / 2:
        remedy = f"put it {view.length_mm / 2 + 0.5:.0f} mm or more before the end of the view"
        yield Problem("trigger.eye_mm", "an item would be leaving the view by the time it is seen", remedy)


def _check_camera(config: AnyConfig) -> Iterator[Problem]:
    camera = config.camera
    if camera.is_recording and camera.path is None:
        yield Problem("camera.path", "is missing", f"name the {camera.source} to play")
    if camera.source == "folder" and camera.frames_per_s is None:
        yield Problem("camera.frames_per_s", "is missing", "give the rate at which the frames were taken")
    if camera.is_real or camera.source == "simulated":
        yield from check_view(config, (camera.width_px, camera.height_px))
    if camera.is_real and camera.exposure_us is None:
        yield Problem(
            "camera.exposure_us", "is missing", "give one at which the bare background reads about 220"
        )
    if camera.source == "picamera" and camera.colour_gains is None:
        yield Problem("camera.colour_gains", "is missing", "give [red, blue], such as [2.0, 1.8]")
    if (exposure_s := (camera.exposure_us or 0) / 1e6) > 1 / camera.rate_hz:
        yield Problem("camera.exposure_us", "longer than a frame", "shorten it, or lower camera.frames_per_s")
    elif isinstance(config, Config) and exposure_s * config.belt.speed_mm_s > LONGEST_SMEAR_MM:
        remedy = f"use {1e6 * LONGEST_SMEAR_MM // config.belt.speed_mm_s:.0f} or less, with more light"
        yield Problem("camera.exposure_us", f"items would smear by more than {LONGEST_SMEAR_MM:g} mm", remedy)


def _check_still(config: StillConfig) -> Iterator[Problem]:
    if config.still.button_pin is None and config.still.every_s is None:
        yield Problem("still", "nothing would take a picture", "give button_pin, every_s or both")
    if config.camera.source == "simulated":
        yield Problem(
            "camera.source", "the simulated camera shows a belt", 'use "folder" to try the still mode'
        )


def _check_position(config: Config) -> Iterator[Problem]:
    if (encoder := config.encoder) is None:
        return
    if config.belt.speed_from_picture is True and "speed_from_picture" in config.belt.model_fields_set:
        yield Problem(
            "belt.speed_from_picture", "the encoder gives the position", "remove this key or [encoder]"
        )
    if encoder.source == "gpio" and encoder.pin is None:
        yield Problem("encoder.pin", "is missing", "give the BCM number of the encoder's pin, from 2 to 8")
    if encoder.source == "simulated" and config.camera.is_real:
        yield Problem("encoder.source", "a simulated encoder knows nothing of a real belt", 'use "gpio"')
    if config.belt.speed_mm_s / encoder.mm_per_pulse > _MOST_TICKS_PER_S:
        least_mm = config.belt.speed_mm_s / _MOST_TICKS_PER_S
        fault = f"more than {_MOST_TICKS_PER_S} pulses a second may be miscounted"
        yield Problem("encoder.mm_per_pulse", fault, f"use an encoder with at least {least_mm:g} mm a pulse")


def _pin_uses(config: AnyConfig) -> Iterator[tuple[str, int | None, bool | None]]:
    """Each pin's key and number, and its polarity if it drives a gate."""
    yield "gpio.pause_pin", config.gpio.pause_pin, None
    yield "gpio.fault_lamp_pin", config.gpio.fault_lamp_pin, None
    if isinstance(config, StillConfig):
        yield "still.button_pin", config.still.button_pin, None
        yield from (
            (f"output[{n}].pin", each.pin, each.active_low) for n, each in enumerate(config.output, 1)
        )
        return
    yield "encoder.pin", config.encoder.pin if config.encoder else None, None
    yield "trigger.pin", config.trigger.pin if config.trigger else None, None
    for number, gate in enumerate(config.gates(), 1):
        if isinstance(gate.pins, list):
            yield from ((f"gate[{number}].pins", pin, gate.active_low) for pin in gate.pins)


def _check_pins(config: AnyConfig) -> Iterator[Problem]:
    for key in ("trace", "inputs"):
        if getattr(config.gpio, key) and config.gpio.driver == "lgpio":
            yield Problem(f"gpio.{key}", "is for mock pins only", 'remove it, or set gpio.driver = "mock"')
    first_use: dict[int, str] = {}
    for key, pin, active_low in _pin_uses(config):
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


def _check_gates(config: Config) -> Iterator[Problem]:
    belt = config.belt
    for number, (gate, own) in enumerate(zip(config.gates(), config.gate, strict=True), 1):
        key = f"gate[{number}]"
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
        if gate.kind == "flap" and gate.max_on_ms < (
            held_ms := 1000 * (_LONG_SHOOT_MM + gate.reach_mm) / belt.speed_mm_s
        ):
            yield Problem(
                f"{key}.max_on_ms",
                "too short to hold a flap while a shoot passes",
                f"use {held_ms + 0.5:.0f} or more",
            )
        for lower, upper in (("min_pulse_ms", "pulse_ms"), ("pulse_ms", "max_on_ms")):
            if getattr(gate, lower) > getattr(gate, upper):
                section = key if {lower, upper} & own.model_fields_set else "valves"
                fault = f"{getattr(gate, lower):g} is more than {upper}, {getattr(gate, upper):g}"
                yield Problem(f"{section}.{lower}", fault, f"lower it, or raise {upper}")
