"""K-SVD for each class alone, so that classes train side by side and one can be added later."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from teasort.arrays import Array
from teasort.parallel import usable_cores
from teasort.recognition.heads.dictionary import Dictionaries
from teasort.recognition.numerics import unit_rows
from teasort_trainer.heads.projections import whitened_axes
from teasort_trainer.ksvd import learn_dictionary

ATOMS = 20
SPARSITY_FACTOR = 0.1  # of a dictionary's atoms

_DIMENSIONS = 192


def sparsity_for(atoms: int) -> int:
    return max(1, round(SPARSITY_FACTOR * atoms))


def fit(features: Array, targets: Array, seed: int) -> Dictionaries:
    axes = whitened_axes(features, targets, _DIMENSIONS)
    atoms = learn_each_class(unit_rows(axes.project(features)), targets, ATOMS, seed)
    return Dictionaries(axes.mean, axes.deviation, axes.basis, atoms, np.array(sparsity_for(ATOMS)))


def learn_each_class(signals: Array, targets: Array, size: int, seed: int) -> Array:
    def learn(target: int) -> Array:
        return learn_dictionary(signals[targets == target], size, sparsity_for(size), seed)

    with ThreadPoolExecutor(usable_cores()) as pool:
        return np.array(list(pool.map(learn, np.unique(targets))))


def with_classes(head: Dictionaries, place: int, features: Array, targets: Array, seed: int) -> Dictionaries:
    """The head with a dictionary for each new target, inserted before output `place`."""
    atoms = learn_each_class(unit_rows(head.project(features)), targets, head.atoms.shape[1], seed)
    return replace(head, atoms=np.concatenate([head.atoms[:place], atoms, head.atoms[place:]]))
