"""LLE and Gustafson-Kessel clustering as a head: one cluster for each class, held in place by the labels."""

import numpy as np

from teasort.arrays import Array
from teasort.recognition.heads.gk import FuzzyClusters
from teasort_trainer.fuzzy import embed, neighbours_for, settle
from teasort_trainer.heads.projections import balance, whitened_axes

_MOST_EXAMPLES = 1500  # the device keeps them all
_TRUST_IN_LABELS = 0.7  # left to themselves, the clusters drift away from the classes
_WORST_CONDITION = 10  # a new item lands less exactly than the examples that shaped a cluster


def fit(features: Array, targets: Array, seed: int) -> FuzzyClusters:
    classes = targets.max() + 1
    axes = whitened_axes(features, targets, classes + 15)
    weight = balance(targets).astype(np.float64)
    picks = np.random.default_rng(seed).choice(
        len(targets), min(_MOST_EXAMPLES, len(targets)), False, weight / weight.sum()
    )
    examples, labels = axes.project(features[picks]), np.eye(classes)[targets[picks]]
    embedded = embed(examples, classes + 3)
    partition = settle(embedded, labels, anchor=_TRUST_IN_LABELS, worst_condition=_WORST_CONDITION)
    make_up = partition.memberships.T**2 @ (labels / np.maximum(labels.sum(axis=0), 1)) + 1e-9
    return FuzzyClusters(
        axes.mean,
        axes.deviation,
        axes.basis,
        examples,
        embedded,
        np.array(neighbours_for(len(picks))),
        partition.centres,
        partition.metrics,
        make_up / make_up.sum(axis=1, keepdims=True),
    )
