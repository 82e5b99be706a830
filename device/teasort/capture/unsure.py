"""A capped sample of the items that the model would not grade, kept for relabelling."""

import math
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from teasort.arrays import Picture
from teasort.capture.portraits import Portrait, save_portrait
from teasort.reasons import Reason
from teasort.recognition.model import Verdict
from teasort.vision.item import Item

_APART_S, _APART_WHEN_FULL_S = 2, 60  # a full sample turns over slowly, to spare the card
_OUR_NAMES = "*/????????-??????-????????.png"


class UnsureSample:
    """Files go under their best guess, and the oldest make way."""

    def __init__(self, state: Path, most_items: int) -> None:
        self._folder, self._most_items = state / "unsure", most_items
        self._waiting: deque[tuple[str, Portrait]] = deque(maxlen=1)
        self._taken_s = -math.inf
        self._is_full = False

    def offer(self, picture: Picture, items: Sequence[Item], verdicts: Sequence[Verdict]) -> None:
        apart_s = _APART_WHEN_FULL_S if self._is_full else _APART_S
        if not self._most_items or time.monotonic() < self._taken_s + apart_s:
            return
        for item, verdict in zip(items, verdicts, strict=True):
            if verdict.reason in (Reason.UNSURE, Reason.UNKNOWN):
                self._taken_s = time.monotonic()
                self._waiting.append((verdict.best_guess, Portrait.take(picture, item)))
                return

    def save(self) -> None:
        """For another thread than the one that offers."""
        if not self._waiting:
            return
        guess, portrait = self._waiting.pop()
        kept = sorted(self._folder.glob(_OUR_NAMES), key=lambda path: path.name, reverse=True)
        self._is_full = len(kept) + 1 >= self._most_items
        for path in kept[self._most_items - 1 :]:
            path.unlink(missing_ok=True)
        save_portrait(self._folder, guess, portrait.to_png())
