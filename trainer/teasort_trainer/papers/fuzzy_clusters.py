"""Zhu and Li (2015): k-means, fuzzy c-means and Gustafson-Kessel after LLE, against the dimension."""

import warnings

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.exceptions import ConvergenceWarning

from teasort.arrays import Array
from teasort_trainer.fuzzy import ALGORITHMS, embed
from teasort_trainer.heads.projections import principal_axes
from teasort_trainer.papers.study import Section, Study, Table, percent
from teasort_trainer.reports.plots import line_plot, scatter_plot
from teasort_trainer.scores import confusion

_DIMENSIONS = (2, 3, 4, 5, 10, 20, 30, 50)
_MOST_PER_CLASS, _MOST_ITEMS = 100, 500
_TITLES = {"kmeans": "k-means", "fcm": "fuzzy c-means", "gk": "GK"}
_PUBLISHED = {
    "kmeans": (76.5,) * 8,
    "fcm": (76.5, 76.5, 76.5, 76.5, 76.5, 77.0, 77.5, 77.5),
    "gk": (79.5, 88.5, 89.0, 95.5, 95.5, 95.0, 74.5, 85.5),
}


def matched_accuracy(labels: Array, targets: Array) -> float:
    """The share that is right under the best matching of clusters to classes."""
    counts = confusion(targets, labels, int(max(labels.max(), targets.max())) + 1)
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(targets))


def compare(study: Study, best_descriptors: tuple[str, ...]) -> Section:
    rng, classes = np.random.default_rng(study.seed), len(study.dataset.classes)
    per_class = max(2, min(_MOST_PER_CLASS, _MOST_ITEMS // classes))
    picks = np.concatenate(
        [rng.permutation(np.flatnonzero(study.targets == c))[:per_class] for c in range(classes)]
    )
    targets, best = study.targets[picks], study.features(*best_descriptors)[picks]
    spaces = {
        "pixels": study.features("pixels")[picks],
        " + ".join(best_descriptors): principal_axes(best, 50).project(best),
    }
    dimensions = [count for count in _DIMENSIONS if count < len(picks)]
    rows, plots = list[tuple[str, ...]](), []
    for title, points in spaces.items():
        embedded, curves = embed(points, max(dimensions)), {}
        with warnings.catch_warnings(
            action="ignore", category=ConvergenceWarning
        ):  # points may coincide in few dimensions
            for key, algorithm in ALGORITHMS.items():
                shares = [
                    matched_accuracy(algorithm(embedded[:, :d], classes, study.seed).labels, targets)
                    for d in dimensions
                ]
                rows.append((f"{title}, {_TITLES[key]}", *(percent([share]) for share in shares)))
                curves[_TITLES[key]] = (dimensions, [100 * share for share in shares])
            found = ALGORITHMS["gk"](embedded[:, :3], classes, study.seed).labels
        plots += [
            line_plot(curves, f"LLE dimensions, from {title}", "accuracy, %", is_log=True),
            scatter_plot(embedded[:, :2], targets, f"{title}: true classes"),
            scatter_plot(embedded[:, :3], targets, f"{title}: true classes"),
            scatter_plot(embedded[:, :3], found, f"{title}: GK clusters"),
        ]
    rows += [
        (f"Paper, {_TITLES[key]}", *(f"{share}%" for share in shares[: len(dimensions)]))
        for key, shares in _PUBLISHED.items()
    ]
    note = (
        f"Zhu and Li, 2015. One draw of {len(picks)} items, clustered without labels and scored under "
        "the best matching of clusters to classes."
    )
    return Section(
        "LLE and Gustafson-Kessel clustering",
        note,
        [Table(("Dimensions", *map(str, dimensions)), [*rows])],
        plots,
    )
