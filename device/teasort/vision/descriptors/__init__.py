"""Descriptors turn a cut-out into a vector of fixed length. A new one is a file and a line here."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from teasort.arrays import Array
from teasort.vision.cutout import Cutout
from teasort.vision.descriptors import colour_edge, pixels, shape, texture
from teasort.vision.descriptors.embedding import Network

EMBEDDING = "embedding"

_BATCH = 24  # larger batches fall out of the processor's cache


class Descriptor(NamedTuple):
    describe: Callable[[Sequence[Cutout], Network | None], Array]  # gives (cut-outs, features)
    cost_us: int  # for one item on a fast x86 core. Fixed, so that the trainer's choice repeats


def _one_by_one(describe_one: Callable[[Cutout], Array], cost_us: int) -> Descriptor:
    return Descriptor(lambda cutouts, _: np.array([describe_one(cutout) for cutout in cutouts]), cost_us)


def _embed(cutouts: Sequence[Cutout], network: Network | None) -> Array:
    if network is None:
        raise ValueError("the embedding descriptor needs a network")
    return network.describe(cutouts)


DESCRIPTORS = {
    "colour-edge": _one_by_one(colour_edge.describe, 250),
    "pixels": _one_by_one(pixels.describe, 200),
    "shape": Descriptor(lambda cutouts, _: shape.describe(cutouts), 600),
    "silhouette": Descriptor(lambda cutouts, _: shape.describe_silhouette(cutouts), 400),
    "texture": _one_by_one(texture.describe, 130),
    EMBEDDING: Descriptor(_embed, 250),
}


def describe(cutouts: Sequence[Cutout], names: Sequence[str], network: Network | None = None) -> Array:
    """The named descriptors of each cut-out, joined: (cut-outs, features) float32."""
    rows = [
        np.concatenate([DESCRIPTORS[name].describe(batch, network) for name in names], 1, dtype=np.float32)
        for batch in (cutouts[start : start + _BATCH] for start in range(0, len(cutouts), _BATCH))
    ]
    return np.concatenate(rows) if rows else np.empty((0, 0), np.float32)
