"""The look of the bare belt, learned from the frames themselves while items pass."""

import cv2
import numpy as np

from teasort.arrays import Picture
from teasort.vision.backdrop import Backdrop, estimate_backdrop

_SAMPLES_ACROSS = 64
_STEP_LEVELS = 0.4
_DARK_BELT_LEVEL = 90


class BeltBackdrop:
    """Follows flicker at once, and slower changes in the light as a running median at each point."""

    def __init__(self, picture: Picture) -> None:
        rows, columns = picture.shape[:2]
        self._size_px = (columns, rows)
        self._samples = (_SAMPLES_ACROSS, max(2, _SAMPLES_ACROSS * rows // columns))
        first = estimate_backdrop(picture)
        colour = first.colour if first else np.median(picture[::8, ::8], axis=(0, 1), keepdims=True) + 1
        self._field = cv2.resize(colour, self._samples).astype(np.float32)
        self._is_dark = bool(np.median(self._field) < _DARK_BELT_LEVEL)

    def update(self, picture: Picture) -> Backdrop:
        sample = cv2.resize(picture, self._samples).astype(np.float32) + 0.5
        ratios = np.sort((sample[::3, ::3, 1] / self._field[::3, ::3, 1]).ravel())
        gain = float(ratios[len(ratios) // 2])
        self._field += np.clip(sample / gain - self._field, -_STEP_LEVELS, _STEP_LEVELS)
        colour = cv2.convertScaleAbs(cv2.blur(self._field, (3, 3)), alpha=gain)
        return Backdrop(colour, self._size_px, self._is_dark)
