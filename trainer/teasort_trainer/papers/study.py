"""What the three comparisons share: the items, random splits of them, and the form of a result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from teasort.arrays import Array
from teasort_trainer.dataset import Dataset


class Table(NamedTuple):
    headings: Sequence[str]
    rows: list[Sequence[object]]


class Section(NamedTuple):
    title: str
    note: str
    tables: list[Table]  # the first is also printed
    plots: list[bytes]


@dataclass(frozen=True)
class Study:
    """The items of the real classes, without further views."""

    dataset: Dataset
    split_count: int
    seed: int

    @property
    def targets(self) -> Array:
        return self.dataset.targets[self.dataset.is_known]

    def features(self, *descriptors: str) -> Array:
        return self.dataset.examples.joined(descriptors, self.dataset.is_known)

    def splits(self, train_share: float, most_per_class: float = np.inf) -> Iterator[tuple[Array, Array]]:
        """Masks of training and test rows. Every class has a group on each side."""
        targets, groups = self.targets, self.dataset.groups[self.dataset.is_known]
        for split in range(self.split_count):
            rng, is_training = np.random.default_rng((self.seed, split)), np.zeros(len(targets), bool)
            for target in np.unique(targets):
                own = targets == target
                for group in rng.permutation(np.unique(groups[own]))[:-1]:
                    if (is_training & own).sum() < min(train_share * own.sum(), most_per_class):
                        is_training |= own & (groups == group)
            yield is_training, ~is_training


def percent(shares: Sequence[float] | Array) -> str:
    return f"{np.mean(shares):.1%}"
