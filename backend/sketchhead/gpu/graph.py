"""Run the shipped ONNX files in Torch, for where ONNX Runtime has no CUDA provider.

Shapes, indices and single numbers stay on the CPU, so that nothing waits for the card. Everything else is float32 on
the device: int8 weights are widened once, and activations are not rounded.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor
from torch.nn import functional

from sketchhead.arrays import Array


def _convolve(x: Tensor, kernel: Tensor, bias: Tensor | None = None, **how: Any) -> Tensor:
    return functional.conv2d(x, kernel, bias, how["strides"], how["pads"][:2], how["dilations"], how["group"])


def _slice(x: Tensor, starts: Tensor, ends: Tensor, axes: Tensor, steps: Tensor | None = None) -> Tensor:
    strides = [1] * len(axes) if steps is None else steps.tolist()
    for start, end, axis, step in zip(starts.tolist(), ends.tolist(), axes.tolist(), strides, strict=True):
        kept = range(x.shape[axis])[start:end:step]
        x = (
            x.narrow(axis, min(kept, default=0), len(kept))
            if abs(step) == 1
            else x.index_select(axis, torch.arange(kept.start, kept.stop, step, device=x.device))
        )
        x = x.flip(axis) if step == -1 else x
    return x


def _reshape(x: Tensor, shape: Tensor, allowzero: int = 0) -> Tensor:
    return x.reshape([size if size or allowzero else x.shape[n] for n, size in enumerate(shape.tolist())])


def _resize(x: Tensor, _region: None, scales: Tensor, **how: Any) -> Tensor:
    return functional.interpolate(
        x, scale_factor=scales.tolist()[2:], mode="bilinear" if how["mode"] == b"linear" else "nearest"
    )


def _reduce(reduction: Callable[..., Tensor], x: Tensor, axes: Tensor, keepdims: int = 1, **_: Any) -> Tensor:
    return reduction(x, axes.tolist(), keepdim=bool(keepdims))


def _pad(x: Tensor, pads: Tensor, **_: Any) -> Tensor:
    return functional.pad(x, pads.reshape(2, -1).T.flip(0).flatten().tolist())


def _divide(a: Tensor, b: Tensor) -> Tensor:
    return a.div(b, rounding_mode=None if a.is_floating_point() else "trunc")


OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": torch.add, "Sub": torch.sub, "Mul": torch.mul, "Div": _divide, "Pow": torch.pow, "Equal": torch.eq,
    "Max": torch.maximum, "Min": torch.minimum, "MatMul": torch.matmul, "Erf": torch.erf, "Exp": torch.exp,
    "Sqrt": torch.sqrt, "Reciprocal": torch.reciprocal, "Relu": torch.relu, "Sigmoid": torch.sigmoid,
    "Conv": _convolve, "Slice": _slice, "Reshape": _reshape, "Resize": _resize, "Pad": _pad,
    "ReduceMean": partial(_reduce, torch.mean), "ReduceSum": partial(_reduce, torch.sum),
    "AveragePool": lambda x, **how: functional.avg_pool2d(x, how["kernel_shape"], how["strides"], how["pads"][:2]),
    "MaxPool": lambda x, **how: functional.max_pool2d(x, how["kernel_shape"], how["strides"], how["pads"][:2]),
    "BatchNormalization": lambda x, gain, shift, mean, variance, epsilon, **_: functional.batch_norm(
        x, mean, variance, gain, shift, eps=epsilon
    ),
    "LayerNormalization": lambda x, gain, shift=None, *, axis, epsilon, **_: functional.layer_norm(
        x, x.shape[axis:], gain, shift, eps=epsilon
    ),
    "LeakyRelu": lambda x, alpha: functional.leaky_relu(x, alpha),
    "Softmax": lambda x, axis: x.softmax(axis),
    "LogSoftmax": lambda x, axis: x.log_softmax(axis),
    "Gemm": lambda x, weight, bias, **_: functional.linear(x, weight, bias),
    "DepthToSpace": lambda x, blocksize, **_: functional.pixel_shuffle(x, blocksize),
    "Identity": lambda x: x,
    "CastLike": lambda x, like: x.to(like),
    "Shape": lambda x, start=0, end=None: torch.tensor(x.shape[start:end], dtype=torch.int64),
    "Range": lambda *bounds: torch.arange(*(bound.item() for bound in bounds)),
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Gather": lambda x, index, axis=0: x[(slice(None),) * (axis % x.ndim) + (index,)],
    "Transpose": lambda x, perm: x.permute(perm),
    "Squeeze": lambda x, axes=None: x.squeeze() if axes is None else x.squeeze(axes.tolist()),
    "Unsqueeze": lambda x, axis: x.unsqueeze(axis.item()),
    "SplitToSequence": lambda x, sizes, axis, **_: x.split(sizes.tolist(), axis),
    "SequenceAt": lambda parts, number: parts[number.item()],
    "DynamicQuantizeLinear": lambda x: (x, x.new_ones(()), x.new_zeros(())),
    # Weights are quantised evenly about zero.
    "MatMulInteger": lambda a, b, *_: a @ b,
}  # fmt: skip


class Graph:
    """It is called as ONNX Runtime's sessions are."""

    def __init__(self, content: bytes, device: str) -> None:
        graph, self._device = onnx.load_from_string(content).graph, "cpu"
        known: dict[str, Any] = {"": None} | {weight.name: self._tensor(weight) for weight in graph.initializer}
        self._steps: list[tuple[Callable[..., Any], list[str], list[str]]] = []
        own: dict[str, Callable[..., Any]] = {
            "Cast": self._cast,
            "Expand": self._expand,
            "Constant": lambda **given: self._tensor(*given.values()),
        }
        for node in graph.node:
            how = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
            step = partial((OPERATORS | own)[node.op_type], **how), [*node.input], [*node.output]
            if all(name in known for name in node.input):
                _take_step(known, *step)
            else:
                self._steps.append(step)
        scales = {node.input[2] for node in graph.node if node.op_type == "Resize"}
        self._known = {name: known[name] for _, inputs, _ in self._steps for name in inputs if name in known}
        self._device = device
        for name, value in self._known.items():
            if value is not None and value.ndim and value.is_floating_point() and name not in scales:
                self._known[name] = value.to(device)

    def _tensor(self, values: Any) -> Tensor:
        tensor = torch.tensor(numpy_helper.to_array(values).copy() if isinstance(values, onnx.TensorProto) else values)
        return tensor if tensor.dtype == torch.int64 else tensor.to(self._device, torch.float32)

    def _cast(self, x: Tensor, to: int) -> Tensor:
        return x.long() if to == onnx.TensorProto.INT64 else x.to(self._device, torch.float32)

    def _expand(self, x: Tensor, shape: Tensor) -> Tensor:
        return x.to(self._device if x.is_floating_point() else "cpu").expand(
            torch.broadcast_shapes(x.shape, shape.tolist())
        )

    @torch.inference_mode()
    def on_device(self, names: Sequence[str], inputs: dict[str, Array]) -> list[Tensor]:
        values = self._known | {name: self._tensor(np.ascontiguousarray(given)) for name, given in inputs.items()}
        for step in self._steps:
            _take_step(values, *step)
        return [values[name] for name in names]

    def run(self, names: Sequence[str], inputs: dict[str, Array], /) -> list[Array]:
        return [output.cpu().numpy() for output in self.on_device(names, inputs)]


def _take_step(values: dict[str, Any], operator: Callable[..., Any], inputs: list[str], outputs: list[str]) -> None:
    result = operator(*(values[name] for name in inputs))
    values.update(zip(outputs, result if len(outputs) > 1 else [result], strict=True))
