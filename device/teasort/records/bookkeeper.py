"""Carries the daemon's counts to the records, on a thread of its own, so that sorting never waits for the card."""

import threading
from collections.abc import Callable
from pathlib import Path

from teasort.alarms import Alarm, Alarms
from teasort.background import Background
from teasort.errors import TeasortError
from teasort.line.ledger import ItemRecord
from teasort.records.lots import Lot, Sums
from teasort.records.store import Records

_SAVE_EVERY_S = 0.5


class Bookkeeper(Background):
    """While the file cannot be written, the counts wait in memory under an alarm."""

    def __init__(
        self, state: Path, max_mb: float, alarms: Alarms, on_new_lot: Callable[[str | None], None]
    ) -> None:
        super().__init__("records", stop_limit_s=4)
        self.lot: Lot | None = None  # the open one, as last saved
        self._state, self._max_mb, self._alarms, self._on_new_lot = state, max_mb, alarms, on_new_lot
        self._records: Records | None = None
        self._unsaved = Sums()
        self._counting, self._saving = threading.Lock(), threading.Lock()

    def count(self, record: ItemRecord) -> None:
        with self._counting:
            self._unsaved.count(record)

    def save(self) -> None:
        with self._saving:
            with self._counting:
                batch, self._unsaved = self._unsaved, Sums()
            try:
                self._records = self._records or Records(self._state, self._max_mb)
                if batch:
                    self._records.add(batch)
                    batch.clear()
                self._follow(self._records.open_lot())
                self._alarms.set(Alarm.RECORDS, False)
            except TeasortError as error:
                with self._counting:
                    self._unsaved.merge(batch)
                self._alarms.set(Alarm.RECORDS, True, str(error))
                self._let_go()

    def _follow(self, lot: Lot) -> None:
        before, self.lot = self.lot, lot
        if (lot.number != before.number) if before else lot.name:
            self._on_new_lot(lot.name)

    def _let_go(self) -> None:
        if self._records:
            self._records.close()
        self._records = None

    def _run(self) -> None:
        self.save()
        while not self._stop.wait(_SAVE_EVERY_S):
            self.save()
        self.save()
        with self._saving:
            self._let_go()
