"""Figures from true and guessed classes."""

import math
from typing import NamedTuple

import numpy as np

from teasort.arrays import Array

_Z_95 = 1.96


class ClassScore(NamedTuple):
    items: int
    precision: float
    recall: float
    f1: float


def confusion(truth: Array, guesses: Array, classes: int) -> Array:
    """Counts, with a row for each true class."""
    return np.bincount(truth * classes + guesses, minlength=classes**2).reshape(classes, classes)


def class_scores(counts: Array) -> list[ClassScore]:
    right, true, guessed = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    shares = (right / np.maximum(total, 1) for total in (guessed, true, (guessed + true) / 2))
    return [
        ClassScore(*row) for row in zip(true.tolist(), *(share.tolist() for share in shares), strict=True)
    ]


def interval(is_right: Array, groups: Array) -> tuple[float, float]:
    """Wilson's 95% interval. Items from one group count for less, as far as they stand or fall together."""
    share, count = float(is_right.mean()), len(is_right)
    together = (np.bincount(groups, is_right - share) ** 2).sum()
    # Without a mistake nothing shows how alike a group's items are, so each group counts as one.
    effective = (
        min(count, count**2 * share * (1 - share) / together) if together > 1e-9 else len(np.unique(groups))
    )
    pull = _Z_95**2 / effective
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max(0.0, float((share + pull / 2 - reach) / (1 + pull))), min(
        1.0, float((share + pull / 2 + reach) / (1 + pull))
    )
