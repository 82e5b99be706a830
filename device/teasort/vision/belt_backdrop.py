"""The look of the bare belt, learned from the frames themselves while items pass."""

import cv2
import numpy as np

from teasort.arrays import Picture
from teasort.vision.backdrop import Backdrop, estimate_backdrop

_SAMPLES_ACROSS = 64
_STEP_LEVELS = 0.4
_SOILED = 0.88


def without_weave(picture: Picture, weave_px: float) -> Picture:
    """Smooth away a belt's own pattern, whose threads would pass for stems."""
    return cv2.GaussianBlur(picture, (0, 0), weave_px / 2) if weave_px else picture


class BeltBackdrop:
    """Follows flicker and tint at once, and slower changes in the light as a running median at each point."""

    def __init__(self, picture: Picture, is_dark: bool) -> None:
        rows, columns = picture.shape[:2]
        self._size_px = (columns, rows)
        self._samples = (_SAMPLES_ACROSS, max(2, _SAMPLES_ACROSS * rows // columns))
        first = estimate_backdrop(picture)
        colour = first.colour if first else np.median(picture[::8, ::8], axis=(0, 1), keepdims=True) + 1
        self._field = cv2.resize(colour, self._samples).astype(np.float32)
        self._first_green = self._field[..., 1].copy()
        self._is_dark = is_dark

    def soiled_share(self) -> float:
        """Of the belt, that has grown darker than the rest since the start."""
        return float(np.mean(self._field[..., 1] < _SOILED * self._first_green))

    def update(self, picture: Picture) -> Backdrop:
        sample = cv2.resize(picture, self._samples).astype(np.float32) + 0.5
        ratios = np.sort((sample[::3, ::3] / self._field[::3, ::3]).reshape(-1, 3), axis=0)
        gains = ratios[len(ratios) // 2]
        self._field += np.clip(sample / gains - self._field, -_STEP_LEVELS, _STEP_LEVELS)
        colour = cv2.convertScaleAbs(cv2.transform(cv2.blur(self._field, (3, 3)), np.diag(gains)))
        return Backdrop(colour, self._size_px, self._is_dark)
