"""Colour and texture inside the mask."""

import cv2
import numpy as np

from teasort.arrays import Array, Mask
from teasort.vision.cutout import Cutout
from teasort.vision.geometry import Box, square

_QUANTILES = np.array([0.03, 0.15, 0.5, 0.85, 0.97])
_TO_OPPONENT = np.array([[1 / 3, 1 / 3, 1 / 3, 0], [0, 1, -1, 128], [-0.5, 0.25, 0.25, 128]])
_DIRECTIONS = 6


def describe_surface(cutout: Cutout) -> Array:
    opponent, inside = _opponent_colours(cutout)
    return np.concatenate([_colour(opponent, inside), _texture(cv2.extractChannel(opponent, 0), inside)])


def describe_hue(cutout: Cutout) -> Array:
    """How green and how yellow the item is, whatever its brightness."""
    grey, green, yellow = (
        _TO_OPPONENT[:, :3] @ cv2.mean(cutout.picture, (cutout.mask > 240).view(np.uint8))[:3]
    )
    return np.array([green, yellow]) / (grey + 10)


def _opponent_colours(cutout: Cutout) -> tuple[Array, Mask]:
    """Grey, green less red, and yellow less blue; and the pixels that are clear of the outline."""
    solid = cv2.threshold(cutout.mask, 200, 255, cv2.THRESH_BINARY)[1]
    if not cv2.countNonZero(solid):
        solid = cutout.mask
    box = Box(*cv2.boundingRect(solid)).padded(2, solid)
    core = cv2.erode(solid[box.slices], square(1))
    inside = core if cv2.countNonZero(core) > 30 else solid[box.slices]
    return cv2.transform(cutout.picture[box.slices], _TO_OPPONENT), inside


def _quantiles(picture: Array, channel: int, inside: Mask) -> Array:
    counts = cv2.calcHist([picture], [channel], inside, [256], [0, 256]).ravel().cumsum()
    return np.interp(_QUANTILES * counts[-1], counts, np.arange(256))


def _colour(opponent: Array, inside: Mask) -> Array:
    grey, green, yellow = (_quantiles(opponent, channel, inside) for channel in range(3))
    brightness = grey[2] + 10
    return np.concatenate(
        [
            grey / 255,
            (grey[[0, 1, 3, 4]] + 10) / brightness,
            (green - 128) / brightness,
            (yellow - 128) / brightness,
        ]
    )


def _texture(grey: Array, inside: Mask) -> Array:
    """Detail at four scales, and the directions of veins relative to the main axis."""
    weight = inside.astype(np.float32) / 255
    mean = cv2.mean(grey, inside)[0]
    relief = (grey.astype(np.float32) - mean) * weight / (mean + 10)
    where = np.flatnonzero(inside)
    # Dividing by the blurred mask keeps the outline out of the texture.
    both = cv2.merge([relief, weight])
    levels = [relief]
    for side_px in (3, 5, 9, 17):
        both = cv2.blur(both, (side_px, side_px))
        levels.append(both[..., 0] / (both[..., 1] + 1e-6))
    stack = np.array([level.ravel().take(where) for level in levels])
    bands = stack[:-1] - stack[1:]
    size, power = np.abs(bands).mean(axis=1) + 1e-4, bands * bands
    spread = np.sqrt(power.mean(axis=1)) + 1e-4
    skew = (power * bands).mean(axis=1) / spread**3

    deep = np.flatnonzero(cv2.erode(inside, square(1)))
    along, across = (np.abs(cv2.Sobel(levels[1], -1, x, 1 - x).ravel().take(deep)) for x in (1, 0))
    direction = (np.arctan2(across, along) * (_DIRECTIONS / 1.5708)).astype(np.intp)
    veins = np.bincount(direction, along + across, _DIRECTIONS)[:_DIRECTIONS]
    return np.concatenate(
        [np.log(size), spread / size, np.cbrt(skew), np.diff(np.log(size)), veins / (veins.sum() + 1e-6)]
    )
