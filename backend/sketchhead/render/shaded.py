"""Quick shaded pictures of a head, for contact sheets and measurements."""

import cv2
import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.detail.maps import MAP_SIZE
from sketchhead.geometry import triangulate, unit, vertex_normals
from sketchhead.head.materials import PALETTE
from sketchhead.head.model import HeadModel
from sketchhead.render.raster import Raster, rasterise

OVERSAMPLING = 2
# Direction (x right, y up, z towards the viewer) and strength.
LIGHTS = (((-0.45, 0.55, 0.7), 0.72), ((0.75, 0.05, 0.6), 0.24), ((0, 0, 1), 0.12))
AMBIENT = 0.18


def surface(model: HeadModel, pixels: Array, size: int, relief: Array | None) -> tuple[Raster, Array]:
    """The raster and normals (size, size, 3) of a head at `pixels` (V, 3), which have y down.

    `relief` is a displacement map, in the same pixels.
    """
    raster = rasterise(pixels, model.triangles, size, size)
    normals = raster.interpolate(model.triangles, vertex_normals(pixels * (1, -1, 1), model.quads))
    if relief is not None:
        places = raster.interpolate(triangulate(model.uv_quads), (model.uv * (1, -1) + (0, 1)) * MAP_SIZE - 0.5)
        heights = cv2.remap(relief.astype(np.float32), places, None, cv2.INTER_LINEAR)
        down, across = np.clip(np.gradient(heights), -1, 1) * normals[..., 2]
        normals[..., 0] -= across
        normals[..., 1] += down
    return raster, unit(normals)


def render_shaded(model: HeadModel, pixels: Array, size: int, relief: Array | None = None) -> Array:
    """An RGB picture on white, from the same arguments as `surface`."""
    pixels, relief = (pixels + 0.5) * OVERSAMPLING - 0.5, None if relief is None else relief * OVERSAMPLING
    raster, normals = surface(model, pixels, size * OVERSAMPLING, relief)
    light = AMBIENT + sum(power * np.maximum(normals @ unit(np.array(way, np.float32)), 0) for way, power in LIGHTS)
    # Places that lie deeper than their surroundings get less light.
    covered = (raster.triangle >= 0).astype(np.float32)
    depth, reach = raster.depth * covered, max(0.018 * float(np.ptp(pixels[:, 1])), 1)
    box = (int(1.7 * reach) * 2 + 1,) * 2
    around = cv2.stackBlur(depth, box) / (cv2.stackBlur(covered, box) + 1e-3)
    light *= 1 - 0.5 * np.tanh(0.6 * np.maximum(around - depth, 0) / reach)
    colours = np.array([material.colour for material in PALETTE], np.float32)[model.quad_materials]
    # Where there is no triangle, its number -1 picks the white that is added last.
    paint = np.r_[colours, floats([[1, 1, 1]])].take(raster.triangle >> 1, axis=0)
    light = cv2.pow(light, 0.8) * covered + (1 - covered)
    picture = cv2.multiply(paint, cv2.merge([light] * 3), scale=255, dtype=cv2.CV_8U)
    return cv2.resize(picture, (size, size), interpolation=cv2.INTER_AREA)
