"""Run the shipped ONNX files in Torch, for where ONNX Runtime has no CUDA provider.

Whatever follows from the inputs' shapes is worked out once, so that the rest never waits for the card and can be
replayed. That is float32: int8 weights are widened once, and activations are not rounded.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor

from sketchhead.arrays import Array
from sketchhead.gpu.operators import OPERATORS
from sketchhead.gpu.replay import Replay

REMEMBERED_SHAPES = 8
READ_FOR_VALUES = {"Shape": 0, "CastLike": 1}  # these look only at the shape or type of any further input


class _Step(NamedTuple):
    kind: str
    operator: Callable[..., Any]
    inputs: list[str]
    outputs: list[str]

    def take(self, values: dict[str, Any]) -> None:
        result = self.operator(*(values[name] for name in self.inputs))
        values.update(zip(self.outputs, result if len(self.outputs) > 1 else [result], strict=True))


def _needed(steps: list[_Step], names: Sequence[str]) -> list[_Step]:
    wanted, kept = set(names), []
    for step in reversed(steps):
        if wanted.intersection(step.outputs):
            wanted.update(step.inputs)
            kept.append(step)
    return kept[::-1]


class Graph:
    """It is called as ONNX Runtime's sessions are, but also takes tensors, and gives them."""

    def __init__(self, content: bytes, device: str) -> None:
        graph, self._device = onnx.load_from_string(content).graph, "cpu"
        known: dict[str, Any] = {"": None} | {weight.name: self._tensor(weight) for weight in graph.initializer}
        self._steps: list[_Step] = []
        own: dict[str, Callable[..., Any]] = {
            "Cast": self._cast,
            "Expand": self._expand,
            "Constant": lambda **given: self._tensor(*given.values()),
        }
        for node in graph.node:
            how = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
            step = _Step(node.op_type, partial((OPERATORS | own)[node.op_type], **how), [*node.input], [*node.output])
            if all(name in known for name in node.input):
                step.take(known)
            else:
                self._steps.append(step)
        scales = {step.inputs[2] for step in self._steps if step.kind == "Resize"}
        self._known = {name: known[name] for step in self._steps for name in step.inputs if name in known}
        self._device, self._plan = device, lru_cache(REMEMBERED_SHAPES)(self._planned)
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

    def _planned(self, names: tuple[str, ...], shapes: tuple[tuple[str, tuple[int, ...]], ...]) -> Replay:
        given = {name: torch.zeros(shape, device=self._device) for name, shape in shapes}
        values, varying, steps, order = self._known | given, set(given), [], list(given)
        for step in _needed(self._steps, names):
            step.take(values)
            if varying.intersection(step.inputs[: READ_FOR_VALUES.get(step.kind)]):
                varying.update(step.outputs)
                steps.append(step)
        fixed = {name: values[name] for step in steps for name in step.inputs if name not in varying}
        rows = {step.inputs[1] for step in steps if step.kind == "Gather"}
        for name, value in fixed.items():
            # Single numbers were kept on the CPU until now, since some of them give sizes.
            if value is not None and (name in rows if value.ndim else value.is_floating_point()):
                fixed[name] = value.to(self._device)

        def work(*inputs: Tensor) -> list[Tensor]:
            found = fixed | dict(zip(order, inputs, strict=True))
            for step in steps:
                step.take(found)
            return [found[name] for name in names]

        return Replay(work, [shape for _, shape in shapes], self._device)

    def run(self, names: Sequence[str], inputs: dict[str, Array], /) -> list[Tensor]:
        shapes = tuple((name, tuple(given.shape)) for name, given in inputs.items())
        return self._plan(tuple(names), shapes)(*inputs.values())
