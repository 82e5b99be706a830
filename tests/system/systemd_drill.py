"""The unit under a real systemd user manager, in namespaces of its own; the installer; and a full disk."""

import os
import re
import signal
import subprocess
import uuid
from pathlib import Path

import pytest
from scratch import debian_root, shell

from daemons import Daemon, line_settings
from support import ROOT, command, wait_until

UNIT = (
    (ROOT / "systemd" / "teasort.service").read_text().replace("/opt/teasort/bin/teasort", command("teasort"))
)
LONG_PULSES = ("pulse_ms = 25", "pulse_ms = 240\nreach_mm = 60")
MANAGER = """
mount -t tmpfs tmpfs /run && mount -t cgroup2 none /sys/fs/cgroup && mkdir -p /run/systemd/system /run/user/0
/lib/systemd/systemd --user --unit=basic.target; true  # as PID 1 it would not be a user manager
"""
# The service, an engineer in its group, and a stranger.
WORKING_DAY = """
cd /tmp && rm -f /var/lib/teasort/records.*
id engineer || useradd -G teasort engineer
as() { user=$1; shift; setpriv --reuid "$user" --regid "$(id -g "$user")" --init-groups "$@"; }
as engineer teasort lot start one
as teasort timeout 9 teasort run &
sleep 5
as engineer teasort gate bud
as nobody teasort gate bud 2>&1
as engineer teasort lot end
wait
"""


def test_the_unit_is_valid(tmp_path):
    (tmp_path / "teasort.service").write_text(UNIT)
    assert (
        shell("systemd-analyze", "verify", tmp_path / "teasort.service") == ""
    )  # it warns, and still exits 0
    shell("shellcheck", ROOT / "systemd/install.sh", ROOT / "tests/system/run", ROOT / ".ci/run")


@pytest.fixture
def service(tmp_path):
    """The daemon's files, `systemctl`, and the unit's cgroup. A user manager cannot apply User= or the sandbox."""
    daemon = Daemon(tmp_path, line_settings(LONG_PULSES))
    (tmp_path / "log.txt").touch()
    unit = re.sub(r"(?m)^(User|Supplementary|Protect|Private|Capability|LimitRTPRIO).*\n", "", UNIT)
    unit = unit.replace("/etc/teasort/teasort.toml", str(daemon.config)).replace(
        "WatchdogSec=15", "WatchdogSec=2"
    )
    unit = unit.replace("[Service]", f"[Service]\nStandardOutput=append:{tmp_path / 'log.txt'}")
    (tmp_path / ".config/systemd/user").mkdir(parents=True)
    (tmp_path / ".config/systemd/user/teasort.service").write_text(unit)
    mount = Path(shell("findmnt", "-nt", "cgroup2", "-o", "TARGET").split()[0])
    (cgroup := mount / f"teasort-drill-{uuid.uuid4().hex}").mkdir()
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "XDG_RUNTIME_DIR": "/run/user/0"}
    namespaces = "unshare --cgroup --mount --pid --net --fork --kill-child --mount-proc"
    outer = subprocess.Popen(
        ["sh", "-c", f'echo $$ > {cgroup}/cgroup.procs && exec {namespaces} sh -c "$0"', MANAGER],
        env=environment,
    )
    try:
        children = Path(f"/proc/{outer.pid}/task/{outer.pid}/children")
        wait_until(
            lambda: (
                children.read_text()
                and Path(f"/proc/{children.read_text().strip()}/root/run/user/0/systemd/private").exists()
            )
        )
        enter = ("nsenter", "-t", children.read_text().strip(), "--mount", "--pid", "--net")
        yield (
            daemon,
            lambda *words: shell(*enter, "systemctl", "--user", *words, "teasort", env=environment).strip(),
            cgroup,
        )
    finally:
        outer.kill()
        outer.wait()
        wait_until(lambda: "populated 0" in (cgroup / "cgroup.events").read_text())
        for folder in sorted((path for path in (cgroup, *cgroup.rglob("*")) if path.is_dir()), reverse=True):
            folder.rmdir()
        print(daemon.log)


def test_ready_reload_watchdog_and_gates_off_after_a_kill(service):
    daemon, systemctl, cgroup = service
    systemctl("start")  # returns only on READY=1
    daemon.wait_for_log("sorting")
    systemctl("reload")
    daemon.wait_for_log("sorting", count=2)
    assert systemctl("show", "-P", "NRestarts") == "0"

    systemctl("kill", "--kill-whom=main", "--signal=STOP")
    daemon.wait_for_log("sorting", count=3)
    assert systemctl("show", "-P", "NRestarts") == "1"

    pids = next(cgroup.rglob("teasort.service")).joinpath("cgroup.procs").read_text().split()
    daemon.wait_for_pulse()
    for pid in pids:
        os.kill(int(pid), signal.SIGSTOP)
    assert daemon.high_pins()
    switch_offs = daemon.log.count("switched off pins 17, 22, 23")
    for pid in pids:
        os.kill(int(pid), signal.SIGKILL)
    daemon.wait_for_log("switched off pins 17, 22, 23", count=switch_offs + 1)
    assert not daemon.high_pins()
    daemon.wait_for_log("sorting", count=4)
    systemctl("stop")
    assert systemctl("show", "-P", "Result") == "success"


def test_sorting_goes_on_when_the_disk_is_full(tmp_path):
    (state := tmp_path / "state").mkdir()
    shell("mount", "-t", "tmpfs", "-o", "size=120m", "tmpfs", state)
    try:
        with Daemon(tmp_path, line_settings()) as daemon:
            wait_until((state / "incoming").is_dir)
            shell("cp", ROOT / "models/starter.model", state / "held")
            subprocess.run(["dd", "if=/dev/zero", f"of={state / 'filler'}", "bs=1M"], capture_output=True)
            daemon.wait_for_log("alarm disk: 0 MB free")
            (state / "held").rename(state / "incoming" / "new.model")
            daemon.wait_for_log("No space left on device")
            daemon.wait_for_pulse()
            daemon.stop()
    finally:
        shell("umount", "--lazy", state)


def test_the_installer_runs_twice_and_leaves_a_line_that_only_its_group_can_work():
    root = debian_root("installer", "--variant=apt", "--include=passwd,ca-certificates")
    shell(
        "sh",
        "-c",
        f"rm -rf {root}/src {root}/etc/teasort && mkdir {root}/src && "
        f"git -C {ROOT} ls-files -co --exclude-standard | tar -C {ROOT} -cT - | tar -C {root}/src -x",
    )
    # So that apt and pip reach their mirrors from inside as they do from here.
    shell(
        "sh",
        "-c",
        f"cp -L /etc/hosts /etc/resolv.conf {root}/etc/ && cp -L /etc/ssl/certs/ca-certificates.crt {root}/trusted.crt",
    )
    environment = {
        "PATH": "/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/bin",
        "PIP_CERT": "/trusted.crt",
        "DEBIAN_FRONTEND": "noninteractive",
    }
    shell("chroot", root, "/src/systemd/install.sh", env=environment)
    edited = (ROOT / "systemd/simulated.toml").read_text().replace("teasort-state", "/var/lib/teasort")
    (config := root / "etc/teasort/teasort.toml").write_text(edited := f"{edited}[page]\nport = 0\n")
    shell("chroot", root, "/src/systemd/install.sh", env=environment)
    assert config.read_text() == edited
    assert re.search(
        r"ok +numpy +1\.24\.2",
        shell("chroot", "--userspec=teasort", root, "teasort", "doctor", env=environment),
    )
    enter = (
        f'mount -t proc proc {root}/proc && mount -t tmpfs tmpfs {root}/dev/shm && chroot {root} sh -c "$0"'
    )
    day = shell("unshare", "--mount", "sh", "-c", enter, WORKING_DAY, env=environment)
    assert re.search(r"Fired pin 17.*Permission denied; use sudo.*Lot one: [1-9]", day, re.DOTALL)
