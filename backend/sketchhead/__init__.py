"""Turn a drawing of a face into a rigged 3D head.

>>> head = sketchhead.reconstruct("face.png")
>>> sketchhead.save(head, "face.glb")
"""

from sketchhead.device import use_device
from sketchhead.editing.edit import edit
from sketchhead.errors import (
    InstallError,
    NoFaceError,
    OutputError,
    SketchHeadError,
    TooLargeError,
    UnreadableError,
)
from sketchhead.head.head import Head
from sketchhead.options import Look, Options, Sketch
from sketchhead.output.head_file import load
from sketchhead.output.saving import save
from sketchhead.pipeline import reconstruct, reconstruct_all
from sketchhead.render.camera import Camera
from sketchhead.render.views import camera_for, render_head
from sketchhead.splat.build import splats_of
from sketchhead.splat.puppet import Puppet

__all__ = [
    "Camera",
    "Head",
    "InstallError",
    "Look",
    "NoFaceError",
    "Options",
    "OutputError",
    "Puppet",
    "Sketch",
    "SketchHeadError",
    "TooLargeError",
    "UnreadableError",
    "camera_for",
    "edit",
    "load",
    "reconstruct",
    "reconstruct_all",
    "render_head",
    "save",
    "splats_of",
    "use_device",
]
