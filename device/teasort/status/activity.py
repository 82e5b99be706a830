"""What the line is doing, gathered cheaply as it sorts. Other threads read it, and never hold the sorter up."""

import base64
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2

from teasort.arrays import Picture
from teasort.line.ledger import ItemRecord
from teasort.recognition.model import Verdict
from teasort.records.lots import Sums
from teasort.vision.geometry import Box
from teasort.vision.item import Item

SPAN_S = 5  # of one step of the history
FRESH_S = 0.9  # viewers share one picture and one summary for this long

_SPANS_KEPT = 120
_WATCHED_S = 3  # pictures are taken only while somebody has asked this recently
_PICTURE_PX = 640
_THUMBNAILS, _THUMBNAIL_PX = 6, 72
_THUMBNAILS_APART_S, _SAME_GRADE_APART_S = 0.25, 2


class Span(NamedTuple):
    number: int
    grades: Counter[str | None]  # None for the refused


class Glimpse(NamedTuple):
    taken_s: float
    picture: Picture
    boxes: Sequence[tuple[tuple[float, ...], Verdict]]  # x, y, width and height, as shares of the picture


class Thumbnail(NamedTuple):
    taken_s: float
    uri: str
    verdict: Verdict


class Activity:
    def __init__(self) -> None:
        self.started_s = time.monotonic()
        self.sums = Sums()
        self.spans: deque[Span] = deque(maxlen=_SPANS_KEPT)
        self.served = Counter[int]()  # items, by the pin that fired for them
        self.fired_s: dict[int, float] = {}
        self.thumbnails: dict[str | None, tuple[Thumbnail, ...]] = {}  # by grade, the newest first
        self.glimpse: Glimpse | None = None
        self._asked_s = self._thumbnail_s = -float(_WATCHED_S)

    def span_now(self) -> int:
        return int((time.monotonic() - self.started_s) // SPAN_S)

    def count(self, record: ItemRecord) -> None:
        self.sums.count(record)
        number = self.span_now()
        if not self.spans or self.spans[-1].number != number:
            self.spans.append(Span(number, Counter()))
        self.spans[-1].grades[record.verdict.grade] += 1
        if record.pin is not None:
            self.served[record.pin] += 1
            self.fired_s[record.pin] = time.monotonic()

    def sample(self, items: Sequence[Item], verdicts: Sequence[Verdict]) -> None:
        """Keep a thumbnail now and then, of the grade that has waited longest for one."""
        if (now_s := time.monotonic()) < self._thumbnail_s + _THUMBNAILS_APART_S or not items:
            return
        item, verdict = min(zip(items, verdicts, strict=True), key=lambda pair: self._shown_s(pair[1].grade))
        if now_s > self._shown_s(verdict.grade) + _SAME_GRADE_APART_S:
            self._thumbnail_s = now_s
            small = cv2.resize(item.cut_out().picture, (_THUMBNAIL_PX,) * 2)
            earlier = self.thumbnails.get(verdict.grade, ())[: _THUMBNAILS - 1]
            self.thumbnails[verdict.grade] = (Thumbnail(now_s, as_uri(small), verdict), *earlier)

    def _shown_s(self, grade: str | None) -> float:
        return self.thumbnails[grade][0].taken_s if grade in self.thumbnails else -_SAME_GRADE_APART_S

    def note_viewer(self) -> None:
        self._asked_s = time.monotonic()

    def offer(self, in_view: Callable[[], tuple[Picture, list[tuple[Box, Verdict]]]]) -> None:
        now_s = time.monotonic()
        if now_s > self._asked_s + _WATCHED_S or (self.glimpse and now_s < self.glimpse.taken_s + FRESH_S):
            return
        picture, graded = in_view()
        rows, columns = picture.shape[:2]
        scale = min(1, _PICTURE_PX / max(rows, columns))
        boxes = [
            ((box.x / columns, box.y / rows, box.width / columns, box.height / rows), verdict)
            for box, verdict in graded
        ]
        self.glimpse = Glimpse(now_s, cv2.resize(picture, None, fx=scale, fy=scale), boxes)


def as_uri(picture: Picture) -> str:
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
