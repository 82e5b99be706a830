"""A random forest as flat arrays, walked through all its trees at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from teasort.arrays import Array

_LEVELS_BETWEEN_CHECKS = 4


@dataclass(frozen=True)
class Forest:
    """Siblings are neighbours, so a step down is `left + (value > threshold)`.

    A leaf is its own left child and has an infinite threshold: a walk that reaches it stays there.
    """

    roots: Array  # (trees,)
    left: Array  # (nodes,)
    feature: Array  # (nodes,)
    threshold: Array  # (nodes,) float32
    outcome: Array  # (nodes,) for a leaf, its row of `outcomes`
    outcomes: Array  # (distinct leaves, classes) class shares

    def probabilities(self, features: Array) -> Array:
        left, feature = self._indices
        items, width = features.shape
        values = features.ravel()
        nodes = np.tile(self.roots.astype(np.intp), items)
        row_start = np.repeat(np.arange(items) * width, len(self.roots)) if items > 1 else None
        while True:
            for _ in range(_LEVELS_BETWEEN_CHECKS):
                columns = feature[nodes] if row_start is None else feature[nodes] + row_start
                before, nodes = nodes, left[nodes] + (values[columns] > self.threshold[nodes])
            if before.tobytes() == nodes.tobytes():
                break
        leaves = self.outcome[nodes].reshape(items, len(self.roots))
        return self.outcomes.take(leaves, axis=0).sum(axis=1) / len(self.roots)

    @cached_property
    def _indices(self) -> tuple[Array, Array]:
        """Stored narrow, but numpy would widen them again at every step."""
        return self.left.astype(np.intp), self.feature.astype(np.intp)
