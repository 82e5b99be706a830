"""Wan and others (2021): a forest on colour, edge and fused features, against an SVM and 3-NN."""

from collections import defaultdict

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from teasort.arrays import Array
from teasort.vision.descriptors.colour_edge import COLOUR_FEATURES
from teasort_trainer.heads.forest import grow
from teasort_trainer.papers.study import Section, Study, Table, percent
from teasort_trainer.reports.plots import line_plot
from teasort_trainer.scores import class_scores, confusion

_TREES = 35
_TREE_COUNTS = (1, 3, 5, 10, 20, 35, 60, 100)
_FUSED = "Forest, fused"
_PUBLISHED = {
    "Forest, colour": "92.3%",
    "Forest, edge": "90.1%",
    _FUSED: "99.5%",
    "SVM, fused": "94.0%",
    "3 nearest neighbours, fused": "84.1%",
}


def compare(study: Study, fixed_crop: Array | None) -> Section:
    """`fixed_crop` holds the same features for the middle of each item's photo."""
    fused, targets, classes = study.features("colour-edge"), study.targets, study.dataset.classes
    forests = {
        "Forest, colour": fused[:, :COLOUR_FEATURES],
        "Forest, edge": fused[:, COLOUR_FEATURES:],
        _FUSED: fused,
    }
    if fixed_crop is not None:
        forests["Forest, fused, on a fixed crop with its background"] = fixed_crop
    accuracy, by_trees, counts = defaultdict(list), [], np.zeros((len(classes),) * 2, int)
    for train, test in study.splits(0.8):
        guesses = {
            name: grow(x[train], targets[train], study.seed, _TREES).predict(x[test])
            for name, x in forests.items()
        }
        rivals = {
            "SVM, fused": SVC(C=10, gamma=1e-4),
            "3 nearest neighbours, fused": KNeighborsClassifier(min(3, train.sum())),
        }
        for name, rival in rivals.items():
            guesses[name] = (
                make_pipeline(StandardScaler(), rival).fit(fused[train], targets[train]).predict(fused[test])
            )
        for name, guess in guesses.items():
            accuracy[name].append(np.mean(guess == targets[test]))
        counts += confusion(targets[test], guesses[_FUSED], len(classes))
        trees = grow(fused[train], targets[train], study.seed, max(_TREE_COUNTS)).estimators_
        votes = np.cumsum([tree.predict_proba(fused[test]) for tree in trees], axis=0)
        by_trees.append([np.mean(votes[count - 1].argmax(axis=1) == targets[test]) for count in _TREE_COUNTS])
    return Section(
        "Forest on fused colour and edge features",
        f"Wan and others, 2021. A 4:1 split and {_TREES} trees. The second table is for the fused forest.",
        [
            Table(
                ("Method", "Here", "Paper"),
                [(name, percent(shares), _PUBLISHED.get(name, "")) for name, shares in accuracy.items()],
            ),
            Table(
                ("Class", "Precision", "Recall", "F1"),
                [
                    (name, *(percent([share]) for share in score[1:]))
                    for name, score in zip(classes, class_scores(counts), strict=True)
                ],
            ),
        ],
        [
            line_plot(
                {"": (_TREE_COUNTS, 100 * np.mean(by_trees, axis=0))}, "trees", "accuracy, %", is_log=True
            )
        ],
    )
