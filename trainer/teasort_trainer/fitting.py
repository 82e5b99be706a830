"""Fit a model: gather examples, validate, calibrate, and fit on everything."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from teasort.arrays import Array
from teasort.errors import TeasortError
from teasort.photos.classes import FOREIGN, TOUCHING
from teasort.reasons import Reason
from teasort.recognition.model import Model
from teasort.terminal import progress
from teasort.vision.cutout import Cutout
from teasort_trainer.examples import Examples, Recipe, gather_examples
from teasort_trainer.heads import FITTERS
from teasort_trainer.refusal import fit_novelty, fit_temperature, with_limits
from teasort_trainer.sources import Source

MIN_CONFIDENCE = 0.6

_FOLDS = 4
_TEST_PICTURES = 4
_REFUSALS = {FOREIGN: Reason.UNKNOWN, TOUCHING: Reason.TOUCHING}


@dataclass(frozen=True)
class Fitted:
    model: Model
    scores: dict[str, Any]
    test_cutouts: list[Cutout]
    skipped: list[str]


def fit_model(sources: Sequence[Source], recipe: Recipe, method: str, novelty_margin: float = 1.0) -> Fitted:
    classes = sorted({source.label for source in sources} - {*_REFUSALS})
    if len(classes) < 2:
        raise TeasortError("a model needs at least two classes: one subfolder of photos for each")
    examples = gather_examples(sources, recipe)
    outputs = [*classes, *(name for name in _REFUSALS if name in examples.labels)]
    targets = np.array([outputs.index(label) for label in examples.labels])
    folds = _assign_folds(examples, targets)
    features = examples.features
    probabilities, distances = np.zeros((len(targets), len(outputs))), np.zeros(len(targets))
    for fold in progress(range(_FOLDS if len(targets) < 30000 else 1), "Validating"):
        held = folds == fold
        present, local = np.unique(targets[~held], return_inverse=True)
        head = FITTERS[method](features[~held], local, recipe.seed)
        probabilities[np.ix_(held, present)] = head.probabilities(features[held])
        novelty = fit_novelty(features[~held], targets[~held], len(classes))
        distances[held] = novelty.distances(features[held], np.minimum(targets[held], len(classes) - 1))
    done = probabilities.sum(axis=1) > 0
    known = done & (targets < len(classes))
    real = examples.is_original & known
    model = Model(
        tuple(classes),
        tuple(_REFUSALS[name] for name in outputs[len(classes) :]),
        recipe.descriptors,
        FITTERS[method](features, targets, recipe.seed),
        with_limits(
            fit_novelty(features, targets, len(classes)), distances[known], targets[known], novelty_margin
        ),
        fit_temperature(probabilities[done], targets[done]),
        MIN_CONFIDENCE,
        recipe.whole_frame,
        0.93,
    )
    accuracy = (probabilities[real, : len(classes)].argmax(axis=1) == targets[real]).mean()
    surest = np.argsort(-probabilities[np.arange(len(targets)), targets] * real)[:_TEST_PICTURES]
    test_cutouts = [
        sources[index].items(recipe.whole_frame)[0].cut_out() for index in examples.sources[surest]
    ]
    return Fitted(
        model, {"items": int(real.sum()), "accuracy": float(accuracy)}, test_cutouts, examples.skipped
    )


def _assign_folds(examples: Examples, targets: Array) -> Array:
    """Deal each class's photos round the folds. All rows from one photo share a fold."""
    originals = np.flatnonzero(examples.is_original)
    photos = dict.fromkeys(examples.sources[originals[np.argsort(targets[originals], kind="stable")]])
    fold_of = {photo: place % _FOLDS for place, photo in enumerate(photos)}
    return np.array([fold_of[photo] for photo in examples.sources])
