"""Either process is ended or frozen in mid-pulse. Pin levels outlive it, as on a Pi."""

import os
import signal
import time
from pathlib import Path

import pytest

from daemons import Daemon, line_settings
from support import run, wait_until

LONG_PULSES = line_settings(
    ("pulse_ms = 25", "pulse_ms = 900\nmax_on_ms = 2000\nreach_mm = 400"),
    ("distance_mm = 150", "distance_mm = 260"),
    ("items_per_s = 4", "items_per_s = 0.7"),
    extra="[simulation]\nseed = 1",
)


def gate_process(daemon):
    """The child that holds the pins."""
    (pid,) = (
        pid
        for pid in daemon.children()
        if any(fd.resolve().name == "pins.txt" for fd in Path(f"/proc/{pid}/fd").iterdir())
    )
    return pid


@pytest.mark.parametrize(
    ("victim", "blow", "cause"),
    [
        ("vision", signal.SIGTERM, "stopped after"),
        ("vision", signal.SIGKILL, "the vision process died"),
        ("vision", signal.SIGSTOP, "the vision process went quiet"),
        ("gates", signal.SIGTERM, "the gate process died"),
        ("gates", signal.SIGKILL, "the gate process died"),
        ("gates", signal.SIGSTOP, "the gate process stopped answering"),
    ],
)
def test_gates_are_off_within_half_a_second(tmp_path, victim, blow, cause):
    with Daemon(tmp_path, LONG_PULSES) as daemon:
        daemon.wait_for_log("sorting")
        pid = daemon.process.pid if victim == "vision" else gate_process(daemon)
        daemon.wait_for_pulse()
        (pin, *_) = daemon.high_pins()
        os.kill(pid, blow)
        struck_s = time.monotonic()
        wait_until(lambda: not daemon.high_pins())
        assert struck_s - 0.05 < daemon.pulses(pin)[-1, 1] < struck_s + 0.5
        if (victim, blow) == ("vision", signal.SIGSTOP):
            os.kill(pid, signal.SIGCONT)
            daemon.wait_for_pulse()
        else:
            assert (daemon.process.wait(10) == 0) == ((victim, blow) == ("vision", signal.SIGTERM))
        daemon.wait_for_log(cause)


def test_when_both_are_killed_gates_off_uses_the_claimed_pins_not_the_edited_file(tmp_path):
    with Daemon(tmp_path, LONG_PULSES, RUNTIME_DIRECTORY=str(tmp_path)) as daemon:
        daemon.wait_for_pulse()
        assert "busy" in run("teasort", "gates-off", RUNTIME_DIRECTORY=str(tmp_path)).stderr
        daemon.wait_for_pulse()
        for blow in (signal.SIGSTOP, signal.SIGKILL):
            os.killpg(daemon.process.pid, blow)
        daemon.process.wait()
        daemon.configure("no longer valid")
        assert daemon.high_pins()
        assert run("teasort", "gates-off", RUNTIME_DIRECTORY=str(tmp_path)).returncode == 0
        assert not daemon.high_pins()


def test_a_reload_takes_good_settings_and_survives_bad_ones(tmp_path):
    with Daemon(tmp_path, line_settings()) as daemon:
        daemon.wait_for_log("sorting")
        daemon.configure(line_settings(("pins = [17]", "pins = [14]")))
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for_log("not reloaded; the old settings stay")
        daemon.configure(line_settings(('source = "simulated"', 'source = "video"\npath = "mistyped.avi"')))
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for_log("mistyped.avi: no such video file")
        daemon.wait_for_log("sorting", count=2)
        daemon.configure(line_settings(("pins = [22]", "pins = [27]")))
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: len(daemon.pulses(27)))
        daemon.stop()
