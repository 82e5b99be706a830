"""A fitter for each of the device's heads. A new one is a file and a line here."""

from collections.abc import Callable
from typing import NamedTuple

from teasort.arrays import Array
from teasort.recognition.heads import Head
from teasort_trainer.heads import dictionary, forest, gk, kernel, linear, perceptron


class Fitter(NamedTuple):
    fit: Callable[[Array, Array, int], Head]  # features, targets from 0 with none missing, and a seed
    cost_us: int  # of the fitted head, for one item on a fast x86 core


FITTERS = {
    "forest": Fitter(forest.fit, 70),
    "dictionary": Fitter(dictionary.fit, 100),
    "gk": Fitter(gk.fit, 130),
    "linear": Fitter(linear.fit, 20),
    "kernel": Fitter(kernel.fit, 80),
    "perceptron": Fitter(perceptron.fit, 50),
}
