"""Open a network in ONNX Runtime."""

from collections.abc import Sequence
from typing import Protocol

import onnxruntime

from sketchhead.arrays import Array


class Session(Protocol):
    def run(self, names: Sequence[str], inputs: dict[str, Array], /) -> list[Array]: ...


def open_network(content: bytes) -> Session:
    options = onnxruntime.SessionOptions()
    # Threads that spin after a pass would take the cores from the fit that follows it.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 3
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
