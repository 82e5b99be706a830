"""The `embedding` descriptor: the output of a .tflite network."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from teasort.arrays import Array, Picture
from teasort.errors import TeasortError
from teasort.vision.cutout import Cutout

MOST_FEATURES = 4096


@dataclass(frozen=True)
class Network:
    """A network that takes one picture in R, G, B. A map at its output is averaged into a vector."""

    name: str
    content: bytes = field(repr=False)
    input_range: tuple[float, float] = (0, 255)  # of black and white, for a float input

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.name, self.content, self.input_range)  # an interpreter cannot be pickled

    def describe(self, cutouts: Sequence[Cutout]) -> Array:
        return np.array([self._run(cutout.picture) for cutout in cutouts])

    def _run(self, picture: Picture) -> Array:
        interpreter, source, sink = self._runtime
        _, *size, _ = source["shape"][[0, 2, 3, 1]] if source["shape"][3] != 3 else source["shape"]
        pixels: Array = cv2.cvtColor(cv2.resize(picture, size[::-1]), cv2.COLOR_BGR2RGB)
        if source["dtype"] == np.float32:
            black, white = self.input_range
            pixels = cv2.addWeighted(pixels, (white - black) / 255, pixels, 0, black, dtype=cv2.CV_32F)
        elif source["dtype"] == np.int8:
            pixels = (pixels ^ 0x80).view(np.int8)
        interpreter.set_tensor(
            source["index"], (pixels if source["shape"][3] == 3 else pixels.transpose(2, 0, 1))[None]
        )
        interpreter.invoke()
        output = interpreter.get_tensor(sink["index"])
        if output.ndim == 4 and output.size > max(output.shape):
            output = output.mean(axis=(1, 2) if output.shape[1] == output.shape[2] else (2, 3))
        return output.ravel().astype(np.float32, copy=False)

    @cached_property
    def _runtime(self) -> tuple[Any, dict[str, Any], dict[str, Any]]:
        try:
            interpreter = interpreter_class()(model_content=self.content, num_threads=1)
            with _without_stderr():  # it announces its delegate there, with no switch
                interpreter.allocate_tensors()
        except (ValueError, RuntimeError, SystemError) as error:
            raise TeasortError(
                f"{self.name}: not a .tflite network that runs here: {str(error).strip()}"
            ) from None
        (source, *others), sink = interpreter.get_input_details(), interpreter.get_output_details()[0]
        shape = source["shape"].tolist()
        if others or len(shape) != 4 or shape[0] != 1 or 3 not in (shape[1], shape[3]) or min(shape[1:]) < 3:
            raise TeasortError(
                f"{self.name}: must take one colour picture of a fixed size, but takes {shape}"
            )
        return interpreter, source, sink


def interpreter_class() -> Any:
    try:
        from ai_edge_litert.interpreter import Interpreter
    except ImportError:
        try:
            from tflite_runtime.interpreter import Interpreter
        except ImportError:
            raise TeasortError(
                "a network needs ai-edge-litert or tflite-runtime, and neither is installed"
            ) from None
    return Interpreter


@contextmanager
def _without_stderr() -> Iterator[None]:
    kept = os.dup(2)
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
