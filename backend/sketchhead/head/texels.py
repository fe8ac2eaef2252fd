"""The head's UV square as texels. Row 0 is the top, where v is 1."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import triangulate
from sketchhead.head.anchors import Anchors
from sketchhead.head.model import MATERIALS, HeadModel
from sketchhead.render.raster import rasterise

SIZE = 256  # per-vertex values are smooth, so finer maps of them are made by enlarging
REMAP_ROW = 1024  # OpenCV samples at most 32,767 places to a row


@dataclass(frozen=True)
class Texels:
    anchors: Anchors  # (S, S); a texel off the mesh repeats the nearest that is on it
    inside: Array  # (S, S)
    materials: Array  # (S, S)
    planes: Array  # (S, S, 3, 3) the weights of each texel's triangle, from x, y and one

    def at(self, uv: Array) -> Anchors:
        """The places on the mesh that have these `uv` (..., 2)."""
        size = len(self.inside)
        x, y = np.moveaxis(in_texels(uv, size), -1, 0)
        row, column = (np.clip(np.rint(value), 0, size - 1).astype(int) for value in (y, x))
        weights = (np.stack([x, y, np.ones_like(x)], axis=-1)[..., None, :] @ self.planes[row, column])[..., 0, :]
        weights = np.clip(weights, -0.5, 1.5)
        return Anchors(self.anchors.corners[row, column], weights / weights.sum(-1, keepdims=True))

    def bake(self, values: Array, size: int | None = None) -> Array:
        """Per-vertex `values` (V, C) as a map (size, size, C)."""
        corners = values.astype(np.float32).take(self.anchors.corners, axis=0)
        baked = np.einsum("hwk,hwkc->hwc", self.anchors.weights, corners, order="C")
        return baked if size is None else resized(baked, size)


def resized(picture: Array, size: int) -> Array:
    how = cv2.INTER_AREA if size < len(picture) else cv2.INTER_LINEAR
    return cv2.resize(picture, (size, size), interpolation=how).reshape(size, size, *picture.shape[2:])


def in_texels(uv: Array, size: int) -> Array:
    return ((uv * (1, -1) + (0, 1)) * size - 0.5).astype(np.float32)


def sample(picture: Array, places: Array) -> Array:
    """`picture` (H, W, ...) at pixels `places` (..., 2), with its edges repeated."""
    count = places.size // 2
    rows = np.zeros((max(1, -(-count // REMAP_ROW)), min(max(count, 1), REMAP_ROW), 2), np.float32)
    rows.reshape(-1, 2)[:count] = places.reshape(-1, 2)
    found = cv2.remap(picture, rows, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return found.reshape(-1, *picture.shape[2:])[:count].reshape(*places.shape[:-1], *picture.shape[2:])


def sample_uv(picture: Array, uv: Array) -> Array:
    return sample(picture, in_texels(uv, len(picture)))


@cache
def vertex_uv(model: HeadModel) -> Array:
    """One UV (V, 2) for each vertex; the skin's, where it is on a border."""
    uv, order = np.zeros((len(model.flame.template), 2), np.float32), np.argsort(-model.quad_materials, kind="stable")
    uv[model.quads[order]] = model.uv[model.uv_quads[order]]
    return uv


@cache
def texels(model: HeadModel, size: int = SIZE, skin_only: bool = True) -> Texels:
    used = np.flatnonzero((model.quad_materials == MATERIALS.index("skin")) | (not skin_only))
    places = np.c_[in_texels(model.uv, size), np.zeros(len(model.uv))]
    raster = rasterise(places, triangulate(model.uv_quads[used]), size, size)
    inside = raster.triangle >= 0
    labels = cv2.distanceTransformWithLabels(
        (~inside).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )[1]
    nearest = np.flatnonzero(inside)[labels - 1]
    triangle = raster.triangle.take(nearest)
    anchors = Anchors(triangulate(model.quads[used])[triangle], raster.weights.reshape(-1, 3)[nearest])
    return Texels(
        anchors,
        inside,
        model.quad_materials[used][triangle // 2],
        raster.planes.astype(np.float32).transpose(2, 0, 1)[triangle],
    )
