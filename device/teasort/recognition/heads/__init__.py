"""Heads turn features into class probabilities. A new one is a file and a line here.

A head is a dataclass whose fields are all arrays, which is all that the bundle needs to store it.
"""

from typing import Protocol

from teasort.arrays import Array
from teasort.recognition.heads.dictionary import Dictionaries
from teasort.recognition.heads.forest import Forest
from teasort.recognition.heads.gk import FuzzyClusters
from teasort.recognition.heads.kernel import Kernel
from teasort.recognition.heads.linear import Linear
from teasort.recognition.heads.perceptron import Perceptron


class Head(Protocol):
    def probabilities(self, features: Array) -> Array:
        """(items, features) float32 to (items, outputs), each row summing to 1."""


HEADS: dict[str, type[Head]] = {
    "forest": Forest,
    "dictionary": Dictionaries,
    "gk": FuzzyClusters,
    "linear": Linear,
    "kernel": Kernel,
    "perceptron": Perceptron,
}
