"""Lay sprites on a surface, with their shadows."""

from dataclasses import dataclass

import cv2
import numpy as np

from teasort.arrays import Picture
from teasort.simulation.drawing import Sprite
from teasort.vision.geometry import Box


@dataclass(frozen=True)
class Shadow:
    offset_px: complex
    softness_px: float
    depth: tuple[float, float, float]  # the share of blue, green and red that its core takes away
    tilt: complex = 0  # the change in the offset from one side to the other, as a share of it


@dataclass(frozen=True)
class Decal:
    """A sprite and its shadow, ready to lay: the surface is multiplied by `keep`, and `colour` is added."""

    keep: Picture
    colour: Picture
    margin_px: int

    def lay(self, surface: Picture, x_px: int, y_px: int) -> None:
        """Lay it with the sprite's top left corner at a point, which may be off the surface."""
        x_px, y_px = x_px - self.margin_px, y_px - self.margin_px
        box = Box(x_px, y_px, self.keep.shape[1], self.keep.shape[0]).padded(0, surface)
        if box.width > 0 and box.height > 0:
            own = box.moved(-x_px, -y_px).slices
            shaded = cv2.multiply(surface[box.slices], self.keep[own], scale=1 / 255)
            surface[box.slices] = cv2.add(shaded, self.colour[own])


def with_shadow(sprite: Sprite, shadow: Shadow) -> Decal:
    margin_px = int(abs(shadow.offset_px) * (1 + abs(shadow.tilt) / 2) + 2.5 * shadow.softness_px) + 2
    opacity, colour = (
        cv2.copyMakeBorder(layer, margin_px, margin_px, margin_px, margin_px, cv2.BORDER_CONSTANT)
        for layer in (sprite.opacity, sprite.colour)
    )
    # One side of an item lies on the surface and the other is lifted, so its shadow falls farther off.
    rows, columns = opacity.shape
    offset = np.array([shadow.offset_px.real, shadow.offset_px.imag])
    lift = np.array([shadow.tilt.real / columns, shadow.tilt.imag / rows])
    throw = np.column_stack([np.eye(2) + np.outer(offset, lift), offset * (1 - lift @ (columns, rows) / 2)])
    cast = cv2.GaussianBlur(cv2.warpAffine(opacity, throw, (columns, rows)), (0, 0), shadow.softness_px)
    keep = [
        cv2.multiply(~cv2.convertScaleAbs(cast, alpha=depth), ~opacity, scale=1 / 255)
        for depth in shadow.depth
    ]
    return Decal(cv2.merge(keep), colour, margin_px)
