"""The head's UV square as texels, and displacement as textures. Row 0 is the top, where v is 1."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import triangulate
from sketchhead.head.model import MATERIALS, HeadModel
from sketchhead.render.raster import Raster, rasterise

MAP_SIZE = 512
DISPLACEMENT_RANGE = 0.008  # metres from black to white; level 128 is the undisturbed skin


@dataclass(frozen=True)
class Texels:
    raster: Raster
    triangles: Array  # of the outer skin, by vertex

    def bake(self, values: Array) -> Array:
        """Per-vertex `values` (V, C) as a map (MAP_SIZE, MAP_SIZE, C)."""
        return self.raster.interpolate(self.triangles, values)


@cache
def texels(model: HeadModel) -> Texels:
    places = np.c_[(model.uv * (1, -1) + (0, 1)) * MAP_SIZE - 0.5, np.zeros(len(model.uv))]
    outer = model.uv_quads[model.quad_materials == MATERIALS.index("skin")]
    return Texels(rasterise(places, triangulate(outer), MAP_SIZE, MAP_SIZE), model.outer_triangles)


def _slopes(picture: Array) -> tuple[Array, Array]:
    """Change for each texel along u and along v."""
    return cv2.Sobel(picture, -1, 1, 0, scale=1 / 8), cv2.Sobel(picture, -1, 0, 1, scale=-1 / 8)


@cache
def _metric(model: HeadModel) -> tuple[Array, Array, Array]:
    """A texel's width and height in metres, and its shear."""
    along_u, along_v = _slopes(texels(model).bake(model.flame.template))
    width = np.linalg.norm(along_u, axis=2) + 1e-6
    shear = (along_u * along_v).sum(2) / width**2
    return width, np.linalg.norm(along_v - shear[..., None] * along_u, axis=2) + 1e-6, shear


def normal_map(model: HeadModel, displacement: Array) -> Array:
    """Tangent-space normals as uint8 RGB, with green up as Blender and glTF expect."""
    width, height, shear = _metric(model)
    along_u, along_v = _slopes(displacement)
    x, y = -along_u / width, (shear * along_u - along_v) / height
    z = 1 / np.sqrt(1 + x * x + y * y)
    return cv2.convertScaleAbs(cv2.merge([x * z, y * z, z]), alpha=127, beta=128)


def displacement_map(displacement: Array) -> Array:
    return np.clip(np.rint(128 + displacement * (255 / DISPLACEMENT_RANGE)), 0, 255).astype(np.uint8)
