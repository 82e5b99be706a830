"""Work that goes on beside the sorting, on a thread, for as long as a `with` block lasts."""

import threading
from abc import ABC, abstractmethod
from typing import Self


class Background(ABC):
    def __init__(self, name: str, stop_limit_s: float) -> None:
        self._stop, self._stop_limit_s = threading.Event(), stop_limit_s
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.set()
        self._thread.join(self._stop_limit_s)  # a card that hangs must not hold up the stop

    @abstractmethod
    def _run(self) -> None:
        """Work until `_stop` is set."""
