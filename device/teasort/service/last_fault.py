"""The system's journal may be in memory only, so the last fault is also kept where a reboot leaves it."""

import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from teasort.errors import TeasortError
from teasort.files import replacing

LAST_FAULT = "last-fault.txt"

_SAME_FAULT_APART_S = 3600


def save_fault(state: Path, fault: str) -> None:
    path = state / LAST_FAULT
    with suppress(OSError):  # a service that fails at every start must not wear the card
        if time.time() - path.stat().st_mtime < _SAME_FAULT_APART_S and path.read_text(
            "utf-8", "replace"
        ).endswith(f" {fault}\n"):
            return
    with suppress(TeasortError), replacing(path) as scratch:
        scratch.write_text(f"{datetime.now():%Y-%m-%d %H:%M:%S} {fault}\n", "utf-8", "replace")
