"""The `texture` descriptor: local binary patterns inside the mask, at three scales.

Patterns keep their direction relative to the item's main axis, which tells veins apart, but a
pattern and its mirror images share a bin.
"""

import cv2
import numpy as np

from teasort.arrays import Array
from teasort.vision.cutout import Cutout
from teasort.vision.geometry import Box, square

_RING = np.array([(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)])
_BIT_VALUES = 2.0 ** np.arange(8, dtype=np.float32)
_RADII_PX = (1, 2, 4)
_LEAST_STEP = 1.5  # grey levels: about the noise of a camera


def _pattern_bins() -> Array:
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    mirrors = [bits[:, (way * np.arange(8) + start) % 8] @ _BIT_VALUES for way in (1, -1) for start in (0, 4)]
    is_one_arc = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 2
    return np.unique(np.where(is_one_arc, np.min(mirrors, axis=0), -1), return_inverse=True)[1]


_BINS = _pattern_bins()
_BIN_COUNT = _BINS.max() + 1


def describe(cutout: Cutout) -> Array:
    box = Box(*cv2.boundingRect(cutout.mask))
    grey = cv2.cvtColor(cutout.picture[box.slices], cv2.COLOR_BGR2GRAY).astype(np.float32)
    solid = cv2.threshold(cutout.mask[box.slices], 200, 255, cv2.THRESH_BINARY)[1]
    histograms = []
    for radius_px in _RADII_PX:
        smooth = grey if radius_px == 1 else cv2.GaussianBlur(grey, (2 * radius_px + 1,) * 2, radius_px / 2.5)
        inside = cv2.erode(solid, square(max(2, radius_px)), borderValue=(0,))
        centres = np.flatnonzero(inside > 0)[::radius_px]
        steps = smooth.take(centres + (radius_px * _RING @ (box.width, 1))[:, None]) - smooth.take(centres)
        for is_set in (steps > _LEAST_STEP, steps > -_LEAST_STEP):
            patterns = (_BIT_VALUES @ is_set).astype(np.intp)
            histograms.append(np.bincount(_BINS.take(patterns), minlength=_BIN_COUNT) / (len(centres) + 1))
    return np.sqrt(np.concatenate(histograms))
