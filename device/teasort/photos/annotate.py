"""A graded photo as a picture to show: a box and a grade on every item, and the shares below."""

from collections.abc import Sequence

import cv2
import numpy as np

from teasort.arrays import Picture
from teasort.photos.lettering import draw_text, shortened, text_mask
from teasort.photos.palette import grade_colour
from teasort.recognition.model import Verdict
from teasort.shares import Tally
from teasort.terminal import counted
from teasort.vision.geometry import Box, outer_contours, rescale
from teasort.vision.item import Item

_SIDES_PX = (1000, 1800)
_LEAST_WIDTH_PX = 800
_WHITE, _INK, _FAINT = (255, 255, 255), (40, 40, 40), (238, 238, 238)


def annotate(
    picture: Picture, items: Sequence[Item], verdicts: Sequence[Verdict], classes: Sequence[str], title: str
) -> Picture:
    side_px = max(picture.shape[:2])
    scale = float(np.clip(side_px, *_SIDES_PX)) / side_px
    canvas = rescale(picture, scale).copy()
    for item, verdict in zip(items, verdicts, strict=True):
        if not item.is_whole_frame:  # where boxes overlap, the outline shows which item a grade is for
            box = item.box.scaled(scale)
            outlines = outer_contours((cv2.resize(item.mask, box[2:]) > 127).astype(np.uint8))
            cv2.drawContours(
                canvas, outlines, -1, grade_colour(verdict.grade, classes), 1, cv2.LINE_AA, offset=box[:2]
            )
    draw_verdicts(canvas, [item.box.scaled(scale) for item in items], verdicts, classes)
    spare_px = max(0, _LEAST_WIDTH_PX - canvas.shape[1])
    canvas = cv2.copyMakeBorder(canvas, 0, 0, spare_px // 2, spare_px // 2, cv2.BORDER_CONSTANT, value=_WHITE)
    tally = Tally(classes)
    for item, verdict in zip(items, verdicts, strict=True):
        tally.add(verdict.grade, verdict.reason, item.area_px)
    return np.vstack([canvas, _legend(tally, classes, title, canvas.shape[1])])


def draw_verdicts(
    canvas: Picture, boxes: Sequence[Box], verdicts: Sequence[Verdict], classes: Sequence[str]
) -> None:
    if not boxes:
        return
    typical_px = np.median([max(box.width, box.height) for box in boxes])
    size_px = round(np.clip(typical_px / 8, 13, max(canvas.shape) / 50))
    line_px = max(2, size_px // 9)
    boxes = [box.padded(2 * line_px, canvas) for box in boxes]
    for box, verdict in zip(boxes, verdicts, strict=True):
        cv2.rectangle(canvas, box, grade_colour(verdict.grade, classes), line_px)
    taken: list[Box] = []
    for box, verdict in zip(boxes, verdicts, strict=True):
        text = shortened(
            verdict.grade or str(verdict.reason).replace("_", " "), size_px, canvas.shape[1] // 3
        )
        rows, columns = text_mask(text, size_px).shape
        tag = _free_place(box, columns + size_px // 2, rows, taken * 10 + boxes, canvas)
        taken.append(tag)
        canvas[tag.slices] = grade_colour(verdict.grade, classes)
        draw_text(canvas, text, tag.x + size_px // 4, tag.y, size_px, _WHITE)


def _free_place(box: Box, width_px: int, height_px: int, others: Sequence[Box], canvas: Picture) -> Box:
    """The corner of a box at which its tag hides the least."""
    rows, columns = canvas.shape[:2]
    places = [
        Box(max(0, min(x, columns - width_px)), max(0, min(y, rows - height_px)), width_px, height_px)
        for y in (box.y - height_px, box.bottom)
        for x in (box.x, box.right - width_px)
    ]
    return min(places, key=lambda place: sum(map(place.overlap_px, others)))


def _legend(tally: Tally, classes: Sequence[str], title: str, width_px: int) -> Picture:
    shares = [share for share in tally.shares() if share.items or len(classes) <= 8]
    size_px = width_px // 48
    row_px, margin_px = round(1.7 * size_px), size_px
    legend = np.full(((len(shares) + 1) * row_px + 2 * margin_px, width_px, 3), 255, np.uint8)
    count = f": {counted(tally.items, 'item')}"
    draw_text(
        legend, shortened(title, size_px, round(0.5 * width_px)) + count, margin_px, margin_px, size_px, _INK
    )

    def write_figures(texts: Sequence[str], y_px: int) -> None:
        for text, right_share in zip(texts, (0.73, 0.86, 0.98), strict=True):
            draw_text(
                legend,
                text,
                round(right_share * width_px) - text_mask(text, size_px).shape[1],
                y_px,
                size_px,
                _INK,
            )

    write_figures(("items", "by count", "by area"), margin_px)
    for row, share in enumerate(shares, 1):
        y_px, colour = margin_px + row * row_px, grade_colour(share.grade, classes)
        name = share.title if share.grade else share.title.replace("_", " ")
        draw_text(legend, shortened(name, size_px, round(0.27 * width_px)), margin_px, y_px, size_px, colour)
        bar = Box(round(0.3 * width_px), y_px + size_px // 4, round(0.35 * width_px), size_px)
        legend[bar.slices] = _FAINT
        legend[bar._replace(width=round(bar.width * share.by_count)).slices] = colour
        write_figures((str(share.items), f"{share.by_count:.0%}", f"{share.by_area:.0%}"), y_px)
    return legend
