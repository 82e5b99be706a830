"""Hand-overs from the sorting loop to one slower reader. The loop never waits: what does not fit is counted."""

import math
import queue
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Generic, TypeVar

from teasort.arrays import Picture
from teasort.capture.portraits import Portrait
from teasort.capture.recording import Moment
from teasort.errors import TeasortError
from teasort.line.odometer import Tick
from teasort.station.loop import Turn
from teasort.vision.item import Item

T = TypeVar("T")

_BEAT_S = 0.1
_LEAD_IN_TICKS = 32  # from before a recording's first frame, so that it starts with a known speed


class _Tap(Generic[T]):
    def __init__(self, most_waiting: int, task: str) -> None:
        self.dropped = 0
        self.opened_s = self.closed_s = -math.inf
        self._waiting: queue.Queue[T] = queue.Queue(most_waiting)
        self._task, self._reader, self._has_ended = task, threading.Lock(), False

    @property
    def is_open(self) -> bool:
        return self.closed_s == math.inf

    @contextmanager
    def opened(self) -> Iterator[Iterator[T | None]]:
        """What comes until the line stops, with None now and then while nothing does."""
        if not self._reader.acquire(blocking=False):
            raise TeasortError(f"somebody is already {self._task} from this line")
        self.dropped, self._waiting = 0, queue.Queue(self._waiting.maxsize)
        self.opened_s, self.closed_s = time.monotonic(), math.inf
        try:
            yield self._drain()
        finally:
            self.closed_s, self._waiting = time.monotonic(), queue.Queue(self._waiting.maxsize)
            self._reader.release()

    def end(self) -> None:
        self._has_ended = True

    def _drain(self) -> Iterator[T | None]:
        while not (self._has_ended and self._waiting.empty()):
            try:
                yield self._waiting.get(timeout=_BEAT_S)
            except queue.Empty:
                yield None

    def _has_room(self) -> bool:
        self.dropped += (is_full := self._waiting.full())
        return not is_full


class PortraitTap(_Tap[Portrait]):
    def __init__(self) -> None:
        super().__init__(256, "collecting")

    def note(self, picture: Picture, items: Sequence[Item]) -> None:
        for item in items if self.is_open else ():
            if self._has_room():
                self._waiting.put_nowait(Portrait.take(picture, item))


class FrameTap(_Tap[tuple[Moment, Picture]]):
    """Takes only the frames that the sorter read, which are all that it needs to see each item again."""

    def __init__(self) -> None:
        super().__init__(8, "recording")
        self._frames_read = 0
        self._ticks: deque[Tick] = deque(maxlen=4096)
        self._triggers_s: deque[float] = deque(maxlen=256)

    def note(self, turn: Turn, frames_read: int) -> None:
        was_read, self._frames_read = frames_read > self._frames_read, frames_read
        if turn.report:
            self._ticks += turn.report.ticks
            self._triggers_s += turn.report.triggers_s
        if not self.is_open:
            self._triggers_s.clear()
            while len(self._ticks) > _LEAD_IN_TICKS:
                self._ticks.popleft()
        elif turn.frame and was_read and self._has_room():
            heard_s = turn.report.at_s if turn.report else turn.frame.exposed_s
            moment = Moment(
                exposed_s=turn.frame.exposed_s,
                heard_s=heard_s,
                ticks=list(self._ticks),
                triggers_s=list(self._triggers_s),
            )
            self._waiting.put_nowait((moment, turn.frame.read().copy()))
            self._ticks.clear()
            self._triggers_s.clear()
