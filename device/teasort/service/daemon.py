"""`teasort run`: start the line, keep it going, reload it, and stop it safely."""

import logging
import os
import signal
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

from teasort.config.reading import check_line, load_state, read_settings
from teasort.config.settings import AnyConfig
from teasort.errors import TeasortError
from teasort.recognition.bundle import Bundle
from teasort.service.control import is_running
from teasort.service.journal import background_logging
from teasort.service.last_fault import save_fault
from teasort.service.model_store import find_model
from teasort.service.shift import Setup, Shift
from teasort.service.systemd import notify

log = logging.getLogger(__name__)

_WATCHDOG_PING_S = 0.5


def load_setup(path: Path, is_dry_run: bool) -> Setup:
    faults = []

    def find(config: AnyConfig) -> Bundle:
        bundle, fault = find_model(config)
        faults.append(fault)
        return bundle

    return Setup(*check_line(read_settings(path), path, find, needs_gates=not is_dry_run), faults[0])


class Daemon:
    def __init__(self, config_path: Path, is_dry_run: bool = False) -> None:
        self._path, self._is_dry_run = config_path.absolute(), is_dry_run
        self._is_stopping = self._wants_reload = False
        self._had_terminal = os.isatty(2)
        self._loader = ThreadPoolExecutor(1)  # sorting goes on while a new setup is read
        self._proven: Setup | None = None  # the last one that got as far as sorting

    def run(self) -> None:
        """Sort until SIGTERM or Ctrl-C, or until a recording ends. SIGHUP reads the configuration again."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: setattr(self, "_is_stopping", True))
        if hasattr(signal, "SIGHUP"):
            signal.signal(signal.SIGHUP, self._hang_up)
        with background_logging():
            try:
                self._run_lines()
            except TeasortError as error:
                if not self._is_stopping:  # or else the gate process merely got the same signal
                    _keep_fault(self._path, _one_line(error))
                    raise
            except Exception as error:
                _keep_fault(self._path, f"crashed: {error!r}")
                raise

    def _hang_up(self, *_: object) -> None:
        """The same signal comes when a terminal is lost, and a sorter must not run on with nobody to stop it."""
        self._wants_reload = True
        self._is_stopping |= self._had_terminal and not os.isatty(2)

    def _run_lines(self) -> None:
        setup: Setup | None = load_setup(self._path, self._is_dry_run)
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
        with ExitStack() as stack:
            shift = Shift(self._path, setup, self._is_dry_run, stack)
            notify("READY=1")
            self._proven = setup
            return self._turn_until_told(shift)

    def _turn_until_told(self, shift: Shift) -> Setup | None:
        loop = shift.line.loop
        pinged_s, pinged_frames = 0.0, 0
        loading: Future[Setup] | None = None
        while not (self._is_stopping or loop.is_done):
            # The watchdog hears from us only while frames and gate reports both keep coming.
            if (
                shift.turn().report
                and loop.frames > pinged_frames
                and time.monotonic() > pinged_s + _WATCHDOG_PING_S
            ):
                pinged_s, pinged_frames = time.monotonic(), loop.frames
                notify("WATCHDOG=1")
            if self._wants_reload:
                self._wants_reload, loading = (
                    False,
                    self._loader.submit(load_setup, self._path, self._is_dry_run),
                )
            if loading and loading.done() and not shift.line.is_tapped:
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


def _keep_fault(config_path: Path, fault: str) -> None:
    with suppress(TeasortError):
        state = load_state(config_path, "faults need")[0]
        if not is_running(state):  # or the fault is only a second start
            save_fault(state, fault)
