"""Grade every item in one photo."""

from dataclasses import dataclass
from pathlib import Path

from teasort.arrays import Picture
from teasort.errors import TeasortError
from teasort.photos.own_pictures import mark_for, save_jpeg
from teasort.photos.reading import read_photo
from teasort.reasons import Reason
from teasort.recognition.model import Model, Verdict
from teasort.vision.finder import FindingError, find_items
from teasort.vision.geometry import Box
from teasort.vision.item import Item, whole_frame_item
from teasort.vision.necks import cuts_at_necks

_SURE = 0.9


@dataclass(frozen=True)
class GradedItem:
    box: Box  # in the pixels of the upright photo at its full size
    area_px: float
    area_share: float  # of the photo, which compares photos of different resolutions
    verdict: Verdict


def grade_picture(picture: Picture, model: Model) -> tuple[list[Item], list[Verdict]]:
    found = [whole_frame_item(picture)] if model.whole_frame else find_items(picture)
    graded = []
    for item, verdict in zip(found, model.grade_items(found), strict=True):
        is_pair = verdict.reason is Reason.TOUCHING and verdict.confidence < 1 - _SURE
        graded += (is_pair and _separate(item, model)) or [(item, verdict)]
    return [item for item, _ in graded], [verdict for _, verdict in graded]


def _separate(item: Item, model: Model) -> list[tuple[Item, Verdict]] | None:
    """Part two touching items, if some cut leaves two sure grades and no other cut disagrees.

    Cutting any leaf off a shoot leaves a loose leaf and a finer shoot, so a cut that gives sure
    grades proves little: it must also be the only reading.
    """
    readings = []
    for parts in cuts_at_necks(item):
        verdicts = model.grade_items(parts)
        if all(verdict.grade and verdict.confidence > _SURE for verdict in verdicts):
            readings.append(list(zip(parts, verdicts, strict=True)))
    grades = {tuple(sorted(verdict.best_guess for _, verdict in reading)) for reading in readings}
    return readings[0] if len(grades) == 1 else None


def grade_photo(path: Path, model: Model, annotated: Path | None = None) -> list[GradedItem]:
    """Grade a photo, and write a picture of the result to `annotated` if it is given."""
    photo = read_photo(path)
    try:
        items, verdicts = grade_picture(photo.picture, model)
    except FindingError as error:
        raise TeasortError(f"{path}: {error}") from None
    if annotated:
        from teasort.photos.annotate import annotate

        save_jpeg(
            annotated, annotate(photo.picture, items, verdicts, model.classes, path.name), mark_for(path)
        )
    photo_px = photo.picture[..., 0].size
    return [
        GradedItem(
            photo.in_file_pixels(item.box),
            item.area_px * photo.reduction**2,
            item.area_px / photo_px,
            verdict,
        )
        for item, verdict in zip(items, verdicts, strict=True)
    ]
