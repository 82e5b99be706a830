"""Group rows of features without labels."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import kneighbors_graph

from teasort.arrays import Array
from teasort.recognition.numerics import squared_distances
from teasort_trainer.fuzzy import ALGORITHMS, embed, neighbours_for
from teasort_trainer.heads.projections import class_means, principal_axes

_PRINCIPAL_AXES = 30
_MOST_EMBEDDED = 1200
_SETTLING_ROUNDS = 20


@dataclass(frozen=True)
class Grouping:
    labels: Array
    remoteness: Array  # of each row from the centre of its cluster
    dimensions: int
    cut: float  # lower is better


def group_rows(features: Array, clusters: int, algorithm: str, seed: int) -> Grouping:
    """Cluster in LLE spaces of several dimensions, and keep the one that parts the fewest neighbours."""
    points = principal_axes(features, _PRINCIPAL_AXES).project(features)
    sample = np.random.default_rng(seed).permutation(len(points))[:_MOST_EMBEDDED]
    embedded = embed(points[sample], 2 * clusters + 8)
    graph = kneighbors_graph(points, neighbours_for(len(points) // clusters + 1)).tocoo()
    tried = {1, 2, 3, clusters - 1, clusters, clusters + 3, 2 * clusters + 2, 2 * clusters + 8}
    groupings = []
    for dimensions in sorted({min(count, embedded.shape[1]) for count in tried}):
        with warnings.catch_warnings(
            action="ignore", category=ConvergenceWarning
        ):  # too few dimensions: it loses
            start = ALGORITHMS[algorithm](embedded[:, :dimensions], clusters, seed).labels
        labels, remoteness = _settle_borders(points, class_means(points[sample], start), clusters)
        groupings.append(
            Grouping(labels, remoteness, dimensions, _normalised_cut(labels, graph.row, graph.col, clusters))
        )
    return min(groupings, key=lambda grouping: grouping.cut)


def _settle_borders(points: Array, centres: Array, clusters: int) -> tuple[Array, Array]:
    """LLE finds the groups but blurs their borders, so give each row to the nearest centre in feature space."""
    centres = np.pad(centres, ((0, clusters - len(centres)), (0, 0)))
    for _ in range(_SETTLING_ROUNDS):
        distances = squared_distances(points, centres)
        labels = distances.argmin(axis=1)
        for empty in np.setdiff1d(np.arange(clusters), labels):
            shared = np.bincount(labels)[labels] > 1
            labels[np.argmax(np.where(shared, distances[np.arange(len(labels)), labels], -1))] = empty
        centres = class_means(points, labels)
    return labels, distances[np.arange(len(labels)), labels]


def _normalised_cut(labels: Array, starts: Array, ends: Array, clusters: int) -> float:
    """The mean share of a cluster's links to neighbours that lead out of it."""
    leaving = np.bincount(labels[starts], labels[starts] != labels[ends], clusters)
    return float(np.mean(leaving / np.bincount(labels[starts], minlength=clusters)))
