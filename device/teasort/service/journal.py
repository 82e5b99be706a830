"""What the daemon tells the world, through the log and the serial port. No call here waits."""

import logging
import logging.handlers
import queue
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from teasort.alarms import Alarm
from teasort.config.settings import SerialSettings
from teasort.hardware.serial_lines import word
from teasort.hardware.serial_port import SerialWriter
from teasort.line.ledger import ItemRecord
from teasort.reasons import Reason
from teasort.terminal import list_counts, printable

log = logging.getLogger(__name__)


class Journal:
    def __init__(self, serial: SerialSettings | None) -> None:
        self.last_fault: str | None = None
        self._serial = serial and SerialWriter(serial.port, serial.baud)
        self._model, self._lot_line = "", "lot"
        self._grades: Counter[str] = Counter()
        self._reasons: Counter[str] = Counter()

    def item(self, record: ItemRecord) -> None:
        if record.reason and record.reason is not Reason.DRY_RUN:
            self._reasons[record.reason] += 1
        else:
            self._grades[record.verdict.best_guess] += 1
        self._send(_item_line(record), is_urgent=False)

    def alarm(self, alarm: Alarm, cause: str | None) -> None:
        if cause is None:
            log.info("alarm %s cleared", alarm)
            self._send(f"clear {alarm}")
        else:
            log.warning("%s", fault := f"alarm {alarm}: {cause}")
            if alarm is not Alarm.PAUSED:
                self.last_fault = fault
            self._send(f"alarm {alarm} {' '.join(map(word, cause.split()))}")

    def start(self, fingerprint: str, is_dry_run: bool) -> None:
        self._model = fingerprint
        log.info("sorting with model %s%s", fingerprint, "; a dry run, so no gate fires" * is_dry_run)
        self._send(f"start model={fingerprint}")

    def model_change(self, fingerprint: str) -> None:
        self._model = fingerprint
        log.info("switched to model %s", fingerprint)
        self._send(f"model {fingerprint}")

    def lot(self, name: str | None) -> None:
        self._lot_line = "lot" if name is None else f"lot {word(name)}"
        log.info("%s", "the lot has ended" if name is None else f"lot {name} is open")
        self._send(self._lot_line)

    def totals(self, dropped_frames: int, alarms: frozenset[Alarm]) -> None:
        grades, reasons = Counter(dict(self._grades)), Counter(dict(self._reasons))
        lost = self._serial.dropped if self._serial else 0
        summary = (
            f"items={grades.total() + reasons.total()} dropped_frames={dropped_frames} lost_lines={lost}"
        )
        self._send(f"totals {summary} alarms={','.join(sorted(alarms)) or 'none'}")
        for title, counts in (("grades", grades), ("reasons", reasons)):
            self._send(
                " ".join([title, *(f"{word(name)}={count}" for name, count in sorted(counts.items()))])
            )
        # For a reader that has joined since.
        self._send(f"model {self._model}")
        self._send(self._lot_line)

    def close(self) -> None:
        counts = list_counts([*self._grades.items(), *self._reasons.items()])
        items = self._grades.total() + self._reasons.total()
        log.info("stopped after %d items%s", items, counts and f": {counts}")
        if self._serial:
            self._serial.send(f"stop items={items}")
            self._serial.close()

    def _send(self, text: str, is_urgent: bool = True) -> None:
        if self._serial:
            self._serial.send(text, is_urgent)


def _item_line(record: ItemRecord) -> str:
    fate = record.reason or ("end" if record.pin is None else f"pin{record.pin}")
    area = "-" if record.area_mm2 is None else f"{record.area_mm2:.0f}mm2"
    guess = f"{word(record.verdict.best_guess)} {record.verdict.confidence:.2f}"
    return f"item {guess} ch{record.channel + 1} {area} {fate}"


class _Unwaiting(logging.handlers.QueueHandler):
    dropped = 0

    def format(self, record: logging.LogRecord) -> str:
        lost, self.dropped = self.dropped, 0
        return (
            f"{record.levelname} {printable(record.getMessage())}"
            + f" ({lost} lines lost before this)" * bool(lost)
        )

    def enqueue(self, record: logging.LogRecord) -> None:
        if self.queue.qsize() < 1000:  # type: ignore[attr-defined]
            self.queue.put_nowait(record)
        else:
            self.dropped += 1


@contextmanager
def background_logging() -> Iterator[None]:
    """Log to standard error from a thread, so that a blocked journal or a full disk holds nothing up."""
    lines: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    listener = logging.handlers.QueueListener(lines, logging.StreamHandler())
    logging.raiseExceptions = False
    logging.getLogger("teasort").addHandler(_Unwaiting(lines))
    logging.getLogger("teasort").setLevel(logging.INFO)
    listener.start()
    try:
        yield
    finally:
        listener.stop()
