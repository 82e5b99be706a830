"""`teasort-train compare`: every paper's tables and plots on one folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from teasort.arrays import Array
from teasort.parallel import map_in_parallel
from teasort.photos.reading import read_photo
from teasort.terminal import complain
from teasort.vision.cutout import whole_frame
from teasort.vision.descriptors import EMBEDDING, colour_edge
from teasort.vision.descriptors.embedding import Network
from teasort_trainer.dataset import Dataset, prepare_dataset
from teasort_trainer.examples import Recipe
from teasort_trainer.papers import fused_forest, fuzzy_clusters, learned_dictionaries
from teasort_trainer.papers.study import Section, Study
from teasort_trainer.reports.page import write_page
from teasort_trainer.sources import PhotoFile


def compare_methods(
    sources: list[PhotoFile],
    name: str,
    page: Path,
    network: Network | None,
    is_whole_frame: bool,
    splits: int,
    seed: int,
) -> list[Section]:
    best = (EMBEDDING, "texture") if network else ("shape", "texture")
    recipe = Recipe(
        ("colour-edge", "pixels", *best),
        network,
        is_whole_frame,
        seed,
        1,
        makes_pairs=False,
        keeps_thumbnails=False,
    )
    dataset = prepare_dataset(sources, recipe)
    for message in (*dataset.examples.skipped, *dataset.warnings):
        complain(message)
    study = Study(dataset, splits, seed)
    papers: list[Callable[[], Section]] = [
        partial(fuzzy_clusters.compare, study, best),
        partial(learned_dictionaries.compare, study, best),
        partial(fused_forest.compare, study, None if is_whole_frame else _fixed_crops(sources, dataset)),
    ]
    sections = list(map_in_parallel(partial(_run, papers), range(len(papers)), "Comparing"))[::-1]
    write_page(
        page,
        "compare.html",
        name=name,
        items=len(study.targets),
        splits=splits,
        classes=dataset.classes,
        sections=sections,
    )
    return sections


def _run(papers: list[Callable[[], Section]], index: int) -> Section:
    return papers[index]()


def _fixed_crops(sources: list[PhotoFile], dataset: Dataset) -> Array | None:
    """The other reading of the tea paper, which keeps size as a cue. It needs one item in a photo."""
    paths = [
        sources[row.source].path
        for row, known in zip(dataset.examples.rows, dataset.is_known, strict=True)
        if known
    ]
    if len(set(paths)) < 0.9 * len(paths):
        return None
    return np.array(list(map_in_parallel(_describe_middle, paths, "Cropping")), np.float32)


def _describe_middle(path: Path) -> Array:
    picture = read_photo(path, 512).picture
    side_px = min(picture.shape[:2])
    top, left = ((size - side_px) // 2 for size in picture.shape[:2])
    return colour_edge.describe(whole_frame(picture[top : top + side_px, left : left + side_px]))
