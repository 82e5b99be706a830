"""`teasort doctor`: what would stop this machine from sorting, each with its remedy."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from teasort.config.checks import check_view
from teasort.config.reading import load_config
from teasort.config.settings import AnyConfig, Config
from teasort.errors import TeasortError
from teasort.files import nearest_existing, require_writable
from teasort.hardware import board
from teasort.hardware.pi_camera import picamera_class
from teasort.service.housekeeping import LEAST_FREE_MB
from teasort.service.last_fault import LAST_FAULT
from teasort.service.model_store import find_model, item_cost_s, require_quick_enough, require_suitable
from teasort.simulation.setup import simulated_line
from teasort.simulation.virtual import run_virtual
from teasort.station.assembly import make_gate_plan, open_camera

ROOT = Path("/")

_FIRST_FRAME_S = 3
_TIMED_S = 1.5
_BUSIEST_SHARE = 0.6  # of a core: the rest is for the camera's driver, the logs and bursts in the feed


class Finding(NamedTuple):
    subject: str
    is_good: bool
    text: str


def examine(path: Path) -> Iterator[Finding]:
    try:
        config = load_config(path)
    except TeasortError as error:
        yield Finding("configuration", False, str(error))
        return
    yield Finding("configuration", True, str(path))
    checks: dict[str, Callable[[AnyConfig], str]] = {
        "model": _model,
        "rate": _rate,
        "numpy": _numpy,
        "groups": _groups,
        "camera": _camera,
        "pins": _pins,
        "serial": _serial,
        "disk": _disk,
        "board": _board,
    }
    for subject, check in checks.items():
        try:
            yield Finding(subject, True, check(config))
        except TeasortError as error:
            yield Finding(subject, False, str(error))


def _model(config: AnyConfig) -> str:
    bundle, fault = find_model(config)
    if fault:
        raise TeasortError(
            f"{fault}. An earlier model would run; install a good one with teasort model install"
        )
    for require in (require_suitable, require_quick_enough):
        require(bundle, config, config.model or Path("the starter model"))
    return f"{bundle.fingerprint}, {1000 * item_cost_s(bundle):.1f} ms an item on this machine"


def _rate(config: AnyConfig) -> str:
    """The whole sorter is timed on rendered frames, since finding an item costs as much as grading it."""
    try:
        model = find_model(config)[0].model
    except TeasortError:
        return "not measured without a model"
    if not isinstance(config, Config) or model.whole_frame:
        return "not needed in the still mode"
    reference = simulated_line(seconds=_TIMED_S)[0]
    trial = run_virtual(reference, model, slowdown=0)
    most_per_s = _BUSIEST_SHARE * len(trial.records) / trial.cpu_s
    text = f"about {most_per_s:.0f} items a second on this machine, from a simulated belt"
    if most_per_s < config.belt.items_per_s:
        raise TeasortError(f"{text}; lower belt.items_per_s and the feed, or fit with a smaller --budget-ms")
    return text


def _numpy(config: AnyConfig) -> str:
    if config.camera.source == "picamera":
        picamera_class()
    return np.__version__


def _groups(config: AnyConfig) -> str:
    needs = {
        "video": config.camera.is_real,
        "gpio": config.gpio.driver == "lgpio",
        "dialout": config.serial,
    }
    if sys.platform == "win32" or os.geteuid() == 0:
        return "not needed for this user"
    import grp

    held = {group.gr_name for group in grp.getgrall() if group.gr_gid in (os.getegid(), *os.getgroups())}
    if missing := [name for name, is_needed in needs.items() if is_needed and name not in held]:
        raise TeasortError(f"run sudo usermod -aG {','.join(missing)} $USER, and log in again")
    return "this user has those that are needed"


def _camera(config: AnyConfig) -> str:
    if config.camera.source == "simulated":
        return "simulated"
    with closing(open_camera(config.camera)) as camera:
        deadline_s = time.monotonic() + _FIRST_FRAME_S
        while (frame := camera.next_frame(0.1)) is None:
            if time.monotonic() > deadline_s:
                raise TeasortError(
                    "it opens but gives no frame; check its cable, and keep it away from valve wires"
                )
        blue, green, red = np.median(frame.read()[::8, ::8], axis=(0, 1))
    if problem := next(check_view(config, camera.size_px), None):
        raise TeasortError(str(problem))
    width_px, height_px = camera.size_px
    return f"{width_px}x{height_px}; the background reads red {red:.0f}, green {green:.0f}, blue {blue:.0f}"


def _pins(config: AnyConfig) -> str:
    claim = make_gate_plan(config).claim
    claim.switch_off()
    return f"{len(claim.active_low)} {config.gpio.driver} outputs claimed at their off level"


def _serial(config: AnyConfig) -> str:
    if config.serial is None:
        return "not configured"
    port = Path(config.serial.port).resolve()
    if not os.access(port, os.W_OK):
        raise TeasortError(
            f"cannot write to {config.serial.port}; plug it in, or enable the UART as docs/install.md says"
        )
    consoles = [
        path.name.partition("@")[2].removesuffix(".service")
        for path in (ROOT / "run/systemd").glob("*/*/serial-getty@*")
    ]
    with suppress(OSError):
        words = (ROOT / "proc/cmdline").read_text().split()
        consoles += [
            word.removeprefix("console=").split(",")[0] for word in words if word.startswith("console=")
        ]
    if any((ROOT / "dev" / name).resolve() == port for name in consoles):
        raise TeasortError(
            f"the login console also uses {port}; turn it off in raspi-config, under Serial Port"
        )
    return str(port)


def _disk(config: AnyConfig) -> str:
    if (state := config.state) is None:
        return "no state folder is configured, so there are no model updates"
    require_writable(state)
    if (free_mb := shutil.disk_usage(nearest_existing(state)).free / 1e6) < LEAST_FREE_MB:
        raise TeasortError(f"only {free_mb:.0f} MB free in {state}; make room")
    fault = (state / LAST_FAULT).read_text("utf-8").strip() if (state / LAST_FAULT).exists() else "none"
    return f"{free_mb:.0f} MB free; last fault: {fault}"


def _board(config: AnyConfig) -> str:
    if board.is_under_voltage():
        raise TeasortError("under-voltage; use the Pi's own power supply, and a separate one for the valves")
    if (heat_c := board.temperature_c()) and heat_c >= board.THROTTLES_AT_C:
        raise TeasortError(f"at {heat_c:.0f} C the processor slows down; fit a fan")
    return "no sensors" if heat_c is None else f"{heat_c:.0f} C"
