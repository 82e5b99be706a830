"""Places where an outline pinches in from both sides, as it does where two items touch."""

import cv2
import numpy as np

from teasort.vision.geometry import Box, disc
from teasort.vision.item import Item

_MOST_CUTS = 8
_WIDEST_NECK = 0.08  # of the item's length
_SMALLEST_PART = 0.12  # of its area
_AXIL_RAD = 0.9


def cuts_at_necks(item: Item) -> list[list[Item]]:
    """Ways to cut an item in two with a short line between two notches, the shortest first."""
    contour = max(cv2.findContours(item.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)[:, 0]
    points, length_px = contour @ (1, 1j), max(item.mask.shape)
    reach = max(3, length_px // 30)
    hollow = np.angle((np.roll(points, -reach) - points) * (points - np.roll(points, reach)).conj())
    deepest = np.max([np.roll(hollow, shift) for shift in range(-reach, reach + 1)], axis=0)
    notches = np.flatnonzero((hollow > _AXIL_RAD) & (hollow == deepest))
    widths_px = np.abs(points[notches, None] - points[notches])
    pairs = np.argwhere(np.triu(widths_px < _WIDEST_NECK * length_px, 1))

    cuts: list[list[Item]] = []
    for first, second in sorted(pairs.tolist(), key=lambda pair: widths_px[*pair]):
        ends = contour[notches[[first, second]]].tolist()
        _, pieces, facts, _ = cv2.connectedComponentsWithStats(cv2.line(item.mask.copy(), *ends, (0,), 2))
        sizeable = 1 + np.flatnonzero(
            facts[1:, cv2.CC_STAT_AREA] > _SMALLEST_PART * cv2.countNonZero(item.mask)
        )
        if len(sizeable) == 2:
            masks = [cv2.dilate((pieces == k).view(np.uint8) * 255, disc(1)) & item.mask for k in sizeable]
            boxes = [Box(*cv2.boundingRect(mask)) for mask in masks]
            cuts.append([item.part(box, mask[box.slices]) for box, mask in zip(boxes, masks, strict=True)])
        if len(cuts) == _MOST_CUTS:
            break
    return cuts
