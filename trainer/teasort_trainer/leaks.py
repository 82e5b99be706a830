"""Check whether the background alone gives the class away."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from teasort_trainer.dataset import Dataset
from teasort_trainer.scores import interval

_TELLING = 0.2  # of the way from chance to certainty


def background_warning(dataset: Dataset, whole_frame: bool = False) -> str | None:
    rows = np.flatnonzero(dataset.is_original & dataset.is_known)
    photos, first = np.unique([dataset.examples.rows[row].source for row in rows], return_index=True)
    targets, folds, groups = (
        column[rows[first]] for column in (dataset.targets, dataset.folds, dataset.groups)
    )
    if len(np.unique(folds)) < 2:
        return None
    colours = np.array([dataset.examples.facts[photo].backdrop for photo in photos])
    is_right = np.zeros(len(photos), bool)
    for fold in np.unique(folds):
        held = folds == fold
        trees = ExtraTreesClassifier(30, min_samples_leaf=2, random_state=0).fit(
            colours[~held], targets[~held]
        )
        is_right[held] = trees.predict(colours[held]) == targets[held]
    chance = np.bincount(targets).max() / len(targets)
    if interval(is_right, groups)[0] < chance + _TELLING * (1 - chance):
        return None
    if whole_frame:
        witness, risk = "the colour of the corners", "If that is background or light, the model will learn it"
    else:
        witness, risk = (
            "the background",
            "The model does not see it, but light and camera probably differ too",
        )
    return (
        f"{witness} alone predicts the class of {is_right.mean():.0%} of the photos, where chance is "
        f"{chance:.0%}. {risk}, so the score may not hold on new photos. "
        "Photograph every class in the same conditions"
    )
