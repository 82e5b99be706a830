"""One item, alone, in a standard pose."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from teasort.arrays import Mask, Picture
from teasort.vision.geometry import mask_moments, outer_contours, rescale

SIDE_PX = 128
SPAN_PX = 122  # the diameter of the smallest circle around the item

OTHER_VIEWS = 4

_SQUEEZE = 0.06


@dataclass(frozen=True)
class Cutout:
    """An item on pure white, lying along its main axis with its heavier end to the left."""

    picture: Picture  # (SIDE_PX, SIDE_PX, 3)
    mask: Mask  # soft at the outline


def cut_out(picture: Picture, mask: Mask, gains: tuple[float, ...] = (1.0, 1.0, 1.0)) -> Cutout:
    """Pose the pixels under `mask`, with their B, G and R multiplied by `gains`."""
    centre, radius_px = cv2.minEnclosingCircle(np.vstack(outer_contours(mask)))
    scale = SPAN_PX / (2 * radius_px + 1)
    to_pose = np.empty((2, 3))
    to_pose[:, :2] = scale * _turn(mask)
    to_pose[:, 2] = (SIDE_PX - 1) / 2 - to_pose[:, :2] @ centre

    layers = cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA)
    layers[..., 3] = mask
    if scale < 0.8:  # warping alone would skip pixels
        layers = rescale(layers, scale * 1.25)
        step = np.divide(mask.shape[::-1], layers.shape[1::-1])
        to_pose[:, 2] += to_pose[:, :2] @ (step - 1) / 2
        to_pose[:, :2] *= step
    posed = cv2.warpAffine(layers, to_pose, (SIDE_PX, SIDE_PX))
    soft_mask = cv2.extractChannel(posed, 3)
    corrected = cv2.transform(cv2.cvtColor(posed, cv2.COLOR_BGRA2BGR), np.diag(gains))
    return Cutout(cv2.max(corrected, cv2.cvtColor(~soft_mask, cv2.COLOR_GRAY2BGR)), soft_mask)


def other_views(cutout: Cutout) -> list[Cutout]:
    """The item squeezed slightly in four directions, and mirrored in two of them, for a second look."""
    whole, views = cv2.merge([cutout.picture, cutout.mask]), []
    for angle, mirror in zip(np.arange(OTHER_VIEWS) * np.pi / OTHER_VIEWS, (-1, 1, -1, 1), strict=True):
        direction = np.array([np.cos(angle), np.sin(angle)])
        squeeze = (np.eye(2) - _SQUEEZE * np.outer(direction, direction)) * (1, mirror)
        matrix = np.column_stack([squeeze, (np.eye(2) - squeeze).sum(axis=1) * (SIDE_PX - 1) / 2])
        layers = cv2.warpAffine(whole, matrix, (SIDE_PX, SIDE_PX), borderMode=cv2.BORDER_REPLICATE)
        views.append(Cutout(cv2.cvtColor(layers, cv2.COLOR_BGRA2BGR), cv2.extractChannel(layers, 3)))
    return views


def whole_frame(picture: Picture) -> Cutout:
    """A picture taken as one item, for patches and field photos."""
    square = cv2.resize(picture, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)
    return Cutout(square, np.full((SIDE_PX, SIDE_PX), 255, np.uint8))


def _turn(mask: Mask) -> np.ndarray:
    """The rotation, mirrored if need be, that lays the main axis flat and makes both skews positive."""
    moments = mask_moments(mask)
    angle = math.atan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    axes = []
    for x, y in ((math.cos(angle), math.sin(angle)), (-math.sin(angle), math.cos(angle))):
        skew = (
            x**3 * moments["mu30"]
            + 3 * x * x * y * moments["mu21"]
            + 3 * x * y * y * moments["mu12"]
            + y**3 * moments["mu03"]
        )
        axes.append((x, y) if skew >= 0 else (-x, -y))
    return np.array(axes)
