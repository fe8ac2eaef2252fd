"""Turn a drawing of a face into a rigged 3D head.

>>> head = sketchhead.reconstruct("face.png")
>>> sketchhead.save(head, "face.glb")
"""

from sketchhead.errors import (
    InstallError,
    NoFaceError,
    OutputError,
    SketchHeadError,
    TooLargeError,
    UnreadableError,
)
from sketchhead.head.head import Head
from sketchhead.options import Options, Sketch
from sketchhead.pipeline import reconstruct, reconstruct_all
from sketchhead.saving import save

__all__ = [
    "Head",
    "InstallError",
    "NoFaceError",
    "Options",
    "OutputError",
    "Sketch",
    "SketchHeadError",
    "TooLargeError",
    "UnreadableError",
    "reconstruct",
    "reconstruct_all",
    "save",
]
