"""The system's journal may be in memory only, so the last fault is also kept where a reboot leaves it."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from teasort.errors import TeasortError
from teasort.files import replacing

LAST_FAULT = "last-fault.txt"


def save_fault(state: Path | None, fault: str) -> None:
    if state:
        with suppress(TeasortError), replacing(state / LAST_FAULT) as scratch:
            scratch.write_text(f"{datetime.now():%Y-%m-%d %H:%M:%S} {fault}\n", "utf-8", "replace")
