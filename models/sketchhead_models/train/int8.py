"""Run an exported network's convolutions in int8, which on a CPU takes little over half the time."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from sketchhead.arrays import Array
from sketchhead_models.train.onnx_export import GAIN

IN_INT8 = ["Conv", "Add", "Relu", "MaxPool", "Resize"]


class _Examples(CalibrationDataReader):
    def __init__(self, batches: Iterable[dict[str, Array]]) -> None:
        self._batches = iter(batches)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._batches, None)


def _fold_normalisation(graph: onnx.GraphProto) -> dict[str, Array]:
    """Returns what `load_weights` needs to undo it."""
    weights, makers = {w.name: w for w in graph.initializer}, {node.output[0]: node for node in graph.node}
    undoing: dict[str, Array] = {}
    for node in [node for node in graph.node if node.op_type == "BatchNormalization"]:
        convolution = makers[node.input[0]]
        name, own = convolution.input[1], {name: numpy_helper.to_array(weights[name]) for name in node.input[1:]}
        scale, shift, mean, variance = own.values()
        gain = (scale / np.sqrt(variance + 1e-5)).astype(np.float32)[:, None, None, None]
        weights[name].CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights[name]) * gain, name))
        graph.initializer.append(numpy_helper.from_array(shift - mean * gain.ravel(), f"{name}.shift"))
        convolution.input[2:], convolution.output[0] = [f"{name}.shift"], node.output[0]
        graph.node.remove(node)
        undoing |= own | {name + GAIN: gain}
    return undoing


def in_int8(content: bytes, examples: Iterable[dict[str, Array]]) -> bytes:
    """Everything up to the last ReLU of a full-precision export. `examples` give the range of each layer."""
    model = onnx.load_from_string(content)
    undoing = _fold_normalisation(model.graph)
    last = max(number for number, node in enumerate(model.graph.node) if node.op_type == "Relu")
    logging.disable(logging.WARNING)  # it advises the folding that has just been done
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "network.onnx"
        # Seven bits, since eight overflow on processors without VNNI.
        quantize_static(
            model, path, _Examples(examples), op_types_to_quantize=IN_INT8, per_channel=True, reduce_range=True,
            activation_type=QuantType.QUInt8, nodes_to_exclude=[node.name for node in model.graph.node[last + 1 :]],
        )  # fmt: skip
        model = onnx.load(path)
    logging.disable(logging.NOTSET)
    del model.graph.value_info[:]
    model.graph.initializer.extend(numpy_helper.from_array(values, name) for name, values in undoing.items())
    return model.SerializeToString()
