"""Displacement as textures."""

from functools import cache

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.head.model import HeadModel
from sketchhead.head.texels import texels

MAP_SIZE = 512
SMALLEST_TEXEL = 2e-5  # metres; the padding round an island has no size of its own
DISPLACEMENT_RANGE = 0.008  # metres from black to white; level 128 is the undisturbed skin


def _slopes(picture: Array) -> tuple[Array, Array]:
    """Change for each texel along u and along v."""
    return cv2.Sobel(picture, -1, 1, 0, scale=1 / 8), cv2.Sobel(picture, -1, 0, 1, scale=-1 / 8)


@cache
def _metric(model: HeadModel, size: int) -> tuple[Array, Array, Array]:
    """A texel's width and height in metres, and its shear."""
    along_u, along_v = _slopes(texels(model, size).bake(model.flame.template))
    width = np.linalg.norm(along_u, axis=2) + SMALLEST_TEXEL
    shear = (along_u * along_v).sum(2) / width**2
    return width, np.linalg.norm(along_v - shear[..., None] * along_u, axis=2) + SMALLEST_TEXEL, shear


def slope_map(model: HeadModel, displacement: Array) -> tuple[Array, Array]:
    """How far the normal leans along u and along v."""
    width, height, shear = _metric(model, len(displacement))
    along_u, along_v = _slopes(displacement)
    return -along_u / width, (shear * along_u - along_v) / height


def normal_map(model: HeadModel, displacement: Array) -> Array:
    """Tangent-space normals as uint8 RGB, with green up as Blender and glTF expect."""
    x, y = slope_map(model, displacement)
    z = 1 / np.sqrt(1 + x * x + y * y)
    return cv2.convertScaleAbs(cv2.merge([x * z, y * z, z]), alpha=127, beta=128)


def displacement_map(displacement: Array) -> Array:
    return np.clip(np.rint(128 + displacement * (255 / DISPLACEMENT_RANGE)), 0, 255).astype(np.uint8)
