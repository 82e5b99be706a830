"""What the empty belt looks like, and where its edges are."""

from typing import NamedTuple

import cv2
import numpy as np

from teasort.arrays import Array, Picture
from teasort.calibration.bench import Film
from teasort.calibration.operator import RefusedError
from teasort.vision.belt_backdrop import BeltBackdrop, without_weave
from teasort.vision.finder import find_regions, look_closely
from teasort.vision.geometry import Box, rescale

_PICTURES = 9
_EDGE_STEP = 0.15  # in log brightness: more than vignetting gives over so few pixels
_EDGE_REACH = 0.006  # of the picture's side
_INSET_PX = 2
_MOST_ASKEW = 0.02
_SHORTEST_SHARE = 0.015  # of the picture's long side: a smaller thing is no leaf
_SEARCH_SIDE_PX = 360
_DARK_LEVEL = 110
_WEAVES_PX = (0, 2, 3, 4, 6, 8, 12)
_PLAIN, _SMOOTHED = 0.04, 0.02  # of the belt's level: noise is harmless, but what is left of a weave is not


class BareBelt(NamedTuple):
    picture: Picture  # the whole frame
    box: Box  # the belt in it
    is_dark: bool
    weave_px: float


def study_bare_belt(film: Film, seconds: float) -> BareBelt:
    pictures, first_s = list[Picture](), None
    for exposed_s, picture in film.shots:
        first_s = exposed_s if first_s is None else first_s
        if exposed_s >= first_s + len(pictures) * seconds / (_PICTURES - 1):
            pictures.append(picture.copy())
        if len(pictures) == _PICTURES:
            break
    median = np.median(pictures, axis=0).astype(np.uint8)
    log = np.log(median.max(axis=2) + 16.0)
    (left, right), (top, bottom) = _clear_span_px(log), _clear_span_px(log.T)
    box = Box(left, top, right - left, bottom - top)
    if min(box.width / median.shape[1], box.height / median.shape[0]) < 0.15:
        raise RefusedError("no plain belt lies under the middle of the camera; clear it, or move the camera")
    is_dark = bool(np.median(median[box.slices]) < _DARK_LEVEL)
    weave_px = _weave_px(pictures[0][box.slices])
    for picture in pictures:
        _require_empty(without_weave(picture[box.slices], weave_px), is_dark)
    return BareBelt(median, box, is_dark, weave_px)


def _weave_px(belt: Picture) -> float:
    """The least smoothing that leaves the belt plain. It goes by most of the belt, so a leaf does not count."""
    green = belt[..., 1].astype(np.float32)
    level = cv2.blur(green, (_WEAVES_PX[-1] * 3,) * 2)
    for weave_px in _WEAVES_PX:
        if np.quantile(np.abs(without_weave(green, weave_px) - level) / np.maximum(level, 80), 0.8) < (
            _PLAIN if weave_px == 0 else _SMOOTHED
        ):
            return weave_px
    raise RefusedError("the belt is too patterned or too dirty for items to stand out")


def _clear_span_px(log: Array) -> tuple[int, int]:
    """The columns between the edges. An edge may run a little askew, and then its innermost part counts."""
    start, end = _edges_px(np.median(log, axis=0))
    parts = np.array([_edges_px(np.median(part, axis=0)) for part in np.array_split(log, 5)])
    is_same_edge = np.abs(parts - (start, end)) < _MOST_ASKEW * log.shape[1]
    return int(parts[:, 0].max(where=is_same_edge[:, 0], initial=start)), int(
        parts[:, 1].min(where=is_same_edge[:, 1], initial=end)
    )


def _edges_px(profile: Array) -> tuple[int, int]:
    """The first step in brightness on each side of the middle, or the ends."""
    reach, middle = max(2, round(_EDGE_REACH * len(profile))), len(profile) // 2
    padded = np.pad(cv2.blur(profile[None], (3, 1))[0], reach, "edge")
    steps = np.abs(padded[2 * reach :] - padded[: -2 * reach])

    def extent_px(outwards: Array) -> int:
        if not (steep := np.flatnonzero(outwards > _EDGE_STEP)).size:
            return len(outwards)
        return min(int(steep[0]) + reach - _INSET_PX, len(outwards))  # a step shows from `reach` before it

    return middle - extent_px(steps[:middle][::-1]), middle + extent_px(steps[middle:])


def _require_empty(belt: Picture, is_dark: bool) -> None:
    """By the sorter's own finder, so that what passes here would not be counted there."""
    rows, columns = belt.shape[:2]
    backdrop, shortest_px = BeltBackdrop(belt, is_dark).update(belt), _SHORTEST_SHARE * max(rows, columns)
    reduced = rescale(belt, min(1, _SEARCH_SIDE_PX / max(rows, columns)))
    for region in find_regions(reduced, Box(0, 0, columns, rows), backdrop, shortest_px):
        if items := look_closely(belt, region, backdrop, shortest_px):
            x_px, y_px = items[0].centre_px
            raise RefusedError(
                f"the belt is not empty: something lies {x_px / columns:.0%} from its left and {y_px / rows:.0%} "
                "from its top in the picture; clean the belt and the lens"
            )
