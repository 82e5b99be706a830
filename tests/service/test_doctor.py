import re

import pytest

from daemons import Daemon, line_settings
from support import EXAMPLE, run
from teasort.hardware import board
from teasort.service import doctor
from terminals import Terminal


def faults(path):
    return {finding.subject: finding.text for finding in doctor.examine(path) if not finding.is_good}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_a_sound_machine_passes_and_learns_its_rate(tmp_path):
    result = run("teasort", "doctor", "--config", write(tmp_path / "line.toml", EXAMPLE.read_text()))
    assert (result.returncode, result.stdout.count("ok  ")) == (0, 10)
    assert re.search(r"rate +about [1-9]\d* items a second", result.stdout)


def test_a_numpy_clash_and_an_absent_port_are_named_with_their_remedies(tmp_path):
    write(tmp_path / "picamera2.py", "raise ValueError('numpy.dtype size changed')")
    camera = ('source = "simulated"', 'source = "picamera"\nexposure_us = 500\ncolour_gains = [2, 2]')
    result = run(
        "teasort",
        "doctor",
        "--config",
        write(tmp_path / "line.toml", line_settings(camera)),
        PYTHONPATH=str(tmp_path),
    )
    lines = {line.split()[1]: line for line in result.stdout.splitlines() if line.startswith("FAULT")}
    assert result.returncode == 1
    assert "numpy.dtype size changed); pip has put a newer numpy" in lines["numpy"]
    assert "cannot write to TTY; plug it in" in lines["serial"]


def test_a_login_console_on_the_port_and_a_weak_supply_are_found(tmp_path, monkeypatch):
    monkeypatch.setattr(doctor, "ROOT", tmp_path)
    monkeypatch.setattr(board, "SYS", tmp_path / "sys")
    write(tmp_path / "proc/cmdline", "console=serial0,115200 console=tty1 rootwait")
    write(tmp_path / "sys/class/hwmon/hwmon1/name", "rpi_volt\n")
    write(tmp_path / "sys/class/hwmon/hwmon1/in0_lcrit_alarm", "1\n")
    (tmp_path / "dev").mkdir()
    with Terminal(tmp_path / "dev/serial0") as terminal:
        found = faults(write(tmp_path / "line.toml", line_settings().replace("TTY", str(terminal.path))))
    assert "the login console also uses" in found["serial"]
    assert "under-voltage" in found["board"]


def test_missing_groups_are_listed(tmp_path, monkeypatch):
    for name in ("geteuid", "getegid"):
        monkeypatch.setattr(doctor.os, name, lambda: 54321)
    monkeypatch.setattr(doctor.os, "getgroups", list)
    assert "usermod -aG dialout" in faults(write(tmp_path / "line.toml", line_settings()))["groups"]


def test_doctor_leaves_a_running_daemons_pins_alone(tmp_path):
    with Daemon(tmp_path, line_settings()) as daemon:
        daemon.wait_for_log("sorting")
        assert "is teasort already running?" in faults(daemon.config)["pins"]
        daemon.stop()


@pytest.mark.parametrize(
    ("file", "text", "alarm"),
    [("thermal/thermal_zone0/temp", "83000", "hot"), ("hwmon/a/in0_lcrit_alarm", "1", "under_voltage")],
)
def test_the_daemon_raises_the_boards_alarms(tmp_path, file, text, alarm):
    write(tmp_path / "sys/class/hwmon/a/name", "rpi_volt")
    write(tmp_path / "sys/class" / file, text)
    write(
        tmp_path / "sitecustomize.py",
        f"import pathlib, teasort.hardware.board as b\nb.SYS = pathlib.Path({str(tmp_path / 'sys')!r})",
    )
    with Daemon(tmp_path, line_settings(), PYTHONPATH=str(tmp_path)) as daemon:
        daemon.wait_for_log(f"alarm {alarm}: ")
        daemon.wait_for_pulse()
        daemon.stop()
