"""Fit scikit-learn's random forest, and flatten it for the device."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from teasort.arrays import Array
from teasort.recognition.heads.forest import Forest

TREES = 120

_MOST_ROWS_FOR_A_TREE = 3000  # bounds the time to fit and the size of the bundle


def fit(features: Array, targets: Array, seed: int) -> Forest:
    return export(grow(features, targets, seed))


def grow(features: Array, targets: Array, seed: int, trees: int = TREES) -> RandomForestClassifier:
    rows = min(len(targets), _MOST_ROWS_FOR_A_TREE)
    forest = RandomForestClassifier(
        trees, criterion="entropy", max_samples=rows, n_jobs=-1, random_state=seed
    )
    return forest.fit(features, targets)


def export(forest: RandomForestClassifier) -> Forest:
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
    left, feature, threshold, shares = [], [], [], []
    for root, tree in zip(roots, trees, strict=True):
        splits = np.flatnonzero(tree.children_left >= 0)
        order = np.append(0, np.column_stack([tree.children_left[splits], tree.children_right[splits]]))
        place = root + np.argsort(order)
        is_leaf = tree.children_left[order] < 0
        left.append(np.where(is_leaf, place[order], place[tree.children_left[order]]))
        feature.append(np.where(is_leaf, 0, tree.feature[order]))
        threshold.append(np.where(is_leaf, np.inf, tree.threshold[order]))
        shares.append(tree.value[order[is_leaf], 0].astype(np.float32))
    thresholds = _round_down_to_float32(np.concatenate(threshold))
    outcomes, leaf_outcome = np.unique(np.concatenate(shares), axis=0, return_inverse=True)
    outcome = np.zeros(len(thresholds), np.min_scalar_type(len(outcomes)))
    outcome[np.isinf(thresholds)] = leaf_outcome.ravel()
    return Forest(
        roots.astype(np.int32),
        np.concatenate(left).astype(np.int32),
        np.concatenate(feature).astype(np.uint16),
        thresholds,
        outcome,
        outcomes,
    )


def _round_down_to_float32(thresholds: Array) -> Array:
    """Features are float32, so rounding down sends every one the same way as the float64 threshold."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
