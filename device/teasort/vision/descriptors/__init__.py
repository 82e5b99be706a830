"""Descriptors turn a cut-out into a vector of fixed length. A new one is a file and a line here."""

from collections.abc import Callable, Sequence

import numpy as np

from teasort.arrays import Array
from teasort.vision.cutout import Cutout
from teasort.vision.descriptors import colour_edge, shape, texture

Descriptor = Callable[[Sequence[Cutout]], Array]  # gives (cut-outs, features)

_BATCH = 24  # larger batches fall out of the processor's cache


def _one_by_one(describe_one: Callable[[Cutout], Array]) -> Descriptor:
    return lambda cutouts: np.array([describe_one(cutout) for cutout in cutouts])


DESCRIPTORS: dict[str, Descriptor] = {
    "colour-edge": _one_by_one(colour_edge.describe),
    "shape": shape.describe,
    "silhouette": shape.describe_silhouette,
    "texture": _one_by_one(texture.describe),
}


def describe(cutouts: Sequence[Cutout], names: Sequence[str]) -> Array:
    """The named descriptors of each cut-out, joined: (cut-outs, features) float32."""
    batches = [cutouts[start : start + _BATCH] for start in range(0, len(cutouts), _BATCH)]
    rows = [
        np.concatenate([DESCRIPTORS[name](batch) for name in names], 1, dtype=np.float32) for batch in batches
    ]
    return np.concatenate(rows) if rows else np.empty((0, 0), np.float32)
