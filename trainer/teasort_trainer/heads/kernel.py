"""Kernel ridge regression on a sample of the examples (Nystrom's method), to keep the head small."""

import numpy as np
from scipy import linalg

from teasort.arrays import Array
from teasort.recognition.heads.kernel import Kernel, likeness
from teasort_trainer.heads.projections import balance, calm, whitened_axes

_DIMENSIONS = 192
_LANDMARKS = 1200
_WIDTH = 0.4  # of the kernel, against the mean squared length of a point
_RIDGE = 0.03


def fit(features: Array, targets: Array, seed: int) -> Kernel:
    axes = whitened_axes(features, targets, _DIMENSIONS, shrinkage=0.85)
    points = axes.project(features)
    scale = np.float32(np.sqrt(_WIDTH / max(float((points**2).sum(axis=1).mean()), 1e-9)))
    points *= scale
    weight = balance(targets).astype(np.float64)
    picks = np.random.default_rng(seed).choice(
        len(points), min(_LANDMARKS, len(points)), False, weight / weight.sum()
    )
    design = likeness(points, points[picks]).astype(np.float64)
    wanted = np.eye(targets.max() + 1)[targets] - 1 / (targets.max() + 1)
    weighted = design * np.sqrt(weight)[:, None]
    normal = weighted.T @ weighted + _RIDGE * (design[picks] + 0.01 * np.eye(len(picks)))
    weights = linalg.cho_solve(linalg.cho_factor(normal), design.T @ (wanted * weight[:, None]))
    weights *= calm(design @ weights)
    return Kernel(
        axes.mean, axes.deviation, axes.basis * scale, points[picks], weights.astype(np.float32, order="C")
    )
