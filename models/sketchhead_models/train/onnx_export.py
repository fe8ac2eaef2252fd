"""Write a network as ONNX, and read its weights back to go on training."""

import warnings
from collections.abc import Sequence

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxscript import optimizer
from torch import Tensor, nn

HALF = ".half"
SMALLEST_HALVED = 2048  # values; normalisation statistics keep their precision


class _Outputs(nn.Module):
    def __init__(self, network: nn.Module, names: Sequence[str]) -> None:
        super().__init__()
        self.network, self.names = network, names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        result = self.network(*inputs)
        return tuple(getattr(result, name) for name in self.names) if hasattr(result, "_fields") else result


def to_onnx(
    network: nn.Module,
    examples: dict[str, Tensor],
    outputs: Sequence[str],
    *,
    free: Sequence[Sequence[int]] = (),
    halve: bool = True,
) -> bytes:
    """`free` lists the axes of each input that may have any size.

    Weights are stored in half precision under their own names; ONNX Runtime widens them on loading.
    """
    shapes = tuple(dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in free)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Outputs(network, outputs).cpu().eval(), tuple(examples.values()), input_names=list(examples),
            output_names=list(outputs), dynamic_shapes=(shapes,) if free else None, opset_version=18,
            optimize=False, verbose=False,
        )  # fmt: skip
    assert program is not None
    # The exporter computes a zero bias at run time, which keeps ONNX Runtime from fusing each convolution.
    for node in program.model.graph:
        if (
            node.op_type == "Conv"
            and len(node.inputs) > 2
            and (bias := node.inputs[2]) is not None
            and not bias.is_initializer()
        ):
            node.replace_input_with(2, None)
    optimizer.remove_unused_nodes(program.model)
    model = program.model_proto
    # These hold the source code's paths on the machine that exported it.
    for part in (model.graph, *model.graph.node, *model.graph.input, *model.graph.output, *model.graph.initializer):
        del part.metadata_props[:]
    del model.graph.value_info[:]
    for weight in model.graph.initializer:
        values, name = numpy_helper.to_array(weight), weight.name
        if halve and values.size >= SMALLEST_HALVED and values.dtype == np.float32:
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), name + HALF))
            model.graph.node.insert(0, helper.make_node("Cast", [name + HALF], [name], to=onnx.TensorProto.FLOAT))
    return model.SerializeToString()


def load_weights(network: nn.Module, content: bytes) -> None:
    """The reverse of `to_onnx`. Parts that the outputs did not need stay as they are."""
    weights = {
        weight.name.removeprefix("network.").removesuffix(HALF): torch.tensor(numpy_helper.to_array(weight))
        for weight in onnx.load_from_string(content).graph.initializer
    }
    network.load_state_dict({name: weights.get(name, own) for name, own in network.state_dict().items()})
