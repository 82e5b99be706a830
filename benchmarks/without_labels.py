"""Two things that a model gets no labels for: species left out of training, and clusters."""

import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import split
from teasort.photos.classes import FOREIGN
from teasort.photos.reading import list_photos, read_photo
from teasort.terminal import print_table
from teasort_trainer.evaluation import evaluate_model
from teasort_trainer.examples import Recipe
from teasort_trainer.folders import cluster_folder, descriptor_choices
from teasort_trainer.fuzzy import k_means
from teasort_trainer.papers.fuzzy_clusters import matched_accuracy
from teasort_trainer.sources import photo_files
from teasort_trainer.training import FitOptions, choose_network, train


def unknown_species(seed: int, scratch: Path) -> tuple[float, float]:
    """The shares refused of 8 flavia species left out of training, and of the other 24."""
    training, test = split("flavia", 20, seed, scratch)
    (test / FOREIGN).mkdir()
    for name in np.random.default_rng(seed).choice(
        sorted(path.name for path in training.iterdir()), 8, False
    ):
        shutil.rmtree(training / name)
        (test / name).rename(test / FOREIGN / name)
    summary = evaluate_model(
        train(training, scratch / "m.model", FitOptions()).model, photo_files(test)
    ).summary()
    return summary["foreign_refused"], 1 - summary["accepted"]


def maize_clusters(seed: int, scratch: Path) -> tuple[float, float]:
    """The accuracy of `cluster` on 100 + 100 patches, and of k-means on their mean colour."""
    photos, _ = split("maize-patches", 100, seed, scratch)
    network = choose_network(None, ())
    choices = descriptor_choices(network, whole_frame=True)
    cluster_folder(photos, scratch / "out", 2, Recipe(choices[0], network, True, 0, 1), choices, "gk")
    paths = list_photos(photos)
    truth = np.array([path.parent.name == "healthy" for path in paths], int)
    in_first = {path.read_bytes() for path in list_photos(scratch / "out" / "cluster_1")}
    found = np.array([path.read_bytes() in in_first for path in paths], int)
    colours = np.array([cv2.mean(read_photo(path).picture)[:3] for path in paths])
    return matched_accuracy(found, truth), matched_accuracy(k_means(colours, 2, 0).labels, truth)


def main() -> None:
    rows = []
    for measure, titles in (
        (maize_clusters, ("maize: cluster", "maize: k-means on mean colour")),
        (unknown_species, ("flavia: unknown species refused", "flavia: known species refused")),
    ):
        results = []
        for seed in range(5):
            with tempfile.TemporaryDirectory() as scratch:
                results.append(measure(seed, Path(scratch)))
        for title, shares in zip(titles, np.transpose(results), strict=True):
            rows.append((title, *(f"{figure(shares):.1%}" for figure in (np.mean, min, max))))
    print_table(("Five draws", "Mean", "Least", "Most"), rows)


if __name__ == "__main__":
    main()
