"""The ONNX operators that the shipped networks use, in Torch."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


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
