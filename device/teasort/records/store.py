"""The records' SQLite file. docs/records.md has the schema.

Exactly one lot is open at any time, with or without a name, so no item is counted nowhere.
"""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from teasort.errors import TeasortError
from teasort.reasons import Reason
from teasort.records.lots import Amount, Kind, Lot, Sums

log = logging.getLogger(__name__)

FILE_NAME = "records.sqlite"
SCHEMA_VERSION = 1

_PAGE_BYTES = 1024  # a save rewrites whole pages, so small ones spare the card
_SETTINGS = f"""
    PRAGMA page_size = {_PAGE_BYTES};
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;     -- a save outlives the process, and waits for no card
    PRAGMA wal_autocheckpoint = 60;  -- pages: about half a minute of saves, which a power cut may take
    PRAGMA foreign_keys = ON;
"""
_TABLES = (
    "CREATE TABLE lot (number INTEGER PRIMARY KEY, name TEXT, started TEXT NOT NULL, ended TEXT)",
    """CREATE TABLE sums (
        lot INTEGER NOT NULL REFERENCES lot ON DELETE CASCADE,
        model TEXT NOT NULL, grade TEXT NOT NULL, reason TEXT NOT NULL,
        items INTEGER NOT NULL, area_mm2 REAL NOT NULL,
        PRIMARY KEY (lot, model, grade, reason)
    ) WITHOUT ROWID""",
)
_ADD = """
    INSERT INTO sums VALUES ((SELECT max(number) FROM lot), ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET items = items + excluded.items, area_mm2 = area_mm2 + excluded.area_mm2
"""


class Records:
    """Any number of processes may have the file open. One thread at a time may use this object."""

    def __init__(self, state: Path, max_mb: float) -> None:
        self.path, self._max_mb = state / FILE_NAME, max_mb
        with self._explained():
            if not self.path.exists():
                state.mkdir(parents=True, exist_ok=True)
                self.path.touch()
                self.path.chmod(0o664)  # the daemon's group starts and ends lots
            self._db = sqlite3.connect(self.path, timeout=3, isolation_level=None, check_same_thread=False)
            try:
                self._prepare()
            except BaseException:
                self._db.close()
                raise

    def close(self) -> None:
        self._db.close()

    def add(self, sums: Sums) -> None:
        """To the open lot."""
        rows = [(kind.model, kind.grade or "", kind.reason or "", *amount) for kind, amount in sums.items()]
        with self._transaction():
            self._db.executemany(_ADD, rows)

    def start_lot(self, name: str) -> None:
        with self._transaction():
            if (open_name := self._open_name()) is not None:
                raise TeasortError(f"lot {open_name!r} is still open; end it first with teasort lot end")
            self._turn_over(name)
        self._sync()

    def end_lot(self) -> Lot:
        with self._transaction():
            if self._open_name() is None:
                raise TeasortError("no lot is open; start one with teasort lot start NAME")
            self._turn_over(None)
            ended = self._read("ORDER BY number DESC LIMIT 1 OFFSET 1")[0]
        self._sync()
        return ended

    def open_lot(self) -> Lot:
        return self._lots("ORDER BY number DESC LIMIT 1")[0]

    def latest_lot(self) -> Lot:
        """The last one with a name or, if there has been none, the open one."""
        return self._lots("ORDER BY name IS NULL, number DESC LIMIT 1")[0]

    def lots_named(self, name: str) -> list[Lot]:
        return self._lots("WHERE name = ? ORDER BY number", name)

    def all_lots(self) -> list[Lot]:
        return [lot for lot in self._lots("ORDER BY number") if lot.name or lot.sums]

    def _prepare(self) -> None:
        if (version := self._pragma("user_version")) > SCHEMA_VERSION:
            raise TeasortError(f"{self.path}: made by a newer teasort (schema {version}); upgrade teasort")
        self._db.executescript(_SETTINGS)
        with self._transaction():
            if self._pragma("user_version") == 0:
                for table in _TABLES:
                    self._db.execute(table)
                self._db.execute("INSERT INTO lot (started) VALUES (?)", [_now()])
                self._db.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")

    def _open_name(self) -> str | None:
        return self._db.execute("SELECT name FROM lot ORDER BY number DESC").fetchone()[0]

    def _turn_over(self, name: str | None) -> None:
        db, now = self._db, _now()
        (last,) = db.execute("SELECT max(number) FROM lot").fetchone()
        db.execute("UPDATE lot SET ended = ? WHERE number = ?", [now, last])
        db.execute(
            "DELETE FROM lot WHERE number = ? AND name IS NULL AND number NOT IN (SELECT lot FROM sums)",
            [last],
        )
        db.execute("INSERT INTO lot VALUES (?, ?, ?, NULL)", [last + 1, name, now])
        # Only a new lot makes the file grow by more than a few rows.
        while (
            self._pragma("page_count") - self._pragma("freelist_count")
        ) * _PAGE_BYTES > 1e6 * self._max_mb:
            oldest, dropped = db.execute("SELECT number, name FROM lot ORDER BY number").fetchone()
            if oldest >= last:
                break
            db.execute("DELETE FROM lot WHERE number = ?", [oldest])
            log.warning(
                "the records have reached records.max_mb, so the oldest lot, %r, was dropped", dropped
            )

    def _lots(self, clause: str, *values: str) -> list[Lot]:
        with self._transaction("DEFERRED"):
            return self._read(clause, *values)

    def _read(self, clause: str, *values: str) -> list[Lot]:
        rows = self._db.execute(f"SELECT number, name, started, ended FROM lot {clause}", values).fetchall()
        return [
            Lot(
                number,
                name,
                datetime.fromisoformat(started),
                ended and datetime.fromisoformat(ended),
                self._sums(number),
            )
            for number, name, started, ended in rows
        ]

    def _sums(self, lot: int) -> Sums:
        rows = self._db.execute("SELECT model, grade, reason, items, area_mm2 FROM sums WHERE lot = ?", [lot])
        return Sums(
            (Kind(model, grade or None, Reason(reason) if reason else None), Amount(*amount))
            for model, grade, reason, *amount in rows
        )

    def _sync(self) -> None:
        with self._explained():
            self._db.execute("PRAGMA wal_checkpoint(FULL)")

    def _pragma(self, name: str) -> int:
        return self._db.execute(f"PRAGMA {name}").fetchone()[0]

    @contextmanager
    def _transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        with self._explained(), self._db:
            self._db.execute(f"BEGIN {mode}")
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, ValueError) as error:
            remedy = "check that the disk has room, and that this user may write there. If it is damaged, move it away"
            raise TeasortError(
                f"{self.path}: {getattr(error, 'strerror', None) or error}; {remedy}"
            ) from None


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")
