"""Fit a model: try the candidates, keep the best, and teach it when to refuse."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from teasort.arrays import Array
from teasort.parallel import call_in_parallel
from teasort.recognition.heads import Head
from teasort.recognition.model import Model, calibrate
from teasort.recognition.novelty import Novelty
from teasort.vision.cutout import OTHER_VIEWS, Cutout
from teasort.vision.descriptors import EMBEDDING
from teasort_trainer.candidates import Candidate
from teasort_trainer.dataset import Dataset
from teasort_trainer.examples import Recipe
from teasort_trainer.refusal import MIN_CONFIDENCE, fit_novelty, with_limits
from teasort_trainer.scores import interval
from teasort_trainer.validation import Trial, best_trial, fit_head, run_trials, unbiased_trials

_TEST_PICTURES = 4
_SURE_ENOUGH = 0.93


@dataclass(frozen=True)
class Fitted:
    model: Model
    dataset: Dataset
    trials: list[Trial]
    winner: Candidate
    test_cutouts: list[Cutout]
    scored_rows: Array  # the validated items of real classes
    confidences: Array  # for those rows, each from the candidate that the other folds picked

    @property
    def truth(self) -> Array:
        return self.dataset.targets[self.scored_rows]

    @property
    def guesses(self) -> Array:
        return self.confidences[:, : len(self.model.classes)].argmax(axis=1)

    def scores(self) -> dict[str, Any]:
        is_right = self.guesses == self.truth
        return {
            "method": str(self.winner),
            "trained_items": int((self.dataset.is_original & self.dataset.is_known).sum()),
            "validated_items": len(is_right),
            "accuracy": round(float(is_right.mean()), 4),
            "accuracy_interval": [
                round(end, 4) for end in interval(is_right, self.dataset.groups[self.scored_rows])
            ],
            "balanced_accuracy": round(
                float(np.mean([is_right[self.truth == c].mean() for c in np.unique(self.truth)])), 4
            ),
        }


def fit_model(
    dataset: Dataset,
    recipe: Recipe,
    candidates: list[Candidate],
    budget_us: float,
    novelty_margin: float = 1.0,
) -> Fitted:
    trials = run_trials(dataset, candidates, recipe.seed)
    best = best_trial(trials, dataset.is_validated)
    head, novelty = _fit_in_full(dataset, best.candidate, recipe.seed, novelty_margin)
    confidences = np.zeros_like(best.probabilities)
    for rows, trial in unbiased_trials(dataset, trials):
        confidences[rows] = calibrate(trial.probabilities[rows], trial.temperature)
    scored = np.flatnonzero(dataset.is_validated & dataset.is_known & dataset.is_original)
    model = Model(
        dataset.classes,
        dataset.refusals,
        best.candidate.descriptors,
        head,
        novelty,
        best.temperature,
        MIN_CONFIDENCE,
        recipe.network if EMBEDDING in best.candidate.descriptors else None,
        recipe.whole_frame,
        _second_look_threshold(confidences[scored], budget_us / best.candidate.cost_us),
    )
    test_cutouts = _test_cutouts(dataset, scored, confidences[scored], recipe.whole_frame)
    return Fitted(model, dataset, trials, best.candidate, test_cutouts, scored, confidences[scored])


def _fit_in_full(
    dataset: Dataset, candidate: Candidate, seed: int, novelty_margin: float
) -> tuple[Head, Novelty]:
    folds = dataset.validated_folds
    jobs: list[Callable[[Dataset], Any]] = [
        partial(fit_head, candidate=candidate, rows=dataset.targets >= 0, seed=seed),
        partial(_novelty, candidate=candidate, rows=dataset.is_known),
        *(partial(_held_out_distances, candidate=candidate, fold=fold) for fold in folds),
    ]
    (head, _), novelty, *distances = call_in_parallel(dataset, jobs, "Fitting")
    rows = np.concatenate([np.flatnonzero(dataset.is_known & (dataset.folds == fold)) for fold in folds])
    return head, with_limits(
        novelty, np.concatenate(distances), dataset.targets[rows], dataset.is_original[rows], novelty_margin
    )


def _novelty(dataset: Dataset, candidate: Candidate, rows: Array) -> Novelty:
    return fit_novelty(
        dataset.examples.joined(candidate.descriptors, rows), dataset.targets[rows], len(dataset.classes)
    )


def _held_out_distances(dataset: Dataset, candidate: Candidate, fold: int) -> Array:
    held = dataset.is_known & (dataset.folds == fold)
    novelty = _novelty(dataset, candidate, dataset.is_known & ~held)
    return novelty.distances(dataset.examples.joined(candidate.descriptors, held), dataset.targets[held])


def _second_look_threshold(confidences: Array, affordable_looks: float) -> float:
    """Give a second look to as many of the least sure items as the budget has room for."""
    share = min(1.0, (affordable_looks - 1) / OTHER_VIEWS)
    return (
        round(min(_SURE_ENOUGH, float(np.quantile(confidences.max(axis=1), share))), 4) if share > 0 else 0.0
    )


def _test_cutouts(dataset: Dataset, rows: Array, confidences: Array, whole_frame: bool) -> list[Cutout]:
    """The surest item of a few classes: a sure answer does not hang on how a machine rounds."""
    truth = dataset.targets[rows]
    surest = [
        rows[np.argmax(np.where(truth == c, confidences[:, c], -1))]
        for c in np.unique(truth)[:_TEST_PICTURES]
    ]
    picks = (dataset.examples.rows[row] for row in surest)
    return [dataset.sources[pick.source].look(whole_frame).items[pick.item].cut_out() for pick in picks]
