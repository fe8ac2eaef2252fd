"""Record work once as a CUDA graph. Our steps are so small that starting each from Python outlasts doing it."""

import threading
import warnings
from collections.abc import Callable, Sequence
from typing import TypeAlias

import torch
from torch import Tensor

from sketchhead.arrays import Array

Work: TypeAlias = Callable[..., Sequence[Tensor]]
RECORDING_DEVICES = ("cuda",)
TOLERANCE = 1e-3
_recording = threading.Lock()  # Torch records one graph at a time


def record(work: Callable[[], Sequence[Tensor]]) -> tuple[Callable[[], object], Sequence[Tensor]]:
    """A way to do `work` again, and the tensors that it then writes."""
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with _recording:
        # Libraries set themselves up for each stream, which they may not do during a recording.
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            work()
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            outputs = work()
    return graph.replay, outputs


class Replay:
    """`work`, on inputs whose shapes never change. It must neither read from the card nor copy to it."""

    def __init__(self, work: Work, shapes: Sequence[Sequence[int]], device: str) -> None:
        self._work, self._in_use = work, threading.Lock()
        self._inputs = [torch.zeros(tuple(shape), device=device) for shape in shapes]
        self._recorded: tuple[Callable[[], object], Sequence[Tensor]] | None = None
        self._calls, self._may_record = 0, device in RECORDING_DEVICES

    def _record(self, expected: Sequence[Tensor]) -> None:
        try:
            again, outputs = record(lambda: self._work(*self._inputs))
            again()
            torch.testing.assert_close(list(outputs), list(expected), rtol=TOLERANCE, atol=TOLERANCE)
            self._recorded = again, outputs
        except (RuntimeError, AssertionError) as error:
            warnings.warn(f"CUDA graphs do not work here, so the GPU will be slower: {error}", stacklevel=1)

    def __call__(self, *inputs: Array) -> list[Tensor]:
        with self._in_use:
            for own, given in zip(self._inputs, inputs, strict=True):
                own.copy_(given if isinstance(given, Tensor) else torch.from_numpy(given.copy()))
            if self._recorded:
                again, outputs = self._recorded
                again()
            else:
                outputs, self._calls = self._work(*self._inputs), self._calls + 1
                # What is done only once is not worth recording.
                if self._may_record and self._calls == 2:
                    self._record(outputs)
            return [output.clone() for output in outputs]
