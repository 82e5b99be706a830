"""`teasort-train cluster`: copy unlabelled photos into one folder for each group, with a contact sheet."""

import shutil
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from teasort.arrays import Array
from teasort.errors import TeasortError
from teasort.files import filling
from teasort.photos.lettering import draw_text, shortened
from teasort.photos.own_pictures import save_jpeg
from teasort.photos.reading import CONTACT_SHEET, require_photos
from teasort.terminal import complain
from teasort.vision.descriptors import EMBEDDING
from teasort.vision.descriptors.embedding import Network
from teasort_trainer.clustering import group_rows
from teasort_trainer.examples import Recipe, gather_examples
from teasort_trainer.sources import PhotoFile

_TILE_PX, _CAPTION_PX = 128, 22
_TILES_ACROSS, _MOST_TILES = 12, 360


def cluster_folder(
    folder: Path, output: Path, clusters: int, recipe: Recipe, choices: list[tuple[str, ...]], algorithm: str
) -> tuple[dict[str, int], str]:
    """Returns each new folder's number of photos, and a line on how they were grouped."""
    photos = require_photos(folder)
    with filling(output) as scratch:  # first, so that an occupied folder is refused before the work
        members, method = _group_photos(folder, photos, clusters, recipe, choices, algorithm)
        _copy_photos(scratch, members, folder)
    return {name: len(entries) for name, entries in members.items()}, method


def _group_photos(
    folder: Path,
    photos: list[Path],
    clusters: int,
    recipe: Recipe,
    choices: list[tuple[str, ...]],
    algorithm: str,
) -> tuple[dict[str, list[tuple[Path, bytes]]], str]:
    examples = gather_examples([PhotoFile("", path) for path in photos], recipe)
    for message in examples.skipped:
        complain(f"Skipped {message}")
    usable, first_row, photo_of = np.unique(
        [row.source for row in examples.rows], return_index=True, return_inverse=True
    )
    if len(usable) < max(4, 2 * clusters):
        raise TeasortError(f"{folder}: {len(usable)} usable photos are too few for {clusters} clusters")

    def by_photo(names: tuple[str, ...]) -> Array:
        features = examples.joined(names)
        sums = np.zeros((len(usable), features.shape[1]), np.float32)
        np.add.at(sums, photo_of, features)
        return sums / np.bincount(photo_of)[:, None].astype(np.float32)

    groupings = {names: group_rows(by_photo(names), clusters, algorithm, recipe.seed) for names in choices}
    names, grouping = min(groupings.items(), key=lambda entry: entry[1].cut)
    members = {}
    for rank, (label, _) in enumerate(Counter(grouping.labels.tolist()).most_common(), 1):
        own = sorted(np.flatnonzero(grouping.labels == label), key=lambda index: grouping.remoteness[index])
        members[f"cluster_{rank}"] = [(photos[usable[i]], examples.rows[first_row[i]].thumbnail) for i in own]
    return members, f"{algorithm} on {' + '.join(names)}, in {grouping.dimensions} LLE dimensions"


def descriptor_choices(network: Network | None, whole_frame: bool) -> list[tuple[str, ...]]:
    surface = (EMBEDDING,) if network else ("colour-edge", "texture") if whole_frame else ("shape", "texture")
    return [surface] if whole_frame else [surface, ("silhouette",)]


def _copy_photos(output: Path, members: dict[str, list[tuple[Path, bytes]]], origin: Path) -> None:
    for name, entries in members.items():
        uses = Counter(path.name.casefold() for path, _ in entries)
        for path, _ in entries:
            # Photos that share a name keep the subfolders that told them apart.
            copy = (
                output / name / (path.name if uses[path.name.casefold()] == 1 else path.relative_to(origin))
            )
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
        save_jpeg(output / name / CONTACT_SHEET, _contact_sheet(entries))


def _contact_sheet(entries: list[tuple[Path, bytes]]) -> Array:
    """The most typical come first. Of a large cluster it shows a few of those, then the least typical."""
    if len(entries) > _MOST_TILES:
        entries = entries[: 2 * _TILES_ACROSS] + entries[2 * _TILES_ACROSS - _MOST_TILES :]
    across, pitch_px = min(len(entries), _TILES_ACROSS), _TILE_PX + 8
    sheet = np.full(
        (-(-len(entries) // across) * (pitch_px + _CAPTION_PX), across * pitch_px, 3), 255, np.uint8
    )
    for index, (path, thumbnail) in enumerate(entries):
        x, y = index % across * pitch_px + 4, index // across * (pitch_px + _CAPTION_PX) + 4
        picture = cv2.imdecode(np.frombuffer(thumbnail, np.uint8), cv2.IMREAD_COLOR)
        sheet[y : y + _TILE_PX, x : x + _TILE_PX] = cv2.resize(np.asarray(picture), (_TILE_PX, _TILE_PX))
        draw_text(sheet, shortened(path.name, 12, _TILE_PX), x, y + _TILE_PX + 2, 12, (40, 40, 40))
    return sheet
