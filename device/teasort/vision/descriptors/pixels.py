"""The `pixels` descriptor: the picture as a vector, prepared as Zhang, Kong and Wang (2017) do."""

import cv2
import numpy as np

from teasort.arrays import Array
from teasort.vision.cutout import Cutout, cut_out
from teasort.vision.geometry import disc

_SIDE_PX = 32
_TO_GREY = np.array([[0.1141, 0.5870, 0.2989]])
_STALK_RADIUS_PX = 2


def describe(cutout: Cutout) -> Array:
    """Darkness, so that the white around the item adds nothing to the vector."""
    grey = cv2.transform(cv2.blur(without_stalk(cutout).picture, (5, 5)), _TO_GREY)
    return 1 - cv2.resize(grey, (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_AREA).ravel() / np.float32(255)


def without_stalk(cutout: Cutout) -> Cutout:
    """Open the mask to take off what is thin, and pose the blade again. A needle is left whole."""
    solid = cv2.threshold(cutout.mask, 127, 255, cv2.THRESH_BINARY)[1]
    blade = cv2.morphologyEx(solid, cv2.MORPH_OPEN, disc(_STALK_RADIUS_PX))
    if solid.all() or cv2.countNonZero(blade) <= cv2.countNonZero(solid) / 2:
        return cutout
    return cut_out(cutout.picture, blade)
