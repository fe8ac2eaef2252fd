"""File formats, on plain arrays."""

from sketchhead_export.files import write_atomically
from sketchhead_export.glb import encode_glb
from sketchhead_export.mesh import Material, Mesh, Rig
from sketchhead_export.obj import encode_mtl, encode_obj
from sketchhead_export.ply import encode_ply

__all__ = ["Material", "Mesh", "Rig", "encode_glb", "encode_mtl", "encode_obj", "encode_ply", "write_atomically"]
