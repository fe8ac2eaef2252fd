"""Where networks run and splats are drawn. The choice is in the environment, so that a batch's processes share it."""

import importlib
import importlib.util
import os
import shutil
from functools import cache

import numpy as np

from sketchhead.arrays import Array
from sketchhead.errors import InstallError

VARIABLE = "SKETCHHEAD_DEVICE"
# The last is the GPU backend's own code on the CPU, for checking it where there is no card.
DEVICES = ("auto", "cpu", "cuda", "torch")
GPU_LIBRARIES = ("gsplat", "torch", "onnx")
MOST_PROCESSES = 16  # each takes over half a gigabyte
CARD_BYTES_EACH = 2 * 10**9  # a generous guess: each has its own CUDA context and networks


def _obstacle(libraries: tuple[str, ...], needs_card: bool) -> str | None:
    if lacking := [name for name in libraries if importlib.util.find_spec(name) is None]:
        return f"it needs {', '.join(lacking)}. Run: pip install '.[gpu]'"
    torch = importlib.import_module("torch")
    if not needs_card or torch.cuda.is_available():
        return None
    if torch.version.cuda is None:
        return "this Torch was built without CUDA. Install a CUDA build, from pytorch.org"
    return f"no NVIDIA card answers. Check `nvidia-smi`, and that its driver runs CUDA {torch.version.cuda}"


@cache
def why_no_cuda() -> str | None:
    return _obstacle(GPU_LIBRARIES, needs_card=True)


@cache
def _resolved(name: str) -> str:
    if name not in DEVICES:
        raise InstallError(f"The device is one of {', '.join(DEVICES)}, not {name!r}. Check {VARIABLE}.")
    if name == "auto":
        # Importing Torch takes longer than making a head, so a machine with no driver is spared it.
        return "cuda" if shutil.which("nvidia-smi") and not why_no_cuda() else "cpu"
    if name != "cpu" and (obstacle := why_no_cuda() if name == "cuda" else _obstacle(GPU_LIBRARIES[1:], False)):
        raise InstallError(f"The device {name} cannot be used: {obstacle}.")
    return name


def current() -> str:
    return _resolved(os.environ.get(VARIABLE) or "auto")


def use_device(name: str) -> str:
    """Run on "auto", "cpu" or "cuda" from now on. Returns what that came to, in words."""
    _resolved(name)
    os.environ[VARIABLE] = name
    return described()


def described() -> str:
    if current() == "cuda":
        return f"CUDA, on {importlib.import_module('torch').cuda.get_device_name()}"
    return "the CPU" if current() == "cpu" else "the CPU, through Torch"


def room_for_processes() -> int:
    """How many may share the device."""
    if current() != "cuda":
        return MOST_PROCESSES
    return min(importlib.import_module("torch").cuda.mem_get_info()[0] // CARD_BYTES_EACH, MOST_PROCESSES)


def torch_device() -> str | None:
    return {"cuda": "cuda", "torch": "cpu"}.get(current())


def on_device(values: Array) -> Array:
    """NumPy `values` in single precision or as indices, and as a tensor unless the device is the plain CPU."""
    values = np.array(values, np.float32 if values.dtype.kind == "f" else np.int64, order="C")
    return values if current() == "cpu" else importlib.import_module("torch").from_numpy(values).to(torch_device())


def to_numpy(values: Array) -> Array:
    return values if isinstance(values, np.ndarray) else values.cpu().numpy()
