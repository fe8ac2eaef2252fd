"""Check that this installation works."""

import platform
from argparse import ArgumentParser, Namespace
from importlib import metadata

from sketchhead import pipeline
from sketchhead.errors import InstallError

LIBRARIES = ("sketchhead", "numpy", "onnxruntime", "onnxruntime-gpu", "opencv-python-headless", "pillow")


def add_arguments(parser: ArgumentParser) -> None:
    """It takes none."""


def run(arguments: Namespace) -> int:
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    versions = {name: found.version for name in LIBRARIES for found in metadata.distributions(name=name)}
    for name, version in versions.items():
        print(name, version)
    if {"onnxruntime", "onnxruntime-gpu"} <= versions.keys():
        raise InstallError("onnxruntime and onnxruntime-gpu break each other. Uninstall both, then install one.")
    pipeline.warm_up()
    print("The head model and the networks are whole, and they run.")
    return 0
