"""Cross-validate candidates, pick one, and score the picking on answers that it did not use."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from teasort.arrays import Array
from teasort.parallel import map_in_parallel
from teasort.recognition.heads import Head
from teasort_trainer.candidates import Candidate
from teasort_trainer.dataset import Dataset
from teasort_trainer.heads import FITTERS
from teasort_trainer.heads.projections import balance
from teasort_trainer.refusal import fit_temperature, surprise

_LOSS_FOR_A_MILLISECOND = 0.01  # between equals, the quicker wins


@dataclass(frozen=True)
class Trial:
    """A candidate's answers for the validated rows, each from a head that never saw its group."""

    candidate: Candidate
    probabilities: Array  # (rows, outputs); zero for rows that are not validated
    temperature: float
    losses: Array  # (rows,) weighted so that every class counts alike


def fit_head(dataset: Dataset, candidate: Candidate, rows: Array, seed: int) -> tuple[Head, Array]:
    """A head fitted on some rows, and the targets that its outputs stand for."""
    present, targets = np.unique(dataset.targets[rows], return_inverse=True)
    return FITTERS[candidate.head].fit(
        dataset.examples.joined(candidate.descriptors, rows), targets, seed
    ), present


def run_trials(dataset: Dataset, candidates: list[Candidate], seed: int) -> list[Trial]:
    jobs = [(candidate, fold) for candidate in candidates for fold in dataset.validated_folds]
    shape = (len(dataset.targets), len(dataset.classes) + len(dataset.refusals))
    answers = {candidate: np.zeros(shape, np.float32) for candidate in candidates}
    results = map_in_parallel(partial(_hold_out, dataset, seed), jobs, "Validating")
    for (candidate, _), (cells, probabilities) in zip(jobs, results, strict=True):
        answers[candidate][cells] = probabilities

    done, trials = dataset.is_validated, []
    for candidate, probabilities in answers.items():
        temperature, losses = fit_temperature(probabilities[done], dataset.targets[done]), np.zeros(shape[0])
        losses[done] = surprise(probabilities[done], dataset.targets[done], temperature) * balance(
            dataset.targets[done]
        )
        trials.append(Trial(candidate, probabilities, temperature, losses))
    return trials


def best_trial(trials: list[Trial], rows: Array) -> Trial:
    def cost(trial: Trial) -> float:
        return (
            trial.losses[rows].sum() / max(1, rows.sum())
            + _LOSS_FOR_A_MILLISECOND * trial.candidate.cost_us / 1000
        )

    return min(trials, key=cost)


def unbiased_trials(dataset: Dataset, trials: list[Trial]) -> list[tuple[Array, Trial]]:
    """Each fold's rows, with the candidate that the other folds would pick."""
    done = dataset.is_validated
    folds = (done & (dataset.folds == fold) for fold in dataset.validated_folds)
    return [(rows, best_trial(trials, done & ~rows)) for rows in folds]


def _hold_out(dataset: Dataset, seed: int, job: tuple[Candidate, int]) -> tuple[tuple[Array, ...], Array]:
    candidate, fold = job
    usable, held = dataset.targets >= 0, dataset.folds == fold
    head, present = fit_head(dataset, candidate, usable & ~held, seed)
    features = dataset.examples.joined(candidate.descriptors, usable & held)
    parts = np.array_split(features, 1 + len(features) // 256)
    return np.ix_(usable & held, present), np.concatenate([head.probabilities(part) for part in parts])
