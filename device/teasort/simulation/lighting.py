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
    margin_px = int(abs(shadow.offset_px) + 2.5 * shadow.softness_px) + 2
    opacity, colour = (
        cv2.copyMakeBorder(layer, margin_px, margin_px, margin_px, margin_px, cv2.BORDER_CONSTANT)
        for layer in (sprite.opacity, sprite.colour)
    )
    cast = np.roll(opacity, (round(shadow.offset_px.imag), round(shadow.offset_px.real)), axis=(0, 1))
    cast = cv2.GaussianBlur(cast, (0, 0), shadow.softness_px)
    keep = [
        cv2.multiply(~cv2.convertScaleAbs(cast, alpha=depth), ~opacity, scale=1 / 255)
        for depth in shadow.depth
    ]
    return Decal(cv2.merge(keep), colour, margin_px)
