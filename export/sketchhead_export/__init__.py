"""File formats, on plain arrays."""

from sketchhead_export.colour import to_linear, to_srgb
from sketchhead_export.files import write_atomically
from sketchhead_export.glb import encode_glb
from sketchhead_export.mesh import Material, Mesh, Rig, Skeleton, Texture, textures_of
from sketchhead_export.obj import encode_mtl, encode_obj, encode_texture
from sketchhead_export.ply import encode_ply
from sketchhead_export.splats import Splats, encode_splat_glb, encode_splat_ply, encode_spz

__all__ = [
    "Material",
    "Mesh",
    "Rig",
    "Skeleton",
    "Splats",
    "Texture",
    "encode_glb",
    "encode_mtl",
    "encode_obj",
    "encode_ply",
    "encode_splat_glb",
    "encode_splat_ply",
    "encode_spz",
    "encode_texture",
    "textures_of",
    "to_linear",
    "to_srgb",
    "write_atomically",
]  # fmt: skip
