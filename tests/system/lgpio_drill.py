"""The gate code against gpiozero's real lgpio back end and lgpio's real callback thread. Only the chip is missing."""

import os
import struct
import sys

import pytest
from scratch import LIBRARIES

from support import wait_until
from teasort.errors import TeasortError
from teasort.hardware.pins import EdgeCounter, Outputs, PinDriver

sys.path.append(str(LIBRARIES))
os.chdir(LIBRARIES)  # importing lgpio makes a FIFO here

import lgpio  # noqa: E402

from teasort.hardware import lgpio_pins  # noqa: E402

LABELS = {0: "gpio-brcmstb@107d508500", 13: "pinctrl-rp1"}
PI_5_REVISION = 0xD04170


@pytest.fixture
def levels(tmp_path, monkeypatch):
    """Every (chip, pin, level) that is driven, with None for a pin that becomes an input."""
    driven, is_output = [], {}

    def drive(handle, pin, level):
        is_output[pin] = level is not None
        driven.append((handle >> 16, pin, level))

    for chip in LABELS:
        (tmp_path / f"gpiochip{chip}").touch()
    monkeypatch.setattr(lgpio_pins, "DEVICE_FOLDER", tmp_path)
    monkeypatch.setattr(lgpio_pins.HeaderFactory, "_get_revision", lambda _: PI_5_REVISION)
    for name, stand_in in {
        "gpiochip_open": lambda chip: chip << 16,
        "gpio_get_chip_info": lambda handle: [0, 54, "gpiochip", LABELS[handle >> 16]],
        "gpio_claim_input": lambda handle, pin, flags=0: drive(handle, pin, None),
        "gpio_claim_output": lambda handle, pin, level=0: drive(handle, pin, int(level)),
        "gpio_write": lambda handle, pin, level: drive(handle, pin, int(level)),
        "gpio_get_mode": lambda handle, pin: 2 * is_output[pin],
        **dict.fromkeys(
            ("gpiochip_close", "gpio_free", "gpio_claim_alert", "gpio_set_debounce_micros", "gpio_read"),
            lambda *_: 0,
        ),
    }.items():
        monkeypatch.setattr(lgpio, name, stand_in)
    return driven


def test_outputs_of_either_polarity_start_off_with_no_blip_and_stay_driven(levels):
    factory = PinDriver("lgpio").open()
    outputs = Outputs(factory, {17: False, 5: True})
    assert levels == [(13, 17, None), (13, 17, 0), (13, 5, None), (13, 5, 1)]
    outputs.set(5, True)
    outputs.all_off()
    del outputs
    factory.close()
    assert levels[4:] == [(13, 5, 0), (13, 17, 0), (13, 5, 1)]


def test_edges_arrive_with_the_kernels_timestamps(levels):
    factory = PinDriver("lgpio").open()
    counter, ticks = EdgeCounter(factory, 4), []
    with (LIBRARIES / ".lgd-nfy0").open("wb") as fifo:
        fifo.write(b"".join(struct.pack("QBBBBI", int(at_s * 1e9), 13, 4, 1, 0, 0) for at_s in (7.0, 7.25)))
    wait_until(lambda: ticks.extend(counter.ticks_until(0)) or len(ticks) == 2)
    assert ticks == [(7.0, 1), (7.25, 2)]
    factory.close()


def test_a_pin_that_another_process_holds_is_named(levels, monkeypatch):
    def refuse(*_):
        raise lgpio.error("GPIO busy")

    factory = PinDriver("lgpio").open()
    monkeypatch.setattr(lgpio, "gpio_claim_input", refuse)
    with pytest.raises(TeasortError, match="GPIO 17: 'GPIO busy'; is teasort already running"):
        Outputs(factory, {17: False})
