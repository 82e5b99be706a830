import os
import termios
import tty
from contextlib import suppress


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
