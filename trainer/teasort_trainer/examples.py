"""From labelled pictures to rows of features, through the device's own finder and descriptors."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from teasort.arrays import Array
from teasort.errors import TeasortError
from teasort.parallel import map_in_parallel
from teasort.photos.classes import TOUCHING
from teasort.vision.cutout import Cutout
from teasort.vision.descriptors import EMBEDDING, describe
from teasort.vision.descriptors.embedding import Network
from teasort.vision.item import Item
from teasort_trainer.augment import another_view, spun, touching_pair
from teasort_trainer.likeness import signature
from teasort_trainer.sources import Source

_SOURCES_PER_JOB = 16
_PAIRS_PER_ROW = 0.08
_THUMBNAIL_PX = 96


@dataclass(frozen=True)
class Recipe:
    descriptors: tuple[str, ...]
    network: Network | None = None
    whole_frame: bool = False
    seed: int = 0
    most_views: int = 8  # of an item, counting the item itself
    wanted_rows: int = 6000  # further views are added up to about this many, shared evenly by the classes
    raggedness: float = 0.0  # see `another_view`
    makes_pairs: bool = True
    keeps_thumbnails: bool = True


class Row(NamedTuple):
    label: str
    source: int
    item: int  # within its source
    is_original: bool  # neither a further view nor a made-up pair
    thumbnail: bytes = b""


class SourceFacts(NamedTuple):
    digest: str  # of the pixels of its largest item
    signature: Array
    backdrop: Array  # the colours of its corners


@dataclass
class Examples:
    """One row for each view of each item, and for each made-up touching pair."""

    features: dict[str, Array]  # by descriptor
    rows: list[Row] = field(default_factory=list)
    facts: dict[int, SourceFacts] = field(default_factory=dict)  # by source
    skipped: list[str] = field(default_factory=list)  # a message for each source that gave no row

    def photo_digests(self) -> set[str]:
        """By which `evaluate` knows a training photo."""
        return {facts.digest for facts in self.facts.values()}

    def joined(self, descriptors: Sequence[str], rows: Array | slice = slice(None)) -> Array:
        return np.concatenate([self.features[name][rows] for name in descriptors], axis=1)


def gather_examples(sources: Sequence[Source], recipe: Recipe) -> Examples:
    per_class = Counter(source.label for source in sources)
    quotas = {label: recipe.wanted_rows / len(per_class) / count for label, count in per_class.items()}
    # Shuffled, so that each job has several classes to make pairs from.
    order = np.random.default_rng(recipe.seed).permutation(len(sources)).tolist()
    jobs = [
        [(index, sources[index]) for index in order[start : start + _SOURCES_PER_JOB]]
        for start in range(0, len(order), _SOURCES_PER_JOB)
    ]
    parts = list(map_in_parallel(partial(_gather, recipe, quotas), jobs, "Reading photos"))
    skipped = sorted(message for part in parts for message in part.skipped)
    if not (parts := [part for part in parts if part.rows]):
        raise TeasortError(f"none of the {len(sources)} photos can be used. The first is {skipped[0]}")
    return Examples(
        {name: np.concatenate([part.features.pop(name) for part in parts]) for name in recipe.descriptors},
        [row for part in parts for row in part.rows],
        dict(sorted(fact for part in parts for fact in part.facts.items())),
        skipped,
    )


def _gather(recipe: Recipe, quotas: dict[str, float], job: list[tuple[int, Source]]) -> Examples:
    rng = np.random.default_rng((recipe.seed, job[0][0]))
    examples, cutouts, seen = Examples({}), list[Cutout](), list[tuple[Item, int, int]]()
    for index, source in job:
        try:
            sight = source.look(recipe.whole_frame)
        except TeasortError as error:
            examples.skipped.append(str(error))
            continue
        views = min(recipe.most_views, max(1, round(quotas[source.label] / len(sight.items))))
        largest = sight.largest
        for number, item in enumerate(sight.items):
            original = item.cut_out()
            if item is largest:
                examples.facts[index] = SourceFacts(sight.digest, signature(original), sight.corners)
            if not item.is_whole_frame and source.label != TOUCHING:
                seen.append((item, index, number))
            cutouts += [
                another_view(item, rng, recipe.raggedness) if view % 2 else original for view in range(views)
            ]
            examples.rows.append(
                Row(
                    source.label,
                    index,
                    number,
                    True,
                    _thumbnail(original) if recipe.keeps_thumbnails else b"",
                )
            )
            examples.rows += [Row(source.label, index, number, False)] * (views - 1)
    for _ in range(int(_PAIRS_PER_ROW * len(cutouts)) if recipe.makes_pairs and seen else 0):
        (first, index, number), (second, _, _) = (seen[pick] for pick in rng.integers(len(seen), size=2))
        cutouts.append(touching_pair(first, second, rng))
        examples.rows.append(Row(TOUCHING, index, number, False))
    examples.features = {
        name: _describe(name, cutouts, examples.rows, recipe, rng) for name in recipe.descriptors
    }
    return examples


def _describe(
    name: str, cutouts: list[Cutout], rows: list[Row], recipe: Recipe, rng: np.random.Generator
) -> Array:
    if name == EMBEDDING:
        turned = [
            cutout if row.is_original else spun(cutout, rng)
            for cutout, row in zip(cutouts, rows, strict=True)
        ]
        return describe(turned, [name], recipe.network)
    # The other descriptors rely on the standard pose, so views that differ only in their spin are alike.
    distinct = {id(cutout): cutout for cutout in cutouts}
    place = {key: index for index, key in enumerate(distinct)}
    return describe(list(distinct.values()), [name])[[place[id(cutout)] for cutout in cutouts]]


def _thumbnail(cutout: Cutout) -> bytes:
    small = cv2.resize(cutout.picture, (_THUMBNAIL_PX,) * 2)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 82])[1].tobytes()
