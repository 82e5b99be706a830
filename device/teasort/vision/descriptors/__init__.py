"""Descriptors turn a cut-out into a vector of fixed length. A new one is a file and a line here."""

from collections.abc import Callable, Sequence

import numpy as np

from teasort.arrays import Array
from teasort.vision.cutout import Cutout
from teasort.vision.descriptors import colour_edge, shape, texture

DESCRIPTORS: dict[str, Callable[[Cutout], Array]] = {
    "colour-edge": colour_edge.describe,
    "shape": shape.describe,
    "silhouette": shape.describe_silhouette,
    "texture": texture.describe,
}


def describe(cutouts: Sequence[Cutout], names: Sequence[str]) -> Array:
    """The named descriptors of each cut-out, joined: (cut-outs, features) float32."""
    rows = [np.concatenate([DESCRIPTORS[name](cutout) for name in names]) for cutout in cutouts]
    return np.array(rows, np.float32)
