"""gpiozero's mock pins, made to behave as a Pi's do: levels outlive a process, and pins have one owner.

Outputs append `seconds pin level` to the trace. Lines of `pin level` appended to the inputs file drive inputs.
"""

import os
import re
import sys
import threading
import time
from pathlib import Path
from typing import Any

from gpiozero.pins.mock import MockFactory, MockPin

from teasort.errors import TeasortError

PinChange = tuple[float, int, bool]  # monotonic seconds, BCM number, electrical level


def read_trace(path: Path) -> list[PinChange]:
    rows = map(str.split, path.read_text().split("\n")[:-1])
    return [(float(at_s), int(pin), level == "1") for at_s, pin, level in rows]


def mock_factory(trace: Path | None, inputs: Path | None) -> Any:
    handle = None if trace is None else _own(trace)

    class LastingPin(MockPin):  # type: ignore[misc]
        def output_with_state(self, state: bool) -> None:
            self._function = "output"
            self._set_state(state)

        def _change_state(self, level: bool) -> bool:
            has_changed = super()._change_state(level)
            self.clear_states()  # gpiozero's own history would grow without end
            if handle is not None and self._function == "output":
                os.write(handle, f"{time.monotonic():.6f} {self.info.name[4:]} {level:d}\n".encode())
            return has_changed

        def drive(self, level: bool) -> None:
            if self._function == "input" and self._change_state(level):
                is_wanted = self._edges in ("both", "rising" if level else "falling")
                if is_wanted and self._when_changed is not None:
                    self._call_when_changed()

    factory = MockFactory(pin_class=LastingPin)
    if inputs:
        threading.Thread(target=_follow, args=(inputs, factory), daemon=True).start()
    return factory


def _own(trace: Path) -> int:
    try:
        handle = os.open(trace, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise TeasortError(
            f"cannot claim the mock pins of {trace}: busy; is teasort already running?"
        ) from None
    except OSError as error:
        raise TeasortError(f"{trace}: cannot write the pin trace: {error.strerror}") from None
    return handle


def _follow(inputs: Path, factory: Any) -> None:
    with inputs.open("a+") as file:
        file.seek(0)
        while True:
            time.sleep(0.002)
            for pin, level in re.findall(r"(\d+) ([01])", file.read()):
                factory.pin(int(pin)).drive(level == "1")
