"""Lines to a serial port, from a thread of their own, so that sorting never waits for the cable."""

import logging
import threading
from collections import deque
from collections.abc import Callable

import serial

log = logging.getLogger(__name__)

_MOST_QUEUED = 1000
_WRITE_LIMIT_S = 0.5
_REOPEN_S = 0.5


class SerialWriter:
    """`frame` turns a sequence number and a text into the bytes of one line.

    A line that is dropped still uses up a number, so the reader can tell.
    """

    def __init__(self, port: str, baud: int, frame: Callable[[int, str], bytes]) -> None:
        self.dropped = 0
        self._port = serial.Serial(None, baud, write_timeout=_WRITE_LIMIT_S)
        self._port.port = port
        self._frame = frame
        self._sent = 0
        self._urgent: deque[str] = deque()
        self._ordinary: deque[str] = deque()
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._is_failing = False
        self._thread = threading.Thread(target=self._run, name="serial", daemon=True)
        self._thread.start()

    def send(self, text: str, is_urgent: bool = False) -> None:
        queue = self._urgent if is_urgent else self._ordinary
        with self._changed:
            if len(queue) >= _MOST_QUEUED:
                queue.popleft()
                self.dropped += 1
            queue.append(text)
            self._changed.notify()

    def close(self) -> None:
        """Give the queued lines a moment to go out."""
        with self._changed:
            self._closing.set()
            self._changed.notify()
        self._thread.join(2 * _WRITE_LIMIT_S)

    def _run(self) -> None:
        while self._wait_for_lines():
            try:
                if not self._port.is_open:
                    self._port.open()
                self._write_one()
            except Exception as error:  # an unplugged port also raises termios.error, which is no OSError
                if not self._is_failing:
                    log.warning("serial port %s: %s; sorting goes on", self._port.port, error)
                self._is_failing = True
                if not isinstance(error, serial.SerialTimeoutException):
                    self._port.close()  # a replugged adapter gets its old name back only if we let go
                if self._closing.wait(_REOPEN_S):
                    break
        self._port.close()

    def _wait_for_lines(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._urgent or self._ordinary or self._closing.is_set())
            return bool(self._urgent or self._ordinary)

    def _write_one(self) -> None:
        with self._changed:
            text = (self._urgent or self._ordinary).popleft()
            line = self._frame(self._sent + self.dropped + 1, text)
        try:
            # After a failure, end the line that it may have left half written.
            self._port.write(b"\r\n" + line if self._is_failing else line)
        except Exception:
            with self._changed:
                self.dropped += 1
            raise
        self._sent += 1
        if self._is_failing:
            log.info("serial port %s works again; %d lines lost so far", self._port.port, self.dropped)
            self._is_failing = False
