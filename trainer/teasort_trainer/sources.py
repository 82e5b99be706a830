"""Where labelled pictures come from: files, or the renderer."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from teasort.arrays import Array, Picture
from teasort.photos.classes import labelled_items, photos_by_class
from teasort.photos.reading import read_photo
from teasort.simulation.sheets import render_sheet
from teasort.vision.finder import FindingError, find_items
from teasort.vision.geometry import Box
from teasort.vision.item import Item, whole_frame_item


class Sight(NamedTuple):
    items: list[Item]
    corners: Array  # their colours, which should say nothing about the class
    left_out: int = 0  # debris, and items that are cut off

    @property
    def largest(self) -> Item:
        return max(self.items, key=lambda item: item.area_px)

    @property
    def digest(self) -> str:
        """By which `fit` and `evaluate` know the same photo again."""
        return hashlib.sha256(self.largest.patch.tobytes()).hexdigest()[:12]


class Source(Protocol):
    @property
    def label(self) -> str: ...

    @property
    def name(self) -> str: ...

    def look(self, whole_frame: bool) -> Sight:
        """The items that the label is about. Raises TeasortError, naming the source, if there are none."""


@dataclass(frozen=True)
class PhotoFile:
    label: str
    path: Path

    @property
    def name(self) -> str:
        return str(self.path)

    def look(self, whole_frame: bool) -> Sight:
        picture = read_photo(self.path).picture
        if whole_frame:
            return Sight([whole_frame_item(picture)], _corner_colours(picture))
        try:
            if items := labelled_items(found := find_items(picture)):
                return Sight(items, _corner_colours(picture), len(found) - len(items))
        except FindingError as error:
            raise FindingError(f"{self.path}: {error}, or fit with --whole-frame") from None
        raise FindingError(f"{self.path}: no item found; for patches and field photos fit with --whole-frame")


@dataclass(frozen=True)
class RenderedSheet:
    label: str
    count: int
    seed: tuple[int, ...]

    @property
    def name(self) -> str:
        return f"{self.label}/sheet-{self.seed[-1]:04d}"

    def render(self) -> tuple[Picture, list[Box]]:
        return render_sheet(self.label, self.count, np.random.default_rng(self.seed))

    def look(self, whole_frame: bool) -> Sight:
        """Only those that the finder got in one piece: half a shoot is not of the shoot's class."""
        picture, boxes = self.render()
        found = find_items(picture)
        items = []
        for box in boxes:
            pieces = [item for item in found if box.overlap_px(item.box)]
            if len(pieces) == 1 and box.agreement(pieces[0].box) > 0.6:
                items += pieces
        if not items:
            raise FindingError(f"{self.name}: no item found whole")
        return Sight(items, _corner_colours(picture))


def photo_files(folder: Path) -> list[PhotoFile]:
    return [PhotoFile(label, path) for label, paths in photos_by_class(folder).items() for path in paths]


def _corner_colours(picture: Picture) -> Array:
    side_px = max(1, min(picture.shape[:2]) // 12)
    ends = (slice(side_px), slice(-side_px, None))
    colours = np.array([cv2.mean(picture[rows, columns])[:3] for rows in ends for columns in ends])
    return np.concatenate([colours.ravel(), np.diff(np.median(colours, axis=0))])
