"""A small network with two hidden layers, for when there are many thousands of examples."""

from dataclasses import dataclass

import numpy as np

from teasort.arrays import Array
from teasort.recognition.numerics import softmax, standardise


@dataclass(frozen=True)
class Perceptron:
    mean: Array
    deviation: Array
    first: Array  # each layer is (inputs + 1, outputs), with the biases in its last row
    second: Array
    last: Array

    def probabilities(self, features: Array) -> Array:
        signal = standardise(features, self.mean, self.deviation)
        for layer in (self.first, self.second):
            signal = np.maximum(signal @ layer[:-1] + layer[-1], 0)
        return softmax(signal @ self.last[:-1] + self.last[-1])
