"""Zhang, Kong and Wang (2017): a K-SVD dictionary for each class, against sparse representation (SRC)."""

import time
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from teasort.arrays import Array
from teasort.recognition.heads.dictionary import Dictionaries
from teasort.recognition.numerics import unit_rows
from teasort_trainer.heads.dictionary import ATOMS, learn_each_class, sparsity_for
from teasort_trainer.heads.projections import whitened_axes
from teasort_trainer.ksvd import sparse_codes
from teasort_trainer.papers.study import Section, Study, Table, percent
from teasort_trainer.reports.plots import bar_plot, line_plot

_SIZES = (2, 5, 10, ATOMS)
_PHOTOS_PER_CLASS = 20
_TIMED_ITEMS = 20
_PUBLISHED = {"SRC": "90.7%", f"{ATOMS} atoms": "92.4%"}


class SparseRepresentation:
    """One dictionary of all the training pictures; each class rebuilds an item from its own share of the code."""

    def __init__(self, signals: Array, targets: Array) -> None:
        self._atoms, self._gram = signals, signals @ signals.T
        self._members = (np.arange(targets.max() + 1)[:, None] == targets).astype(np.float32)

    def codes(self, signals: Array) -> Array:
        return sparse_codes(signals, self._atoms, sparsity_for(len(self._atoms)), self._gram)

    def residuals(self, signals: Array) -> Array:
        rows = []
        for signal in signals:
            code = self.codes(signal[None])[0]
            used = np.flatnonzero(code)
            rows.append(
                ((signal - (self._members[:, used] * code[used]) @ self._atoms[used]) ** 2).sum(axis=1)
            )
        return np.array(rows)


def compare(study: Study, best_descriptors: tuple[str, ...]) -> Section:
    targets, rows, curves, plots = study.targets, list[tuple[str, ...]](), {}, list[bytes]()
    for names in (("pixels",), best_descriptors):
        features, title = study.features(*names), " + ".join(names)
        accuracy, item_ms = defaultdict(list), defaultdict(list)
        for train, test in study.splits(2 / 3, _PHOTOS_PER_CLASS):
            is_published = names == ("pixels",)
            signals = unit_rows(
                features
                if is_published
                else whitened_axes(features[train], targets[train], 192).project(features)
            )
            src = SparseRepresentation(signals[train], targets[train])
            graders: dict[str, Callable[[Array], Array]] = {"SRC": src.residuals}
            for size in _SIZES:
                atoms, unused = (
                    learn_each_class(signals[train], targets[train], size, study.seed),
                    np.empty(0),
                )
                graders[f"{size} atoms"] = Dictionaries(
                    unused, unused, unused, atoms, np.array(sparsity_for(size))
                ).residuals
            for name, residuals in graders.items():
                accuracy[name].append(np.mean(residuals(signals[test]).argmin(axis=1) == targets[test]))
                item_ms[name].append(_item_ms(residuals, signals[test][:_TIMED_ITEMS]))
            if not plots:
                plots = _one_item_plots(
                    signals[test][:1], targets[test][0], targets[train], src, graders[f"{ATOMS} atoms"]
                )
        for name in graders:
            rows.append(
                (
                    f"{title}, {name}",
                    percent(accuracy[name]),
                    f"{min(item_ms[name]):.3f}",
                    _PUBLISHED.get(name, "") * is_published,
                )
            )
        curves[title] = [
            (100 * np.mean(accuracy[f"{size} atoms"]), min(item_ms[f"{size} atoms"])) for size in _SIZES
        ]
    for column, y_title in enumerate(("accuracy, %", "ms for an item")):
        lines = {title: (_SIZES, [point[column] for point in curve]) for title, curve in curves.items()}
        plots.append(line_plot(lines, "atoms for each class", y_title, is_log=True))
    note = (
        f"Zhang, Kong and Wang, 2017. Up to {_PHOTOS_PER_CLASS} items of each class train. Both methods use "
        "the same pursuit, and may take a tenth of their dictionary's atoms. Times leave out the descriptor. "
        "Orange marks the plotted item's own class."
    )
    return Section(
        "A learned dictionary for each class",
        note,
        [Table(("Method", "Here", "ms an item", "Paper"), [*rows])],
        plots,
    )


def _item_ms(residuals: Callable[[Array], Array], signals: Array) -> float:
    start_s = time.perf_counter()
    for signal in signals:
        residuals(signal[None])
    return 1000 * (time.perf_counter() - start_s) / len(signals)


def _one_item_plots(
    signal: Array, target: int, trained: Array, src: SparseRepresentation, residuals: Callable[[Array], Array]
) -> list[bytes]:
    by_class, errors = np.argsort(trained, kind="stable"), np.sqrt(residuals(signal)[0])
    return [
        bar_plot(
            src.codes(signal)[0, by_class],
            trained[by_class] == target,
            "training item, in class order",
            "SRC coefficient",
        ),
        bar_plot(errors, np.arange(len(errors)) == target, "class", "residual of its learned dictionary"),
    ]
