"""Boxes, and resampling that keeps thin lines."""

from functools import cache
from typing import NamedTuple

import cv2

from teasort.arrays import Array, Mask


class Box(NamedTuple):
    """A rectangle of whole pixels."""

    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.bottom), slice(self.x, self.right)

    def scaled(self, factor: float) -> "Box":
        x, y = round(self.x * factor), round(self.y * factor)
        return Box(x, y, max(1, round(self.right * factor) - x), max(1, round(self.bottom * factor) - y))

    def overlap_px(self, other: "Box") -> int:
        across = min(self.right, other.right) - max(self.x, other.x)
        return max(0, across) * max(0, min(self.bottom, other.bottom) - max(self.y, other.y))

    def agreement(self, other: "Box") -> float:
        """Intersection over union."""
        shared_px = self.overlap_px(other)
        return shared_px / (self.width * self.height + other.width * other.height - shared_px)

    def moved(self, x_px: int, y_px: int) -> "Box":
        return Box(self.x + x_px, self.y + y_px, self.width, self.height)

    def padded(self, margin_px: int, within: Array) -> "Box":
        """This box with a margin, cut to the bounds of a picture."""
        x, y = max(0, self.x - margin_px), max(0, self.y - margin_px)
        right = min(within.shape[1], self.right + margin_px)
        bottom = min(within.shape[0], self.bottom + margin_px)
        return Box(x, y, right - x, bottom - y)


@cache
def disc(radius_px: int) -> Mask:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius_px + 1,) * 2)


@cache
def square(radius_px: int) -> Mask:
    return cv2.getStructuringElement(cv2.MORPH_RECT, (2 * radius_px + 1,) * 2)


def outer_contours(mask: Mask) -> list[Array]:
    return list(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])


def mask_moments(mask: Mask) -> dict[str, float]:
    """Of all that is not 0, at a weight of 255. OpenCV's own binaryImage is five times slower."""
    return cv2.moments(cv2.threshold(mask, 0, 255, cv2.THRESH_BINARY)[1])


def rescale(picture: Array, scale: float) -> Array:
    """Resize by `scale`. Halving first averages every pixel, and is far quicker than INTER_AREA."""
    size = (max(1, round(picture.shape[1] * scale)), max(1, round(picture.shape[0] * scale)))
    while picture.shape[1] > 2 * size[0] and picture.shape[0] > 2 * size[1]:
        picture = cv2.resize(picture, ((picture.shape[1] + 1) // 2, (picture.shape[0] + 1) // 2))
    interpolation = cv2.INTER_CUBIC if scale > 1.5 else cv2.INTER_LINEAR
    return picture if picture.shape[1::-1] == size else cv2.resize(picture, size, interpolation=interpolation)
