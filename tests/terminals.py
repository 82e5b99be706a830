import os
import select
import termios
import time
import tty
from contextlib import suppress

from support import wait_until


class Terminal:
    """The far end of a serial cable: a pseudo-terminal behind a fixed name, as /dev/serial/by-id gives."""

    def __init__(self, path):
        self.path = path
        self._received = b""
        self.plug()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.unplug()

    def plug(self):
        self._ends = os.openpty()
        tty.setraw(self._ends[1])
        os.set_blocking(self._ends[0], False)
        self.path.symlink_to(os.ttyname(self._ends[1]))

    def unplug(self):
        self.path.unlink(missing_ok=True)
        for end in self._ends:
            os.close(end)
        self._ends = ()

    def lines(self):
        with suppress(BlockingIOError):
            while self._ends:
                self._received += os.read(self._ends[0], 65536)
        return [line for line in self._received.decode().split("\r\n")[:-1] if line]

    def clog(self):
        """Stop the flow, as a reader that no longer reads does once its buffer is full."""
        termios.tcflow(self._ends[1], termios.TCOOFF)

    def write(self, content):
        os.write(self._ends[0], content)

    def wait_for_reader(self):
        """Opening a port empties it, so noise is sent until it has been taken twice."""
        for _ in range(2):
            self.write(b"\xff")
            time.sleep(0.05)
            wait_until(lambda: not select.select([self._ends[1]], [], [], 0)[0])
