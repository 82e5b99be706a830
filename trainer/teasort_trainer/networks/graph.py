"""Write a float32 .tflite graph, one operator at a time. Tensors are (1, rows, columns, channels)."""

from typing import Any, Literal, NamedTuple

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from teasort.arrays import Array

Activation = Literal["none", "relu", "relu6", "hard_swish"]

_FUSED = {"relu": schema.ActivationFunctionType.RELU, "relu6": schema.ActivationFunctionType.RELU6}


class Tensor(NamedTuple):
    number: int
    shape: tuple[int, ...]


class Graph:
    def __init__(self, side_px: int) -> None:
        self._tensors: list[Any] = []
        self._buffers = [schema.BufferT()]  # the first stands for no data
        self._operators: list[Any] = []
        self._codes: list[int] = []
        self.input = self._tensor((1, side_px, side_px, 3))

    def convolve(
        self, x: Tensor, weights: Array, bias: Array, stride: int = 1, activation: Activation = "none"
    ) -> Tensor:
        """`weights` are in PyTorch's order, (out, in, rows, columns); one input channel means depthwise."""
        channels, inputs, side, _ = weights.shape
        shape = (1, *(-(-size // stride) for size in x.shape[1:3]), channels)
        padding = schema.Padding.SAME
        if stride > 1:  # PyTorch pads both sides alike, where SAME would pad one more than the other
            margin, padding = side // 2, schema.Padding.VALID
            margins = self.constant(np.array([[0, 0], [margin] * 2, [margin] * 2, [0, 0]], np.int32))
            x = self._apply(
                "PAD", [x, margins], (1, *(size + 2 * margin for size in x.shape[1:3]), x.shape[3])
            )
        options = {
            "padding": padding,
            "strideH": stride,
            "strideW": stride,
            "fusedActivationFunction": _FUSED.get(activation, 0),
        }
        if inputs == 1:
            operands = [x, self.constant(weights.transpose(1, 2, 3, 0)), self.constant(bias)]
            y = self._apply(
                "DEPTHWISE_CONV_2D", operands, shape, "DepthwiseConv2DOptions", depthMultiplier=1, **options
            )
        else:
            operands = [x, self.constant(weights.transpose(0, 2, 3, 1)), self.constant(bias)]
            y = self._apply("CONV_2D", operands, shape, "Conv2DOptions", **options)
        return self._apply("HARD_SWISH", [y], shape) if activation == "hard_swish" else y

    def add(self, x: Tensor, y: Tensor) -> Tensor:
        return self._apply("ADD", [x, y], x.shape, "AddOptions")

    def multiply(self, x: Tensor, y: Tensor) -> Tensor:
        return self._apply("MUL", [x, y], x.shape, "MulOptions")

    def mean(self, x: Tensor) -> Tensor:
        axes = self.constant(np.array([1, 2], np.int32))
        return self._apply("MEAN", [x, axes], (1, 1, 1, x.shape[3]), "ReducerOptions", keepDims=True)

    def maximum(self, x: Tensor) -> Tensor:
        window = {"filterHeight": x.shape[1], "filterWidth": x.shape[2], "strideH": 1, "strideW": 1}
        return self._apply(
            "MAX_POOL_2D", [x], (1, 1, 1, x.shape[3]), "Pool2DOptions", padding=schema.Padding.VALID, **window
        )

    def join(self, parts: list[Tensor]) -> Tensor:
        while len(parts) > 1:  # in fours, which is the most that XNNPACK joins in every version
            shape = (1, 1, 1, sum(part.shape[3] for part in parts[:4]))
            parts = [
                self._apply("CONCATENATION", parts[:4], shape, "ConcatenationOptions", axis=3),
                *parts[4:],
            ]
        return parts[0]

    def constant(self, values: Array) -> Tensor:
        is_integer = values.dtype == np.int32
        buffer = schema.BufferT()
        buffer.data = np.frombuffer(values.astype("<i4" if is_integer else "<f4").tobytes(), np.uint8)
        self._buffers.append(buffer)
        kind = schema.TensorType.INT32 if is_integer else schema.TensorType.FLOAT32
        return self._tensor(values.shape, kind, len(self._buffers) - 1)

    def to_bytes(self, output: Tensor) -> bytes:
        subgraph = _filled(
            "SubGraphT",
            tensors=self._tensors,
            operators=self._operators,
            inputs=[self.input.number],
            outputs=[output.number],
        )
        codes = [
            _filled("OperatorCodeT", builtinCode=code, deprecatedBuiltinCode=code) for code in self._codes
        ]
        model = _filled("ModelT", version=3, operatorCodes=codes, subgraphs=[subgraph], buffers=self._buffers)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def _tensor(
        self, shape: tuple[int, ...], kind: int = schema.TensorType.FLOAT32, buffer: int = 0
    ) -> Tensor:
        number = len(self._tensors)
        self._tensors.append(
            _filled("TensorT", shape=list(shape), type=kind, buffer=buffer, name=f"t{number}")
        )
        return Tensor(number, shape)

    def _apply(
        self, name: str, inputs: list[Tensor], shape: tuple[int, ...], table: str = "", **options: object
    ) -> Tensor:
        if (code := getattr(schema.BuiltinOperator, name)) not in self._codes:
            self._codes.append(code)
        output = self._tensor(shape)
        operator = _filled(
            "OperatorT",
            opcodeIndex=self._codes.index(code),
            inputs=[x.number for x in inputs],
            outputs=[output.number],
        )
        if table:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, table)
            operator.builtinOptions = _filled(f"{table}T", **options)
        self._operators.append(operator)
        return output


def _filled(kind: str, **fields: object) -> Any:
    record = getattr(schema, kind)()
    vars(record).update(fields)
    return record
