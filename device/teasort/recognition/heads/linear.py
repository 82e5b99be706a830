"""One weighted sum of the features for each class."""

from dataclasses import dataclass

from teasort.arrays import Array
from teasort.recognition.numerics import Projection, softmax


@dataclass(frozen=True)
class Linear(Projection):
    bias: Array

    def probabilities(self, features: Array) -> Array:
        return softmax(self.project(features) + self.bias)
