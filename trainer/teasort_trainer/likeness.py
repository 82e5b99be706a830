"""Find photos that are copies of each other, so that none is tested on its own twin."""

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from teasort.arrays import Array
from teasort.recognition.numerics import unit_rows
from teasort.vision.cutout import Cutout
from teasort.vision.geometry import Box, square

NEAR_COPY = 0.82

_SIDE_PX = 20
_BLOCK = 1024


def signature(cutout: Cutout) -> Array:
    """The marks on an item's surface, which outlast turning, resizing and saving again.

    What runs its whole length or lies alike on both halves, such as a midrib, is taken out,
    since other items of its class have that too.
    """
    box = Box(*cv2.boundingRect(cutout.mask))
    inside = cv2.erode((cutout.mask[box.slices] > 200).astype(np.float32), square(1))
    grey = cv2.cvtColor(cutout.picture[box.slices], cv2.COLOR_BGR2GRAY) * inside
    grey, inside = (
        cv2.resize(plane, (_SIDE_PX,) * 2, interpolation=cv2.INTER_AREA) for plane in (grey, inside)
    )
    marks = grey - inside * cv2.blur(grey, (5, 5)) / (cv2.blur(inside, (5, 5)) + 1e-3)
    marks -= inside * marks.sum(axis=1, keepdims=True) / (inside.sum(axis=1, keepdims=True) + 1e-3)
    marks -= 0.7 * (marks + marks[::-1]) / 2
    return unit_rows(marks.ravel()) * (marks.std() > 0.3)


def near_copies(signatures: Array) -> list[tuple[int, int]]:
    """Pairs of rows that show the same item, either way round or mirrored."""
    squares = signatures.reshape(-1, _SIDE_PX, _SIDE_PX)
    pairs = set()
    for flipped in (squares, squares[:, ::-1], squares[:, :, ::-1], squares[:, ::-1, ::-1]):
        others = flipped.reshape(signatures.shape)
        for start in range(0, len(signatures), _BLOCK):
            found = np.argwhere(signatures[start : start + _BLOCK] @ others[start:].T > NEAR_COPY) + start
            pairs |= {(first, second) for first, second in found.tolist() if first < second}
    return sorted(pairs)


def families(count: int, pairs: list[tuple[int, int]]) -> Array:
    """A number for each of `count` things, shared by those that a chain of pairs connects."""
    ends = np.array(pairs, int).reshape(-1, 2).T
    return connected_components(
        coo_array((np.ones(len(pairs)), tuple(ends)), (count, count)), directed=False
    )[1]
