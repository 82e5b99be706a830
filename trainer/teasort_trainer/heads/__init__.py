"""A fitter for each of the device's heads. A new one is a file and a line here."""

from collections.abc import Callable

from teasort.arrays import Array
from teasort.recognition.heads import Head
from teasort_trainer.heads import forest, perceptron

# (features, targets, seed). Targets are 0, 1, 2 and so on, with none missing.
FITTERS: dict[str, Callable[[Array, Array, int], Head]] = {
    "forest": forest.fit,
    "perceptron": perceptron.fit,
}
