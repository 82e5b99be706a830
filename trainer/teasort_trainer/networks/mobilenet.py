"""MobileNets with timm's weights, as graphs that take R, G and B from 0 to 255."""

from dataclasses import dataclass

import numpy as np

from teasort.arrays import Array
from teasort_trainer.networks.graph import Activation, Graph, Tensor

_IMAGENET_MEAN = 255 * np.array([0.485, 0.456, 0.406])
_IMAGENET_DEVIATION = 255 * np.array([0.229, 0.224, 0.225])
_BATCH_NORM_EPSILON = 1e-5


@dataclass(frozen=True)
class Architecture:
    """What the weights do not say: each stage's stride and activation."""

    stem: Activation
    stages: tuple[tuple[int, Activation], ...]


_SWISH: Activation = "hard_swish"
_SMALL = Architecture(_SWISH, ((2, "relu"), (2, "relu"), (2, _SWISH), (1, _SWISH), (2, _SWISH)))
_LARGE = Architecture(_SWISH, ((1, "relu"), (2, "relu"), (2, "relu"), (2, _SWISH), (1, _SWISH), (2, _SWISH)))
_V2 = Architecture("relu6", tuple((stride, "relu6") for stride in (1, 2, 2, 2, 1, 2, 1)))

ARCHITECTURES = {
    "mobilenetv2_100": _V2,
    "mobilenetv3_small_050": _SMALL,
    "mobilenetv3_small_075": _SMALL,
    "mobilenetv3_small_100": _SMALL,
    "mobilenetv3_large_100": _LARGE,
}


class MobileNet:
    def __init__(
        self, weights: dict[str, Array], architecture: Architecture, side_px: int, stages: int = 99
    ) -> None:
        self.graph = graph = Graph(side_px)
        self._weights = weights
        self.expansions: list[Tensor] = []  # the wide middle of each block
        self.outputs: list[Tensor] = []
        centred = graph.add(graph.input, graph.constant(-_IMAGENET_MEAN))
        kernel, bias = self._folded("conv_stem", "bn1")
        x = self.stem = graph.convolve(
            centred, kernel / _IMAGENET_DEVIATION[:, None, None], bias, 2, architecture.stem
        )
        for stage, (stride, activation) in enumerate(architecture.stages[:stages]):
            index = 0
            while f"blocks.{stage}.{index}.conv_dw.weight" in weights:
                x = self._block(x, f"blocks.{stage}.{index}", stride if index == 0 else 1, activation)
                self.outputs.append(x)
                index += 1

    def layer(
        self, x: Tensor, name: str, norm: str, stride: int = 1, activation: Activation = "none"
    ) -> Tensor:
        return self.graph.convolve(x, *self._folded(name, norm), stride, activation)

    def _block(self, x: Tensor, block: str, stride: int, activation: Activation) -> Tensor:
        expands = f"{block}.conv_pwl.weight" in self._weights
        y = self.layer(x, f"{block}.conv_pw", f"{block}.bn1", 1, activation) if expands else x
        y = self.layer(y, f"{block}.conv_dw", f"{block}.bn{1 + expands}", stride, activation)
        self.expansions.append(y)
        if f"{block}.se.conv_reduce.weight" in self._weights:
            y = self._excite(y, f"{block}.se")
        y = self.layer(y, f"{block}.conv_pw{'l' * expands}", f"{block}.bn{2 + expands}")
        return self.graph.add(y, x) if y.shape == x.shape else y

    def _excite(self, x: Tensor, name: str) -> Tensor:
        graph, weights = self.graph, self._weights
        gate = graph.mean(x)
        gate = graph.convolve(
            gate, weights[f"{name}.conv_reduce.weight"], weights[f"{name}.conv_reduce.bias"], 1, "relu"
        )
        # The hard sigmoid is relu6(z + 3) / 6.
        gate = graph.convolve(
            gate, weights[f"{name}.conv_expand.weight"], weights[f"{name}.conv_expand.bias"] + 3, 1, "relu6"
        )
        return graph.multiply(x, graph.multiply(gate, graph.constant(np.array([1 / 6]))))

    def _folded(self, name: str, norm: str) -> tuple[Array, Array]:
        """A convolution's kernel and bias, with the batch norm after it folded in."""
        scale, shift, mean, variance = (
            self._weights[f"{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = scale / np.sqrt(variance + _BATCH_NORM_EPSILON)
        return self._weights[f"{name}.weight"] * gain[:, None, None, None], shift - mean * gain
