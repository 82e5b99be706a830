"""The camera, the lamp, the belt, the cable and the clock fail under a running daemon."""

import time

import numpy as np
import pytest

from daemons import GATE_PINS, Daemon, line_settings
from support import json_lines, run, wait_until
from teasort.simulation.setup import REFERENCE_LINE

LAMP_PIN = 24
WITH_LAMP = ('driver = "mock"', f'driver = "mock"\nfault_lamp_pin = {LAMP_PIN}')


def events(*changes):
    return "".join(f"[[simulation.event]]\nat_s = {at_s}\n{change}\n" for at_s, change in changes)


def fired_between(daemon, from_s, until_s):
    starts_s = np.concatenate([daemon.pulses(pin)[:, 0] for pin in GATE_PINS])
    return int(((from_s < starts_s) & (starts_s < until_s)).sum())


def simulate(tmp_path, settings, *options):
    (tmp_path / "line.toml").write_text(settings)
    return json_lines(
        run("teasort", "simulate", "--config", tmp_path / "line.toml", "--realtime", "--json", *options)
    )[0]


@pytest.mark.parametrize(
    ("fault", "repair", "alarm"),
    [
        ('camera = "stalled"', 'camera = "working"', "camera"),
        ('camera = "absent"', 'camera = "working"', "camera"),
        ("lamp = 0.05", "lamp = 1", "dim_lamp"),
    ],
)
def test_the_gates_rest_through_a_fault_and_sorting_resumes(tmp_path, fault, repair, alarm):
    with Daemon(tmp_path, line_settings(WITH_LAMP, extra=events((1.5, fault), (3.5, repair)))) as daemon:
        raised_s = daemon.wait_for_log(f"alarm {alarm}: ")
        wait_until(lambda: daemon.high_pins([LAMP_PIN]))
        cleared_s = daemon.wait_for_log(f"alarm {alarm} cleared")
        daemon.wait_for_pulse()
        assert fired_between(daemon, raised_s + 0.1, cleared_s) == 0
        assert not daemon.high_pins([LAMP_PIN])
        daemon.stop()
        said = [line.split()[1:3] for line in daemon.terminal.lines()]
        assert said.index(["alarm", alarm]) < said.index(["clear", alarm])


def test_the_belt_stops_and_changes_speed_with_items_in_flight(tmp_path):
    encoder = '[encoder]\nsource = "simulated"\nmm_per_pulse = 2\n'
    speeds = events((2, "speed_mm_s = 0"), (3, "speed_mm_s = 280"), (5, "speed_mm_s = 520"))
    score = simulate(tmp_path, line_settings(extra=encoder + speeds), "--seconds", 6)
    (tmp_path / "line.toml").write_text(line_settings(extra=encoder))
    steady = json_lines(
        run("teasort", "simulate", "--config", tmp_path / "line.toml", "--json", "--seconds", 6)
    )[0]
    assert score["counted"] == score["fed"] == 24
    assert score["purity"] >= steady["purity"] - 0.01
    assert score["recovery"] > 0.8


def test_an_open_pause_input_holds_the_gates(tmp_path):
    (inputs := tmp_path / "inputs.txt").touch()
    with Daemon(
        tmp_path, line_settings(('driver = "mock"', 'driver = "mock"\npause_pin = 5\ninputs = "inputs.txt"'))
    ) as daemon:
        daemon.wait_for_log("alarm paused")  # nothing holds the pin low, as with a broken wire
        wait_until(lambda: sum(words[-1] == "paused" for words in daemon.items()) >= 3)
        assert fired_between(daemon, 0, time.monotonic()) == 0
        inputs.write_text("5 0\n")
        daemon.wait_for_pulse()
        daemon.stop()


def test_sorting_goes_on_without_the_serial_cable_and_through_a_jump_of_the_clock(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, time\nreal = time.time\n"
        f"time.time = lambda: real() + 86400 * os.path.exists({str(tmp_path / 'jump')!r})\n"
        "time.time_ns = lambda: int(1e9 * time.time())\n"
    )
    with Daemon(tmp_path, line_settings(extra="totals_every_s = 1"), PYTHONPATH=str(tmp_path)) as daemon:
        wait_until(daemon.items)
        daemon.terminal.unplug()
        (tmp_path / "jump").touch()
        daemon.wait_for_log("sorting goes on")
        daemon.wait_for_pulse()
        daemon.terminal.plug()
        daemon.wait_for_log("works again")
        wait_until(
            lambda: any("totals" in line and "lost_lines=0" not in line for line in daemon.terminal.lines())
        )
        daemon.stop()
        assert "alarm" not in daemon.log


def test_sorting_goes_on_when_the_serial_reader_stops_reading(tmp_path):
    with Daemon(tmp_path, line_settings()) as daemon:
        wait_until(daemon.items)
        daemon.terminal.clog()
        daemon.wait_for_log("Write timeout; sorting goes on")
        daemon.wait_for_pulse()
        daemon.stop()


@pytest.mark.parametrize("rate", [70, 135], ids=["the rated feed", "the fullest belt"])
def test_slow_grading_sheds_items_and_fires_on_no_others(tmp_path, rate):
    settings = f"{REFERENCE_LINE.read_text()}\n[simulation]\ngrading_ms = 18\n"  # five times the budget
    score = simulate(tmp_path, settings, "--seconds", 4, "--rate", rate)
    assert score["alarms"]["overload"] == 1
    assert score["late"] > 0.1 * score["fed"]
    assert score["counted"] > 0.9 * score["fed"]
    assert score["stray_pulses"] == 0
    assert score["purity"] > 0.93
