"""The daemon's slow chores, on a thread of their own."""

import logging
import shutil
import time

from teasort.alarms import Alarm
from teasort.background import Background
from teasort.capture.unsure import UnsureSample
from teasort.hardware import board
from teasort.service.journal import Journal
from teasort.service.last_fault import save_fault
from teasort.service.live_line import LiveLine
from teasort.service.model_store import ModelStore
from teasort.service.updates import ModelUpdates

log = logging.getLogger(__name__)

LEAST_FREE_MB = 50

_ROUND_S = 0.5
_FAULT_WRITES_APART_S = 10  # a fault that comes and goes must not wear the card


class Housekeeper(Background):
    def __init__(self, line: LiveLine, journal: Journal, unsure: UnsureSample | None) -> None:
        super().__init__("housekeeping", stop_limit_s=2)
        self._line, self._config, self._loop = line, line.config, line.loop
        self._journal, self._unsure = journal, unsure
        self._updates = ModelUpdates(ModelStore(line.config)) if line.config.state else None
        self._totals_s = time.monotonic()
        self._fault_saved_s = -float(_FAULT_WRITES_APART_S)

    def _run(self) -> None:
        while not self._stop.wait(_ROUND_S):
            for chore in (
                self._update_model,
                self._check_board,
                self._check_disk,
                self._keep_unsure,
                self._send_totals,
            ):
                try:
                    chore()
                except Exception as error:  # one chore's failure must not end the others for a season
                    log.error("%s failed: %r", chore.__name__.strip("_"), error)

    def _update_model(self) -> None:
        if self._updates and (bundle := self._updates.poll()):
            self._loop.alarms.set(Alarm.MODEL, False)
            if bundle.fingerprint != self._line.bundle.fingerprint:
                self._line.switch_model(bundle)
                self._journal.model_change(bundle.fingerprint)

    def _check_board(self) -> None:
        alarms, heat_c = self._loop.alarms, board.temperature_c() or 0
        limit_c = board.THROTTLES_AT_C
        alarms.set_between(Alarm.HOT, heat_c, limit_c - 7, limit_c - 2, f"the processor is at {heat_c:.0f} C")
        alarms.set(Alarm.UNDER_VOLTAGE, bool(board.is_under_voltage()), "the power supply is too weak")

    def _check_disk(self) -> None:
        if (state := self._config.state) is None:
            return
        free_mb = shutil.disk_usage(state).free / 1e6 if state.is_dir() else 0
        self._loop.alarms.set_between(
            Alarm.DISK, free_mb, 2 * LEAST_FREE_MB, LEAST_FREE_MB, f"{free_mb:.0f} MB free in {state}"
        )
        if (
            fault := self._journal.last_fault
        ) and time.monotonic() > self._fault_saved_s + _FAULT_WRITES_APART_S:
            self._journal.last_fault, self._fault_saved_s = None, time.monotonic()
            save_fault(state, fault)

    def _keep_unsure(self) -> None:
        if self._unsure and Alarm.DISK not in self._loop.alarms.standing:  # the last room is for the records
            self._unsure.save()

    def _send_totals(self) -> None:
        if self._config.serial and time.monotonic() > self._totals_s + self._config.serial.totals_every_s:
            self._totals_s = time.monotonic()
            self._journal.totals(self._loop.camera.dropped_frames, self._loop.alarms.standing)
