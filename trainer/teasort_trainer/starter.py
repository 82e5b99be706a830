"""The starter model, and practice photos, from rendered sheets alone."""

from dataclasses import replace
from pathlib import Path

from teasort.files import filling
from teasort.parallel import map_in_parallel
from teasort.photos.classes import FOREIGN, TOUCHING
from teasort.photos.own_pictures import save_jpeg
from teasort.simulation.shoots import CLASSES
from teasort_trainer.candidates import Candidate
from teasort_trainer.dataset import prepare_dataset
from teasort_trainer.examples import Recipe
from teasort_trainer.fitting import Fitted, fit_model
from teasort_trainer.sources import RenderedSheet

# The simulated belt draws from stream 0, so no seed of its own repeats a training shoot.
_STARTER_STREAM, _PRACTICE_STREAM = 1, 2

_ITEMS_PER_SHEET = 16
# Counting leaves is the hard part, so those classes get the most sheets.
_SHEET_KINDS = (*CLASSES, FOREIGN, TOUCHING, *CLASSES[1:], *CLASSES[1:4], "bud_2_leaves")
_MIN_CONFIDENCE = 0.5  # it is calibrated on withered and blurred shoots too, so it is modest about fresh ones
_NOVELTY_MARGIN = 3.0  # real tea lies farther from rendered tea than rendered tea does


def fit_starter(sheets: int, seed: int) -> Fitted:
    sources = [
        RenderedSheet(
            _SHEET_KINDS[index % len(_SHEET_KINDS)], _ITEMS_PER_SHEET, (_STARTER_STREAM, seed, index)
        )
        for index in range(sheets)
    ]
    candidate = Candidate(("silhouette",), "perceptron")
    recipe = Recipe(
        candidate.descriptors,
        seed=seed,
        most_views=2,
        wanted_rows=10**9,
        raggedness=1.3,
        makes_pairs=False,
        keeps_thumbnails=False,
    )
    fitted = fit_model(prepare_dataset(sources, recipe), recipe, [candidate], float("inf"), _NOVELTY_MARGIN)
    return replace(fitted, model=replace(fitted.model, min_confidence=_MIN_CONFIDENCE))


def render_practice_set(folder: Path, photos: int, items: int, seed: int) -> int:
    """Write `photos` sheets of `items` each, for every class. Returns how many were written."""
    sheets = [
        RenderedSheet(kind, items, (_PRACTICE_STREAM, seed, number, index + 1))
        for number, kind in enumerate((*CLASSES, FOREIGN))
        for index in range(photos)
    ]
    with filling(folder) as scratch:
        return len(list(map_in_parallel(_save, [(scratch, sheet) for sheet in sheets], "Rendering")))


def _save(job: tuple[Path, RenderedSheet]) -> None:
    folder, sheet = job
    save_jpeg(folder / f"{sheet.name}.jpg", sheet.render()[0])
