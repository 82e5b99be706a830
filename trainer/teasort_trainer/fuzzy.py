"""Locally linear embedding, and three ways to cluster in it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from sklearn.manifold import LocallyLinearEmbedding

from teasort.arrays import Array
from teasort.recognition.heads.gk import FUZZIFIER, REGULARISATION, memberships

NEIGHBOURS = 12

_TOLERANCE = 1e-5
_MOST_ROUNDS = 150
_WORST_CONDITION = 1e4


@dataclass(frozen=True)
class Partition:
    memberships: Array  # (points, clusters)
    centres: Array
    metrics: Array  # (clusters, d, d)

    @property
    def labels(self) -> Array:
        return self.memberships.argmax(axis=1)


def neighbours_for(points: int) -> int:
    return min(NEIGHBOURS, points - 1)


def embed(points: Array, dimensions: int) -> Array:
    """Columns are in order of merit, so the first d of them are the embedding in d dimensions."""
    dimensions = min(dimensions, points.shape[1], len(points) - 1)
    lle = LocallyLinearEmbedding(
        n_neighbors=neighbours_for(len(points)),
        n_components=dimensions,
        reg=REGULARISATION,
        eigen_solver="dense",
    )
    return lle.fit_transform(points.astype(np.float64)) * np.sqrt(len(points))


def k_means(points: Array, clusters: int, seed: int) -> Partition:
    fitted = KMeans(clusters, n_init=8, random_state=seed).fit(points)
    return Partition(
        np.eye(clusters)[fitted.labels_], fitted.cluster_centers_, _round_metrics(points, clusters)
    )


def fuzzy_c_means(points: Array, clusters: int, seed: int) -> Partition:
    return settle(points, k_means(points, clusters, seed).memberships, worst_condition=1)


def gustafson_kessel(points: Array, clusters: int, seed: int) -> Partition:
    """The best of several starts: k-means alone would hand it the very mistake that it is meant to mend."""
    rng = np.random.default_rng(seed)
    starts = [
        k_means(points, clusters, seed).memberships,
        *rng.dirichlet(np.ones(clusters), (3, len(points))),
    ]
    return min(
        (settle(points, start) for start in starts), key=lambda partition: _objective(points, partition)
    )


ALGORITHMS: dict[str, Callable[[Array, int, int], Partition]] = {
    "kmeans": k_means,
    "fcm": fuzzy_c_means,
    "gk": gustafson_kessel,
}


def settle(
    points: Array, start: Array, anchor: float = 0, worst_condition: float = _WORST_CONDITION
) -> Partition:
    """Renew centres, metrics and memberships in turn, from (points, clusters) memberships.

    `anchor` is the share of `start` that stays in the weights. A `worst_condition` of 1 keeps
    every cluster round, which is fuzzy c-means.
    """
    current, metrics = start, _round_metrics(points, start.shape[1])
    for _ in range(_MOST_ROUNDS):
        weights = (anchor * start + (1 - anchor) * current).T ** FUZZIFIER + 1e-300
        weights /= weights.sum(axis=1, keepdims=True)
        centres = weights @ points
        if worst_condition > 1:
            offsets = points - centres[:, None]
            metrics = _unit_volume_metrics(
                (offsets * weights[..., None]).swapaxes(1, 2) @ offsets, worst_condition
            )
        before, current = current, memberships(points, centres, metrics)
        if np.abs(current - before).max() < _TOLERANCE:
            break
    return Partition(current, centres, metrics)


def _round_metrics(points: Array, clusters: int) -> Array:
    return np.tile(np.eye(points.shape[1]), (clusters, 1, 1))


def _unit_volume_metrics(covariances: Array, worst_condition: float) -> Array:
    """det(F)^(1/d) F^-1 for each covariance F, with its condition number bounded so that it has an inverse."""
    spreads, axes = np.linalg.eigh(covariances)
    spreads = np.maximum(spreads, spreads[:, -1:] / worst_condition + 1e-30)
    volume = np.exp(np.log(spreads).mean(axis=1, keepdims=True))
    return (axes * (volume / spreads)[:, None]) @ axes.swapaxes(1, 2)


def _objective(points: Array, partition: Partition) -> float:
    offsets = points - partition.centres[:, None]
    return float(
        (((offsets @ partition.metrics) * offsets).sum(axis=2) * partition.memberships.T**FUZZIFIER).sum()
    )
