"""One thing found in a picture."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from teasort.arrays import Array, Mask, Picture
from teasort.vision.cutout import Cutout, cut_out, whole_frame
from teasort.vision.geometry import Box, mask_moments


@dataclass(frozen=True)
class Item:
    box: Box  # in picture pixels
    patch: Picture  # the picture inside `box`, at the scale of the close look
    mask: Mask  # the item's own pixels in `patch`; empty when the whole frame is the item
    gains: tuple[float, ...] = (1.0, 1.0, 1.0)  # that undo the light on `patch`
    tint: float = 0.0  # how far its hue is from the backdrop's, from 0 to 1
    is_cut_off: bool = False

    @property
    def is_whole_frame(self) -> bool:
        return self.mask.size == 0

    @cached_property
    def area_px(self) -> float:
        filled = 1 if self.is_whole_frame else cv2.countNonZero(self.mask) / self.mask.size
        return filled * self.box.width * self.box.height

    @property
    def centre_px(self) -> tuple[float, float]:
        moments, (rows, columns) = mask_moments(self.mask), self.mask.shape
        return (
            self.box.x + (moments["m10"] / moments["m00"] + 0.5) / columns * self.box.width,
            self.box.y + (moments["m01"] / moments["m00"] + 0.5) / rows * self.box.height,
        )

    def cut_out(self) -> Cutout:
        return whole_frame(self.patch) if self.is_whole_frame else cut_out(self.patch, self.mask, self.gains)

    def layers(self) -> Array:
        """Four channels: the item in even light on black, then its mask."""
        return np.dstack([cv2.transform(self.patch, np.diag(self.gains)), self.mask]) & self.mask[..., None]

    def part(self, within: Box, mask: Mask) -> "Item":
        """The item that fills a box of this one's patch, with its own mask."""
        x, y, width, height = within.scaled(max(self.box[2:]) / max(self.patch.shape[:2]))
        box = Box(
            self.box.x + x, self.box.y + y, min(width, self.box.width - x), min(height, self.box.height - y)
        )
        return replace(self, box=box, patch=self.patch[within.slices].copy(), mask=mask)


def whole_frame_item(picture: Picture) -> Item:
    return Item(Box(0, 0, picture.shape[1], picture.shape[0]), picture, np.empty((0, 0), np.uint8))
