"""Where labelled pictures come from: files, or the renderer."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from teasort.arrays import Picture
from teasort.photos.classes import photos_by_class
from teasort.photos.reading import read_photo
from teasort.simulation.sheets import render_sheet


class Source(Protocol):
    @property
    def label(self) -> str: ...

    @property
    def name(self) -> str: ...

    def picture(self) -> Picture: ...


@dataclass(frozen=True)
class PhotoFile:
    label: str
    path: Path

    @property
    def name(self) -> str:
        return str(self.path)

    def picture(self) -> Picture:
        return read_photo(self.path).picture


@dataclass(frozen=True)
class RenderedSheet:
    label: str
    items: int
    seed: tuple[int, ...]

    @property
    def name(self) -> str:
        return f"{self.label}/sheet-{self.seed[-1]:04d}"

    def picture(self) -> Picture:
        return render_sheet(self.label, self.items, np.random.default_rng(self.seed))


def photo_files(folder: Path) -> list[PhotoFile]:
    return [PhotoFile(label, path) for label, paths in photos_by_class(folder).items() for path in paths]
