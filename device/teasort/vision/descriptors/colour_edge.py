"""The fused colour and edge features of Wan and others (2021). docs/methods.md lists our choices."""

import cv2
import numpy as np

from teasort.arrays import Array, Picture
from teasort.vision.cutout import Cutout

_SIDE_PX = 256
_RGB_BINS = 16
_EDGE_CELLS = 16
_CANNY_THRESHOLDS = (50, 150)

_LEVELS = np.arange(256)
_HUE_STEP = np.digitize(2 * _LEVELS, (20, 40, 75, 155, 190, 270, 295, 315)) % 8  # red wraps round
_TONE_STEP = np.digitize(_LEVELS / 255, (0.2, 0.7))
_HSV_STEPS = np.dstack([_HUE_STEP, _TONE_STEP, _TONE_STEP]).astype(np.uint8)

COLOUR_FEATURES = 3 * _RGB_BINS + 8 * 3 * 3  # they come first; the edge features follow


def describe(cutout: Cutout) -> Array:
    picture = cv2.medianBlur(cv2.resize(cutout.picture, (_SIDE_PX, _SIDE_PX)), 3)
    return np.concatenate([_colour(picture), _edges(picture)])


def _colour(picture: Picture) -> Array:
    # The cut-out was enlarged twofold, so every second pixel holds all that a histogram can use.
    picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_NEAREST)
    counts = [cv2.calcHist([picture], [channel], None, [_RGB_BINS], [0, 256]) for channel in range(3)]
    steps = cv2.LUT(cv2.cvtColor(picture, cv2.COLOR_BGR2HSV), _HSV_STEPS)
    counts.append(cv2.calcHist([steps], [0, 1, 2], None, [8, 3, 3], [0, 8, 0, 3, 0, 3]))
    return np.concatenate([count.ravel() for count in counts]) / picture[..., 0].size


def _edges(picture: Picture) -> Array:
    edges = cv2.Canny(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), *_CANNY_THRESHOLDS)
    return cv2.resize(edges, (_EDGE_CELLS, _EDGE_CELLS), interpolation=cv2.INTER_AREA).ravel() / 255
