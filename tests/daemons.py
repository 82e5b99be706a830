import os
import re
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from support import EXAMPLE, command, run, wait_until
from teasort.hardware.mock_pins import read_trace
from terminals import Terminal

GATE_PINS = (17, 22, 23)


def line_settings(*changes, extra=""):
    """The example line, with a pin trace and a serial port. `changes` are (old text, new text)."""
    text = EXAMPLE.read_text().replace('driver = "mock"', 'driver = "mock"\ntrace = "pins.txt"')
    text = text.replace('"teasort-state"', '"state"') + "[page]\nport = 0\n"
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    return f'{text}\n[serial]\nport = "TTY"\n{extra}\n'


class Daemon:
    """`teasort run` as a real process, with its log, its serial port and its pins in view."""

    def __init__(self, folder, settings, **environment):
        self.folder, self.config = folder, folder / "line.toml"
        self.terminal = Terminal(folder / "tty")
        self._environment = environment
        self.configure(settings)

    def configure(self, settings):
        self.config.write_text(settings.replace("TTY", str(self.terminal.path)))

    def start(self, *options):
        with (self.folder / "log.txt").open("a") as log:
            self.process = subprocess.Popen(
                [command("teasort"), "run", "--config", self.config, *options],
                stderr=log,
                env=os.environ | self._environment,
                start_new_session=True,
            )
        return self

    __enter__ = start

    def __exit__(self, *exception):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.terminal.unplug()
        print(self.log)
        assert "Traceback" not in self.log

    @property
    def log(self):
        return (self.folder / "log.txt").read_text()

    @property
    def changes(self):
        return read_trace(self.folder / "pins.txt") if (self.folder / "pins.txt").exists() else []

    def high_pins(self, among=GATE_PINS):
        return {
            pin
            for pin, level in {pin: level for _, pin, level in self.changes}.items()
            if level and pin in among
        }

    def pulses(self, pin):
        """(pulses, 2): when the pin went high, and low again."""
        own = [(at_s, level) for at_s, changed, level in self.changes if changed == pin]
        edges = [
            at_s
            for (_, before), (at_s, level) in zip([(0, False), *own], own, strict=False)
            if level != before
        ]
        return np.reshape(edges[: len(edges) // 2 * 2], (-1, 2))

    def items(self):
        """The words of each item line: grade, confidence, channel, area, fate."""
        return [line.split()[2:-1] for line in self.terminal.lines() if line.split()[1:2] == ["item"]]

    def wait_for_log(self, text, count=1):
        wait_until(lambda: self.log.count(text) >= count)
        return time.monotonic()

    def wait_for_pulse(self):
        """Return in the middle of a new pulse."""
        wait_until(lambda: not self.high_pins())
        wait_until(self.high_pins)

    def ask(self, *arguments):
        """Run another command on the same line."""
        return run("teasort", *arguments, "--config", self.config, cwd=self.folder)

    @property
    def url(self):
        self.wait_for_log("status page at")
        return re.findall(r"http://\S+", self.log)[-1]

    def stop(self):
        self.process.terminate()
        assert self.process.wait(10) == 0
        assert not self.high_pins()

    def children(self):
        return [
            int(pid)
            for task in Path(f"/proc/{self.process.pid}/task").iterdir()
            for pid in (task / "children").read_text().split()
        ]
