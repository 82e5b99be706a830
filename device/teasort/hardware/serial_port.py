"""The two ends of the serial cable. Each outlasts an unplug."""

import logging
import threading
import time
from collections import deque

import serial
from serial.tools.list_ports import comports

from teasort.errors import TeasortError
from teasort.hardware.serial_lines import frame_line

log = logging.getLogger(__name__)

_MOST_QUEUED = 1000
_WRITE_LIMIT_S = 0.5
_REOPEN_S = 0.5
_READ_WAIT_S = 0.1


class SerialWriter:
    """Writes from a thread of its own, so that sorting never waits for the cable.

    A line that is dropped still uses up a number, so the reader can tell.
    """

    def __init__(self, port: str, baud: int) -> None:
        self.dropped = 0
        self._port = serial.Serial(None, baud, write_timeout=_WRITE_LIMIT_S)
        self._port.port = port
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
            line = frame_line(self._sent + self.dropped + 1, text)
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


class SerialReader:
    """A port that must be there at first, and is waited for if it goes away."""

    def __init__(self, name: str, baud: int) -> None:
        self.name, self.is_plugged = name, True
        try:
            self._port = serial.Serial(name, baud, timeout=_READ_WAIT_S, exclusive=True)
        except (OSError, ValueError) as error:
            ports = ", ".join(port.device for port in comports()) or "none"
            cause = getattr(error.__context__, "strerror", None) or error
            raise TeasortError(
                f"{name}: cannot open this serial port: {cause}. Ports found: {ports}"
            ) from None

    def read(self) -> bytes:
        """What has come within a moment."""
        try:
            if not self._port.is_open:
                self._port.open()
            self.is_plugged = True
            return self._port.read(self._port.in_waiting or 1)
        except Exception:  # as above, in more ways than OSError
            self.is_plugged = False
            self._port.close()
            time.sleep(_READ_WAIT_S)
            return b""

    def close(self) -> None:
        self._port.close()
