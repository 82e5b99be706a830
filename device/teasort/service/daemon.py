"""`teasort run`: start the line, keep it going, reload it, and stop it safely."""

import logging
import signal
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple

from teasort.alarms import Alarm, Alarms
from teasort.config.checks import check_view
from teasort.config.reading import check_line, parse_settings, read_settings, refuse
from teasort.config.settings import AnyConfig, StillConfig
from teasort.errors import TeasortError
from teasort.hardware.gates import GateProcess
from teasort.hardware.recovery import RecoveringCamera
from teasort.line.sorter import Ledger, Sorter
from teasort.recognition.bundle import Bundle
from teasort.service.housekeeping import Housekeeper
from teasort.service.journal import Journal, background_logging
from teasort.service.last_fault import save_fault
from teasort.service.model_store import find_model
from teasort.service.systemd import note_claim, notify
from teasort.simulation.script import slowed
from teasort.station.assembly import connect, make_sorter
from teasort.station.loop import Loop
from teasort.station.still import StillGrader

log = logging.getLogger(__name__)

_WATCHDOG_PING_S = 0.5


class Setup(NamedTuple):
    config: AnyConfig
    bundle: Bundle
    model_fault: str | None  # why this is not the model that should be running


def load_setup(path: Path) -> Setup:
    faults = []

    def find(config: AnyConfig) -> Bundle:
        bundle, fault = find_model(config)
        faults.append(fault)
        return bundle

    return Setup(*check_line(read_settings(path), path, find), faults[0])


class Daemon:
    def __init__(self, config_path: Path) -> None:
        self._path = config_path.absolute()
        self._is_stopping = self._wants_reload = False
        self._loader = ThreadPoolExecutor(1)  # sorting goes on while a new setup is read
        self._proven: Setup | None = None  # the last one that got as far as sorting

    def run(self) -> None:
        """Sort until SIGTERM or Ctrl-C, or until a recording ends. SIGHUP reads the configuration again."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: setattr(self, "_is_stopping", True))
        if hasattr(signal, "SIGHUP"):
            signal.signal(signal.SIGHUP, lambda *_: setattr(self, "_wants_reload", True))
        with background_logging():
            try:
                self._run_lines()
            except TeasortError as error:
                if not self._is_stopping:  # or else the gate process merely got the same signal
                    save_fault(_state_folder(self._path), _one_line(error))
                    raise

    def _run_lines(self) -> None:
        setup: Setup | None = load_setup(self._path)
        while setup:
            try:
                setup = self._run_line(setup)
            except TeasortError as error:
                if self._proven is None or self._proven is setup:
                    raise
                _refuse_reload(error)  # a fault that showed only when the camera or the pins were opened
                setup = Setup(self._proven.config, *find_model(self._proven.config))
                self._proven = None

    def _run_line(self, setup: Setup) -> Setup | None:
        """Returns the setup to run next, after a reload."""
        config, bundle, model_fault = setup
        with ExitStack() as stack:  # it unwinds in reverse, so the gates are off before the camera closes
            journal = stack.enter_context(closing(Journal(config.serial)))
            alarms, ledger = Alarms(journal.alarm), Ledger(journal.item)
            stack.callback(ledger.abandon)
            open_camera, plan = connect(config, stack)
            camera = stack.enter_context(
                closing(RecoveringCamera(open_camera, config.camera.rate_hz, alarms))
            )
            refuse(self._path, check_view(config, camera.size_px))
            sorter: Sorter | StillGrader
            if isinstance(config, StillConfig):
                sorter = StillGrader(bundle.model, config, ledger, alarms)
            else:
                sorter = make_sorter(
                    config, slowed(bundle.model, config), camera.size_px, camera.readout_s, ledger, alarms
                )
            note_claim(plan.claim)
            with ExitStack() as chores, GateProcess(plan) as gates:
                loop = Loop(camera, sorter, gates, alarms)
                journal.start(bundle.fingerprint)
                alarms.set(
                    Alarm.MODEL, model_fault is not None, f"running an earlier model, since {model_fault}"
                )
                chores.enter_context(Housekeeper(config, loop, journal, bundle.fingerprint))
                notify("READY=1")
                self._proven = setup
                return self._turn_until_told(loop)

    def _turn_until_told(self, loop: Loop) -> Setup | None:
        pinged_s, pinged_frames = 0.0, 0
        loading: Future[Setup] | None = None
        while not (self._is_stopping or loop.is_done):
            # The watchdog hears from us only while frames and gate reports both keep coming.
            if loop.turn() and loop.frames > pinged_frames and time.monotonic() > pinged_s + _WATCHDOG_PING_S:
                pinged_s, pinged_frames = time.monotonic(), loop.frames
                notify("WATCHDOG=1")
            if self._wants_reload:
                self._wants_reload, loading = False, self._loader.submit(load_setup, self._path)
            if loading and loading.done():
                try:
                    setup = loading.result()
                except TeasortError as error:
                    _refuse_reload(error)
                    loading = None
                    continue
                log.info("reloading %s", self._path)
                notify("RELOADING=1")
                return setup
        notify("STOPPING=1")
        return None


def _one_line(error: TeasortError) -> str:
    return " ".join(str(error).split())


def _refuse_reload(error: TeasortError) -> None:
    log.error("not reloaded; the old settings stay: %s", _one_line(error))


def _state_folder(config_path: Path) -> Path | None:
    """As far as it can be read from a configuration that may be faulty."""
    with suppress(TeasortError):
        state = parse_settings(read_settings(config_path), config_path)[0].state
        return state if isinstance(state, Path) else None
    return None
