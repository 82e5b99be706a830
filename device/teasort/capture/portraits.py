"""One item from the belt as a photo of its own, which `fit` reads as it would any other."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self
from uuid import uuid4

import cv2
import numpy as np

from teasort.arrays import Mask, Picture
from teasort.files import replacing
from teasort.photos.classes import folder_name
from teasort.vision.geometry import Box, disc
from teasort.vision.item import Item

_SURROUND_PX = 5  # of real belt and shadow, so that the finder sees the same edge again
_MARGIN_SHARE = 0.35  # of the item's length, of plain background


@dataclass(frozen=True)
class Portrait:
    crop: Picture
    item: Item
    within: Box  # the item's place in `crop`

    @classmethod
    def take(cls, picture: Picture, item: Item) -> Self:
        """Only a copy, so it is quick enough for the sorting loop."""
        box = item.box.padded(2 * _SURROUND_PX, picture)
        return cls(picture[box.slices].copy(), item, item.box.moved(-box.x, -box.y))

    def to_png(self) -> bytes:
        return cv2.imencode(".png", self.crop if self.item.is_whole_frame else self._alone())[1].tobytes()

    def _alone(self) -> Picture:
        """In even light, and without its neighbours."""
        lit, near = cv2.transform(self.crop, np.diag(self.item.gains)), self._near_item()
        background = np.median(lit[near == 0] if (near == 0).any() else lit.reshape(-1, 3), axis=0)
        weight = cv2.blur(near, (_SURROUND_PX, _SURROUND_PX))[..., None] / 255
        alone = np.rint(background + weight * (lit - background)).astype(np.uint8)
        margin_px = round(_MARGIN_SHARE * max(self.within[2:]))
        return cv2.copyMakeBorder(
            alone, *[margin_px] * 4, cv2.BORDER_CONSTANT, value=np.rint(background).tolist()
        )

    def _near_item(self) -> Mask:
        mask = np.zeros(self.crop.shape[:2], np.uint8)
        mask[self.within.slices] = cv2.resize(self.item.mask, self.within[2:], interpolation=cv2.INTER_AREA)
        return cv2.dilate((mask > 0).view(np.uint8) * 255, disc(_SURROUND_PX))


def save_portrait(folder: Path, grade: str, png: bytes) -> Path:
    """Into the grade's subfolder. The name is new even if the Pi's clock has been set back."""
    path = folder / folder_name(grade) / f"{datetime.now():%Y%m%d-%H%M%S}-{uuid4().hex[:8]}.png"
    with replacing(path) as scratch:
        scratch.write_bytes(png)
    return path
