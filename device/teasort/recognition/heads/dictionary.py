"""A learned dictionary for each class; the one that rebuilds the item best wins."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from teasort.arrays import Array
from teasort.recognition.numerics import Projection, softmax, unit_rows
from teasort.recognition.sparse import pursue

_SHARPNESS = 12


@dataclass(frozen=True)
class Dictionaries(Projection):
    atoms: Array  # (classes, atoms, dimensions): of unit length, or zero where a class has too few
    sparsity: Array  # () the most atoms in one code

    def probabilities(self, features: Array) -> Array:
        return softmax(-_SHARPNESS * self.residuals(unit_rows(self.project(features))))

    def residuals(self, signals: Array) -> Array:
        """(signals, classes): the squared error that each class's dictionary leaves."""
        classes, atoms, dimensions = self.atoms.shape
        correlations = (signals @ self.atoms.reshape(-1, dimensions).T).reshape(-1, classes, atoms)
        return pursue(correlations, self._grams, int(self.sparsity))[1]

    @cached_property
    def _grams(self) -> Array:
        return self.atoms @ np.swapaxes(self.atoms, 1, 2)
