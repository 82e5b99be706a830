"""Fit what a model refuses by: calibrated confidence, and distance from every class."""

from dataclasses import replace

import numpy as np
from sklearn.utils.extmath import randomized_svd

from teasort.arrays import Array
from teasort.recognition.model import calibrate
from teasort.recognition.novelty import Novelty

_RANK = 48
_TEMPERATURES = np.geomspace(0.1, 10, 81)


def fit_temperature(probabilities: Array, targets: Array) -> float:
    """The temperature that best explains held-out answers.

    One item's worth of doubt is spread over the other classes, so that a small set without a
    single mistake does not teach the model that it is never wrong.
    """
    doubt = 1 / (len(targets) + 2)

    def loss(temperature: float) -> float:
        surprise = -np.log(calibrate(probabilities.astype(float), temperature) + 1e-300)
        return float(
            (1 - doubt) * surprise[np.arange(len(targets)), targets].mean() + doubt * surprise.mean()
        )

    return float(min(_TEMPERATURES, key=loss))


def fit_novelty(features: Array, targets: Array, classes: int) -> Novelty:
    """Class centres and their shared covariance. The limits are left open: see `with_limits`."""
    features, targets = features[targets < classes], targets[targets < classes]
    overall = features.mean(axis=0)
    centres = np.array(
        [features[targets == c].mean(axis=0) if c in targets else overall for c in range(classes)]
    )
    offsets = features - centres[targets]
    deviation = offsets.std(axis=0) + 0.2 * features.std(axis=0) + 1e-3
    offsets = (offsets / deviation)[:: 1 + len(offsets) // 10_000]
    _, strengths, directions = randomized_svd(offsets, min(_RANK, *offsets.shape), random_state=0)
    variances = np.maximum(strengths**2 / len(offsets), 1)
    common = directions.T * np.sqrt(1 - 1 / variances)
    return Novelty(
        *(part.astype(np.float32) for part in (centres, deviation, common, np.full(classes, np.inf)))
    )


def with_limits(novelty: Novelty, distances: Array, targets: Array, margin: float) -> Novelty:
    """Set each class's limit from the distances of held-out items, so that about 1% lie past it."""
    logs = np.log(distances + 1)
    overall = np.median(logs)
    # A class with few items leans on the others for its typical distance.
    typical = np.array(
        [np.median(np.append(logs[targets == c], [overall] * 3)) for c in range(len(novelty.limits))]
    )
    reach = max(np.quantile(logs - typical[targets], 0.99), 0.5)
    return replace(novelty, limits=(margin * np.exp(typical + reach)).astype(np.float32))
