"""Fit what a model refuses by: calibrated confidence, and distance from every class."""

from dataclasses import replace

import numpy as np

from teasort.arrays import Array
from teasort.recognition.model import calibrate
from teasort.recognition.novelty import Novelty
from teasort.recognition.numerics import unit_rows
from teasort_trainer.heads.projections import balance, class_means, whitened_axes

MIN_CONFIDENCE = 0.6

_DIMENSIONS = 96
_KEPT_ITEMS, _KEPT_VIEWS = 0.955, 0.9  # of held-out items and their degraded views, by angle
_WIDEST_GAP = 1.1  # times the gap that 99% of them stay within
_TEMPERATURES = np.geomspace(0.1, 10, 41)


def surprise(probabilities: Array, targets: Array, temperature: float) -> Array:
    """Each row's log loss.

    One item's worth of doubt is spread over the other classes, so that a small set without a
    single mistake does not teach the model that it is never wrong.
    """
    doubt = 1 / (len(targets) + 2)
    losses = -np.log(calibrate(probabilities.astype(float), temperature) + 1e-300)
    return (1 - doubt) * losses[np.arange(len(targets)), targets] + doubt * losses.mean(axis=1)


def fit_temperature(probabilities: Array, targets: Array) -> float:
    """The temperature that best explains held-out answers."""
    weight = balance(targets)
    return float(
        min(_TEMPERATURES, key=lambda temperature: surprise(probabilities, targets, temperature) @ weight)
    )


def fit_novelty(features: Array, targets: Array, classes: int) -> Novelty:
    """Axes and class centres. The limits are left open: see `with_limits`."""
    axes = whitened_axes(features, targets, _DIMENSIONS, shrinkage=0.05)
    offsets = features - class_means(features, targets)[targets]
    unset = np.empty(0)
    spread = offsets.std(axis=0) + 0.05 * axes.deviation
    return with_centres(
        Novelty(axes.mean, axes.deviation, axes.basis, unset, unset, spread, unset),
        features,
        targets,
        classes,
    )


def with_centres(novelty: Novelty, features: Array, targets: Array, classes: int) -> Novelty:
    """The same axes, around other classes."""
    directions, centres = (
        np.pad(class_means(rows, targets), ((0, classes - 1 - targets.max()), (0, 0)))
        for rows in (novelty.project(features), features)
    )
    open_limits = np.full((classes, 2), np.inf, np.float32)
    return replace(novelty, directions=unit_rows(directions), centres=centres, limits=open_limits)


def with_limits(
    novelty: Novelty, distances: Array, targets: Array, is_original: Array, margin: float
) -> Novelty:
    """Set each class's limits from the distances of held-out items."""
    logs = np.log(np.maximum(distances, 1e-6))
    overall = np.median(logs, axis=0)
    # Each class's own typical distance is trusted half way, since few items stand behind it.
    own = [
        np.median(logs[targets == c], axis=0) if c in targets else overall for c in range(len(novelty.limits))
    ]
    typical = (np.array(own) + overall) / 2
    angle, gap = (logs - typical[targets]).T
    widest_angle = max(np.quantile(angle[is_original], _KEPT_ITEMS), np.quantile(angle, _KEPT_VIEWS))
    reach = np.maximum([widest_angle, np.quantile(gap, 0.99) + np.log(_WIDEST_GAP)], 0.3)
    return replace(novelty, limits=(margin * np.exp(typical + reach)).astype(np.float32))
