"""What is fed onto the simulated belt: rendered tea, or cut-outs of real photos."""

from functools import cache
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from teasort.errors import TeasortError
from teasort.photos.classes import FOREIGN, labelled_items, photos_by_class
from teasort.photos.reading import read_photo
from teasort.simulation.drawing import Sprite
from teasort.simulation.sheets import render_item
from teasort.simulation.shoots import CLASSES
from teasort.vision.finder import FindingError, find_items
from teasort.vision.geometry import rescale

SHORTEST_MM, LONGEST_MM = 15, 55
MOST_WEAR = 0.35  # a sorter takes leaf fresh from the field, before withering

_SHARES = (0.25, 0.25, 0.25, 0.10, 0.10, 0.05)
_LENGTHS_MM = {
    "bud": (15, 30),
    "bud_1_leaf": (22, 42),
    "bud_2_leaves": (32, 55),
    "coarse": (42, 55),
    "loose_leaf": (25, 55),
    FOREIGN: (15, 45),
}


class Supply(Protocol):
    def draw(self, rng: np.random.Generator, mm_per_px: float) -> tuple[str, Sprite]:
        """The label and the look of one more item, at a random angle."""


def labels_of(folder: Path | None) -> list[str]:
    """Of the photos in a folder or, without one, of the renderer."""
    return list(photos_by_class(folder) if folder else _LENGTHS_MM)


class RenderedTea:
    def __init__(self, batch: str | None = None) -> None:
        self._batch = batch

    def draw(self, rng: np.random.Generator, mm_per_px: float) -> tuple[str, Sprite]:
        label = self._batch or (*CLASSES, FOREIGN)[rng.choice(len(_SHARES), p=_SHARES)]
        length_px = rng.uniform(*_LENGTHS_MM[label]) / mm_per_px
        return label, render_item(label, rng, length_px, rng.uniform(0, MOST_WEAR))


class PhotographedItems:
    """Each item keeps its size in pixels unless that makes it too long or too short for the belt."""

    def __init__(self, folder: Path, batch: str | None = None) -> None:
        self._photos = [
            (label, path)
            for label, paths in photos_by_class(folder).items()
            for path in paths
            if batch in (None, label)
        ]
        self._folder = folder
        self._sprites_of = cache(_photographed_sprites)

    def draw(self, rng: np.random.Generator, mm_per_px: float) -> tuple[str, Sprite]:
        while self._photos:
            label, path = self._photos[index := rng.integers(len(self._photos))]
            if sprites := self._sprites_of(path, mm_per_px):
                return label, turned(sprites[rng.integers(len(sprites))], rng.uniform(0, 360))
            del self._photos[index]
        raise TeasortError(f"{self._folder}: no item found in any photo")


def _photographed_sprites(path: Path, mm_per_px: float) -> list[Sprite]:
    try:
        items = labelled_items(find_items(read_photo(path).picture))
    except FindingError:
        return []
    sprites = []
    for item in items:
        patch_length_px = 2 * cv2.minEnclosingCircle(cv2.findNonZero(item.mask))[1] + 2
        length_mm = patch_length_px * item.box.width / item.mask.shape[1] * mm_per_px
        scale = np.clip(length_mm, SHORTEST_MM, LONGEST_MM) / mm_per_px / patch_length_px
        sprites.append(Sprite.from_layers(rescale(item.layers(), scale)))
    return sprites


def turned(sprite: Sprite, angle_deg: float) -> Sprite:
    rows, columns = sprite.opacity.shape
    side_px = int(np.hypot(rows, columns)) + 4
    matrix = cv2.getRotationMatrix2D((columns / 2, rows / 2), angle_deg, 1)
    matrix[:, 2] += ((side_px - columns) / 2, (side_px - rows) / 2)
    return Sprite.from_layers(
        cv2.warpAffine(sprite.layers, matrix, (side_px, side_px), flags=cv2.INTER_CUBIC)
    )
