"""Open a network on the chosen device."""

import os
from collections.abc import Sequence
from typing import Protocol

import onnxruntime

from sketchhead import device
from sketchhead.arrays import Array
from sketchhead.threads import cores

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


class Session(Protocol):
    def run(self, names: Sequence[str], inputs: dict[str, Array], /) -> list[Array]: ...


# Zero leaves it to ONNX Runtime, which counts the whole machine's cores.
_threads = 0 if cores() == os.cpu_count() else cores()


def use_threads(count: int) -> None:
    """For each network that is opened from now on."""
    global _threads
    _threads = count


def _open(content: bytes) -> Session:
    on_cuda = device.current() == "cuda" and CUDA in onnxruntime.get_available_providers()
    if (place := device.torch_device()) and not on_cuda:
        from sketchhead.gpu.graph import Graph

        return Graph(content, place)
    options = onnxruntime.SessionOptions()
    # Threads that spin after a pass would take the cores from the fit that follows it.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.intra_op_num_threads = _threads
    options.log_severity_level = 3
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(content, options, providers=[CUDA] * on_cuda + [CPU])


class Network:
    """It follows the choice of device."""

    def __init__(self, content: bytes) -> None:
        self._content, self._sessions = content, {device.current(): _open(content)}

    def on_device(self, names: Sequence[str], inputs: dict[str, Array]) -> list[Array]:
        """Where Torch runs it, inputs may be tensors, and outputs are, so that they can go on to another network."""
        if (name := device.current()) not in self._sessions:
            self._sessions[name] = _open(self._content)
        if isinstance(session := self._sessions[name], onnxruntime.InferenceSession):
            return session.run(names, {given: device.to_numpy(values) for given, values in inputs.items()})
        return session.run(names, inputs)

    def run(self, names: Sequence[str], inputs: dict[str, Array], /) -> list[Array]:
        return [device.to_numpy(output) for output in self.on_device(names, inputs)]
