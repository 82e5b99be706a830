"""The page that `fit` leaves beside a bundle."""

import timeit
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from teasort_trainer.fitting import Fitted
from teasort_trainer.reports.page import write_page
from teasort_trainer.reports.plots import line_plot
from teasort_trainer.scores import class_scores, confusion

_MOST_SHOWN = 120
_SURELY_OTHER = 0.9  # a held-out answer this sure, and against the label, puts the label in doubt
_THRESHOLDS = (0.0, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


class Mistake(NamedTuple):
    confidence: float
    photo: str
    label: str
    guess: str
    thumbnail: bytes


def write_fit_report(path: Path, fitted: Fitted, bundle: Path) -> None:
    model, dataset = fitted.model, fitted.dataset
    counts, mistakes = confusion(fitted.truth, fitted.guesses, len(model.classes)), _mistakes(fitted)
    curve = np.array([_trade_off(fitted, threshold) for threshold in np.linspace(0, 0.995, 100)])
    curve = 100 * curve[curve[:, 0] > 0]
    tried = [
        (
            trial.candidate,
            (
                trial.probabilities[fitted.scored_rows, : len(model.classes)].argmax(axis=1) == fitted.truth
            ).mean(),
            trial.losses[dataset.is_validated].mean(),
        )
        for trial in fitted.trials
    ]
    timings_s = [
        min(timeit.repeat(partial(model.grade, [cutout]), number=1)) for cutout in fitted.test_cutouts
    ]
    write_page(
        path,
        "fit.html",
        name=bundle.name,
        model=model,
        winner=fitted.winner,
        scores=fitted.scores(),
        item_ms=1000 * np.mean(timings_s),
        size_mb=bundle.stat().st_size / 1e6,
        warnings=dataset.warnings,
        skipped=dataset.examples.skipped,
        rows=list(zip(model.classes, counts.tolist(), class_scores(counts), strict=True)),
        suspects=[mistake for mistake in mistakes if mistake.confidence >= _SURELY_OTHER],
        mistakes=[mistake for mistake in mistakes if mistake.confidence < _SURELY_OTHER],
        most_shown=_MOST_SHOWN,
        thresholds=[
            (limit, *_trade_off(fitted, limit)) for limit in sorted({*_THRESHOLDS, model.min_confidence})
        ],
        curve=line_plot({"": (curve[:, 0].tolist(), curve[:, 1].tolist())}, "yield, %", "purity, %"),
        tried=sorted(tried, key=lambda row: row[2]),
    )


def _trade_off(fitted: Fitted, threshold: float) -> tuple[float, float]:
    """Yield, the share of items accepted, and purity, the share of those that are right."""
    is_accepted = (fitted.confidences.argmax(axis=1) == fitted.guesses) & (
        fitted.confidences.max(axis=1) >= threshold
    )
    return is_accepted.mean(), (is_accepted & (fitted.guesses == fitted.truth)).sum() / max(
        1, is_accepted.sum()
    )


def _mistakes(fitted: Fitted) -> list[Mistake]:
    dataset, guesses, mistakes = fitted.dataset, fitted.guesses, []
    for index in np.flatnonzero(guesses != fitted.truth):
        row = dataset.examples.rows[fitted.scored_rows[index]]
        confidence, guess = float(fitted.confidences[index, guesses[index]]), dataset.classes[guesses[index]]
        mistakes.append(
            Mistake(confidence, dataset.sources[row.source].name, row.label, guess, row.thumbnail)
        )
    return sorted(mistakes, reverse=True)
