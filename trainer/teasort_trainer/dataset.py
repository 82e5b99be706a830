"""Examples made ready to learn from: targets, folds that keep copies together, and warnings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from teasort.arrays import Array
from teasort.errors import TeasortError
from teasort.photos.classes import FOREIGN, TOUCHING
from teasort.reasons import Reason
from teasort.terminal import counted
from teasort_trainer.examples import Examples, Recipe, gather_examples
from teasort_trainer.likeness import families, near_copies
from teasort_trainer.sources import PhotoFile, Source

FOLDS = 5

_REFUSALS = {FOREIGN: Reason.UNKNOWN, TOUCHING: Reason.TOUCHING}
_FEW_ITEMS = 10
_MOST_VALIDATED_ROWS = 12_000  # past this, more folds only cost time


@dataclass(frozen=True)
class Dataset:
    """The arrays have one entry for each row of `examples`."""

    sources: Sequence[Source]
    examples: Examples
    classes: tuple[str, ...]
    refusals: tuple[Reason, ...]
    targets: Array  # the classes, then the refusals; -1 for a row that is left out
    groups: Array  # rows of one photo and its near-copies share a number
    folds: Array
    is_original: Array
    warnings: list[str]

    @property
    def is_known(self) -> Array:
        return (self.targets >= 0) & (self.targets < len(self.classes))

    @property
    def validated_folds(self) -> list[int]:
        enough = max(2, round(FOLDS * _MOST_VALIDATED_ROWS / len(self.targets)))
        return np.unique(self.folds[self.is_known]).tolist()[:enough]

    @property
    def is_validated(self) -> Array:
        return np.isin(self.folds, self.validated_folds) & (self.targets >= 0)


def prepare_dataset(sources: Sequence[Source], recipe: Recipe, least_classes: int = 2) -> Dataset:
    classes = sorted({source.label for source in sources} - {*_REFUSALS})
    if len(classes) < least_classes:
        found = f"there is only {classes[0]!r}" if classes else "there is none"
        raise TeasortError(f"a model needs at least two classes, each a subfolder of photos, and {found}")
    examples = gather_examples(sources, recipe)
    labels, source_of, item_of, is_original, _ = zip(*examples.rows, strict=True)
    family = _copy_groups(examples, len(sources))
    conflicts, warnings = _conflicts(sources, examples, family)
    outputs = [*classes, *(name for name in _REFUSALS if name in labels)]
    targets = np.where(np.isin(source_of, conflicts), -1, [outputs.index(label) for label in labels])
    groups, originals = family[list(source_of)], np.array(is_original)

    for target, name in enumerate(classes):
        own = targets == target
        if (items := np.count_nonzero(own & originals)) < 2:
            cause = next((f" ({text})" for text in (*warnings, *examples.skipped) if name in text), "")
            raise TeasortError(
                f"class {name!r} has {counted(int(items), 'usable item')}, and needs at least 2{cause}"
            )
        if len(np.unique(groups[own])) < 2:
            warnings.append(
                f"class {name!r} comes from one photo or copies of it, so its score will be too high"
            )
            # Items can be dealt to folds only if no copy of them is left in another.
            targets[own & (np.array(source_of) != source_of[own.argmax()])] = -1
            own = targets == target
            groups[own] = groups.max() + 1 + np.array(item_of)[own]
            if len(np.unique(groups[own])) < 2:
                raise TeasortError(f"class {name!r} has only copies of one item, and needs at least 2 items")
        elif items < _FEW_ITEMS:
            warnings.append(f"class {name!r} has only {items} items; give it 20 or more")
    folds = _deal(groups, targets, originals)
    refusals = tuple(_REFUSALS[name] for name in outputs[len(classes) :])
    return Dataset(sources, examples, tuple(classes), refusals, targets, groups, folds, originals, warnings)


def _conflicts(sources: Sequence[Source], examples: Examples, family: Array) -> tuple[list[int], list[str]]:
    """Sources whose picture is also in another class, and a message for each such picture."""
    clashes = [same for same in _exact_copies(examples) if len({sources[index].label for index in same}) > 1]
    messages = [
        " and ".join(sources[index].name for index in same)
        + " are the same photo in different classes, so it is left out"
        for same in clashes
    ]
    left_out = [index for same in clashes for index in same]
    first_of: dict[int, Source] = {}
    for index in (index for index in examples.facts if index not in left_out):
        first, source = first_of.setdefault(family[index], sources[index]), sources[index]
        if first.label != source.label and isinstance(source, PhotoFile):
            messages.append(f"{first.name} and {source.name} seem to show the same item; check their classes")
    return left_out, messages


def _exact_copies(examples: Examples) -> list[list[int]]:
    alike = defaultdict(list)
    for index, facts in examples.facts.items():
        alike[facts.digest].append(index)
    return list(alike.values())


def _copy_groups(examples: Examples, sources: int) -> Array:
    indices, pairs = (
        list(examples.facts),
        [(same[0], index) for same in _exact_copies(examples) for index in same],
    )
    signatures = np.array([facts.signature for facts in examples.facts.values()])
    return families(sources, pairs + [(indices[a], indices[b]) for a, b in near_copies(signatures)])


def _deal(groups: Array, targets: Array, is_original: Array) -> Array:
    """Deal each class's groups round the folds. They come in random order."""
    rows = np.flatnonzero(is_original)
    fold_of = np.zeros(groups.max() + 1, int)
    in_turn = list(dict.fromkeys(groups[rows[np.argsort(targets[rows], kind="stable")]]))
    fold_of[in_turn] = np.arange(len(in_turn)) % FOLDS
    return fold_of[groups]
