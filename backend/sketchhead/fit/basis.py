"""The head model at the encoder's points alone, which is all that a fit has to decode."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from sketchhead.arrays import Array, array_namespace, indices
from sketchhead.head import landmarks
from sketchhead.head.anchors import Anchors
from sketchhead.head.flame import blend
from sketchhead.head.model import HeadModel

JAW_POINTS = 17


def by_vertex(modes: Array) -> Array:
    """(K, V, 3) as (V, 3 * K), which is quick to read at a few vertices. Flattening it first forces the copy."""
    xp = array_namespace(modes)
    return xp.reshape(xp.reshape(xp.permute_dims(modes, (1, 2, 0)), (-1,)), (modes.shape[1], -1))


@dataclass(frozen=True)
class PointBasis:
    """Rows are the jaw's candidates, 17 runs of equal length, then points 17 onwards."""

    mean: Array  # (R, 3)
    offsets: Array  # (K, R, 3): identity modes, then expressions

    @classmethod
    def of(cls, model: HeadModel) -> "PointBasis":
        rows, flame = point_rows(model), model.flame
        return cls(rows.on(flame.template), np.r_[rows.on(flame.identity), rows.on(flame.expression)])

    def map(self, convert: Callable[[Array], Array]) -> "PointBasis":
        return PointBasis(convert(self.mean), convert(self.offsets))

    @cached_property
    def by_row(self) -> Array:
        return by_vertex(self.offsets)

    def decode(self, coefficients: Array) -> Array:
        return self.mean + blend(coefficients, self.offsets)


@cache
def point_rows(model: HeadModel, jaw_name: str = "jaw_rows") -> Anchors:
    jaw = model.anchors[jaw_name]
    flat = Anchors(jaw.corners.reshape(-1, 3), jaw.weights.reshape(-1, 3))
    return Anchors.join([flat, model.anchors["points"][JAW_POINTS:]])


def rows_in_view(rows: Array, rotation: Array) -> Array:
    """Which of `rows` (..., R, 3) are the 160 points, for a head turned by `rotation` (..., 3, 3)."""
    xp = array_namespace(rows)
    fixed = landmarks.COUNT - JAW_POINTS
    run = (rows.shape[-2] - fixed) // JAW_POINTS
    turned = rows[..., : JAW_POINTS * run, :] @ xp.stack([rotation[..., 0, :], -rotation[..., 1, :]], axis=-1)
    batch = turned.shape[:-2]
    chosen = landmarks.outermost(xp.reshape(turned, (*batch, JAW_POINTS, run, 2)), rotation)
    others = xp.broadcast_to(indices(fixed, rows) + JAW_POINTS * run, (*batch, fixed))
    return xp.concat([chosen + indices(JAW_POINTS, rows) * run, others], axis=-1)


def points_in_view(model: HeadModel, vertices: Array, rotation: Array, jaw_name: str = "jaw_rows") -> Anchors:
    """The 160 points of the head `vertices`, with the jaw's on its outline as turned by `rotation`."""
    rows = point_rows(model, jaw_name)
    return rows[rows_in_view(rows.on(vertices), rotation)]


def ibug_landmarks(model: HeadModel, vertices: Array, rotation: Array) -> Array:
    """The 68 points (68, 3) that are reported: the outline itself, where the fit uses the jawbone's edge."""
    points = points_in_view(model, vertices, rotation, "outline_rows")[landmarks.IBUG].on(vertices)
    points[landmarks.BROWS] = model.anchors["ibug_brows"].on(vertices)
    return points
