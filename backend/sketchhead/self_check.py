"""Check that this installation works, for `sketchhead doctor` and the add-on's preferences."""

import platform
from importlib import metadata
from os import PathLike

from sketchhead import device, pipeline
from sketchhead.errors import InstallError
from sketchhead.options import Options

LIBRARIES = (
    "sketchhead",
    "numpy",
    "onnxruntime",
    "onnxruntime-gpu",
    "opencv-python-headless",
    "pillow",
    "numba",
    "torch",
    "gsplat",
)


def self_check(flame: str | PathLike[str] | None = None) -> list[str]:
    """Lines of a report. A fault is raised."""
    versions = {name: found.version for name in LIBRARIES for found in metadata.distributions(name=name)}
    if {"onnxruntime", "onnxruntime-gpu"} <= versions.keys():
        raise InstallError("onnxruntime and onnxruntime-gpu break each other. Uninstall both, then install one.")
    pipeline.warm_up()
    pipeline.head_model(Options(flame=flame))
    return [
        f"Python {platform.python_version()} on {platform.system()} {platform.machine()}",
        *(f"{name} {version}" for name, version in versions.items()),
        f"Running on {device.described()}."
        + (f" CUDA cannot be used: {why}." if (why := device.why_no_cuda()) else ""),
        *(["The FLAME file can be used."] if flame else []),
        "The head model and the networks are whole, and they run.",
    ]
