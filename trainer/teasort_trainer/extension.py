"""`teasort-train add`: new classes for a dictionary model, without the old classes' photos."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from teasort.errors import TeasortError
from teasort.photos.classes import FOREIGN, TOUCHING
from teasort.recognition.bundle import TRAINED_ON, load_bundle, save_bundle
from teasort.recognition.heads.dictionary import Dictionaries
from teasort.terminal import complain
from teasort_trainer.dataset import prepare_dataset
from teasort_trainer.examples import Recipe
from teasort_trainer.heads.dictionary import with_classes
from teasort_trainer.refusal import with_centres, with_limits
from teasort_trainer.sources import photo_files

_BY_CLASS = ("directions", "centres", "limits")


def add_classes(model_path: Path, folder: Path, output: Path, seed: int) -> tuple[str, ...]:
    """Returns the names of the new classes. The old classes' dictionaries are kept as they are."""
    bundle, sources = load_bundle(model_path), photo_files(folder)
    model = bundle.model
    if not isinstance(model.head, Dictionaries):
        raise TeasortError(f"{model_path}: only a model fitted with --method dictionary can take new classes")
    taken = {name.casefold() for name in model.classes}
    for label in sorted({source.label for source in sources}):
        if label.casefold() in taken:
            raise TeasortError(f"{folder / label}: the model already has this class")
        if label in (FOREIGN, TOUCHING):
            raise TeasortError(f"{folder / label}: only classes can be added; fit again to use these photos")
    recipe = Recipe(model.descriptors, model.network, model.whole_frame, seed, makes_pairs=False)
    dataset = prepare_dataset(sources, recipe, least_classes=1)
    for message in (*dataset.examples.skipped, *dataset.warnings):
        complain(message)
    features, targets = (
        dataset.examples.joined(model.descriptors, dataset.is_known),
        dataset.targets[dataset.is_known],
    )

    old = model.novelty
    new = with_centres(old, features, targets, len(dataset.classes))
    new = with_limits(
        new, new.distances(features, targets), targets, dataset.is_original[dataset.is_known], margin=1.2
    )  # these rows set the centres
    extended = replace(
        model,
        classes=model.classes + dataset.classes,
        head=with_classes(model.head, len(model.classes), features, targets, seed),
        novelty=replace(old, **{key: np.vstack([getattr(old, key), getattr(new, key)]) for key in _BY_CLASS}),
    )
    added = [*bundle.scores.get("classes_added_after_scoring", ()), *dataset.classes]
    photos = sorted({*bundle.scores.get(TRAINED_ON, ()), *dataset.examples.photo_digests()})
    scores = bundle.scores | {"classes_added_after_scoring": added, TRAINED_ON: photos}
    save_bundle(output, extended, scores, bundle.test_cutouts)
    return dataset.classes
