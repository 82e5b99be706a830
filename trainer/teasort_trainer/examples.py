"""From labelled pictures to rows of features, through the device's own finder and descriptors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from teasort.arrays import Array
from teasort.errors import TeasortError
from teasort.parallel import map_in_parallel
from teasort.photos.classes import TOUCHING
from teasort.vision.cutout import Cutout
from teasort.vision.descriptors import describe
from teasort_trainer.augment import another_view, touching_pair
from teasort_trainer.sources import Source

_SOURCES_PER_JOB = 24
_PAIRS_PER_ITEM = 0.12


@dataclass(frozen=True)
class Recipe:
    descriptors: tuple[str, ...]
    views: int = 1  # of each item, counting the item itself
    whole_frame: bool = False
    seed: int = 0
    raggedness: float = 0.0
    makes_pairs: bool = True


@dataclass(frozen=True)
class Examples:
    """One row for each view of each item, and for each made-up touching pair."""

    features: Array
    labels: Array  # of str
    sources: Array  # the index of the picture that the row came from
    is_original: Array  # neither a further view nor a pair
    skipped: list[str]  # a message for each picture that gave no row


@dataclass
class _Rows:
    cutouts: list[Cutout] = field(default_factory=list)
    facts: list[tuple[str, int, bool]] = field(default_factory=list)

    def add(self, cutout: Cutout, label: str, source: int, is_original: bool) -> None:
        self.cutouts.append(cutout)
        self.facts.append((label, source, is_original))


def gather_examples(sources: Sequence[Source], recipe: Recipe) -> Examples:
    # Shuffled, so that each job has several classes to make pairs from.
    order = np.random.default_rng(recipe.seed).permutation(len(sources)).tolist()
    jobs = [
        [(index, sources[index]) for index in order[start : start + _SOURCES_PER_JOB]]
        for start in range(0, len(order), _SOURCES_PER_JOB)
    ]
    parts = list(map_in_parallel(partial(_gather, recipe), jobs, "Reading photos"))
    skipped = sorted(message for _, _, messages in parts for message in messages)
    facts = [fact for _, part_facts, _ in parts for fact in part_facts]
    if not facts:
        raise TeasortError(f"none of the {len(sources)} photos can be used. The first: {skipped[0]}")
    labels, indices, is_original = map(np.array, zip(*facts, strict=True))
    return Examples(np.vstack([part[0] for part in parts if part[1]]), labels, indices, is_original, skipped)


def _gather(
    recipe: Recipe, job: list[tuple[int, Source]]
) -> tuple[Array, list[tuple[str, int, bool]], list[str]]:
    rng = np.random.default_rng((recipe.seed, job[0][0]))
    rows, originals, skipped = _Rows(), [], []
    for index, source in job:
        try:
            items = source.items(recipe.whole_frame)
        except TeasortError as error:
            skipped.append(str(error))
            continue
        for item in items:
            originals.append((item, index))
            rows.add(item.cut_out(), source.label, index, is_original=True)
            for _ in range(recipe.views - 1):
                rows.add(another_view(item, rng, recipe.raggedness), source.label, index, is_original=False)
    for _ in range(
        0 if recipe.whole_frame or not recipe.makes_pairs else int(_PAIRS_PER_ITEM * len(rows.cutouts))
    ):
        (first, index), (second, _) = (originals[pick] for pick in rng.integers(len(originals), size=2))
        rows.add(touching_pair(first, second, rng), TOUCHING, index, is_original=False)
    return describe(rows.cutouts, recipe.descriptors), rows.facts, skipped
