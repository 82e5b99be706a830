"""The starter model, fitted on rendered sheets alone."""

from teasort.photos.classes import FOREIGN, TOUCHING
from teasort.simulation.shoots import CLASSES
from teasort_trainer.examples import Recipe
from teasort_trainer.fitting import Fitted, fit_model
from teasort_trainer.sources import RenderedSheet

_ITEMS_PER_SHEET = 16
_STREAM = 1  # the simulated belt draws from stream 0, so no seed of its own repeats a training shoot
# Counting leaves is the hard part, so those classes get the most sheets.
_SHEET_KINDS = (*CLASSES, FOREIGN, TOUCHING, *CLASSES[1:], *CLASSES[1:4], "bud_2_leaves")
_NOVELTY_MARGIN = 2.5  # real tea lies farther from rendered tea than rendered tea does


def fit_starter(sheets: int, seed: int) -> Fitted:
    sources = [
        RenderedSheet(_SHEET_KINDS[index % len(_SHEET_KINDS)], _ITEMS_PER_SHEET, (_STREAM, seed, index))
        for index in range(sheets)
    ]
    return fit_model(
        sources,
        Recipe(("silhouette",), views=2, seed=seed, raggedness=1.3, makes_pairs=False),
        "perceptron",
        _NOVELTY_MARGIN,
    )
