"""Y: three ResNet-50 passes at 224 pixels in ONNX Runtime, our reading of Sketch-1-to-3's encoders."""

import io
from collections.abc import Callable
from functools import partial

import numpy as np
import onnxruntime
from onnx import NodeProto, TensorProto, helper, numpy_helper, save_model

STAGES = ((3, 64, 1), (4, 128, 2), (6, 256, 2), (3, 512, 2))  # blocks, width, stride


def resnet50() -> bytes:
    """With random weights and its normalisation folded in, which takes the same time as the real one."""
    nodes: list[NodeProto] = []
    weights: list[TensorProto] = []
    rng = np.random.default_rng(0)

    def node(kind: str, *inputs: str, **settings: object) -> str:
        nodes.append(helper.make_node(kind, inputs, [f"n{len(nodes)}"], **settings))  # type: ignore[arg-type]
        return nodes[-1].output[0]

    def convolve(source: str, inputs: int, outputs: int, size: int, stride: int = 1) -> str:
        kernel = rng.standard_normal((outputs, inputs, size, size), np.float32) / np.float32(size * inputs**0.5)
        for values in (kernel, np.zeros(outputs, np.float32)):
            weights.append(numpy_helper.from_array(values, f"w{len(weights)}"))
        return node("Conv", source, weights[-2].name, weights[-1].name, strides=[stride] * 2, pads=[size // 2] * 4)

    relu = partial(node, "Relu")
    features = node(
        "MaxPool", relu(convolve("picture", 3, 64, 7, 2)), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4
    )
    channels = 64
    for blocks, width, first_stride in STAGES:
        for block in range(blocks):
            stride = 1 if block else first_stride
            branch = relu(convolve(relu(convolve(features, channels, width, 1)), width, width, 3, stride))
            shortcut = features if block else convolve(features, channels, 4 * width, 1, stride)
            features, channels = relu(node("Add", convolve(branch, width, 4 * width, 1), shortcut)), 4 * width
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
        for name, shape in (("picture", [1, 3, 224, 224]), (node("GlobalAveragePool", features), [1, channels, 1, 1]))
    ]
    graph = helper.make_graph(nodes, "resnet50", ends[0], ends[1], weights)
    stream = io.BytesIO()
    save_model(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9), stream)
    return stream.getvalue()


def yardstick() -> Callable[[], object]:
    session = onnxruntime.InferenceSession(resnet50(), providers=["CPUExecutionProvider"])
    picture = np.random.default_rng(0).random((1, 3, 224, 224), np.float32)
    return lambda: [session.run(None, {"picture": picture}) for _ in range(3)]
