"""Flat splats that tile the head's surface, and close its neck."""

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import lengths, unit
from sketchhead.head.anchors import Anchors
from sketchhead.head.model import HeadModel
from sketchhead.rotation import to_wxyz
from sketchhead.splat.bound import BoundSplats
from sketchhead.splat.layout import layout, quad_axes
from sketchhead_export import Splats

OVERLAP = 0.68  # sigmas to the distance between neighbours: less would let the far side show through
THICKNESS, THINNEST = 0.12, 2e-5  # against the smaller sigma, and in metres
ROUNDING = 0.8  # how much of the curve that its normals imply each quad is given
CAP_SPACING = 0.0022


def _frames(axes: Array) -> Array:
    along, normal = unit(axes[:, 0]), unit(np.cross(axes[:, 0], axes[:, 1]))
    return np.stack([along, np.cross(normal, along), normal], axis=2)


def surface_shapes(model: HeadModel, neutral: Array, vertices: Array, normals: Array) -> tuple[Array, Array, Array]:
    """Positions, quaternions and sigmas. Each is big enough for the most that an expression stretches its quad."""
    plan = layout(model)
    axes = quad_axes(neutral[plan.quads])
    steps = axes * (OVERLAP * plan.slack / plan.grids)[..., None] @ _frames(axes)[..., :2]
    (xx, xy), (_, yy) = (steps.transpose(0, 2, 1) @ steps).transpose(1, 2, 0)
    lean, spread = np.arctan2(2 * xy, xx - yy) / 2, np.hypot(xx - yy, 2 * xy)
    long, short = np.sqrt(np.maximum([xx + yy + spread, xx + yy - spread], 0) / 2)
    sigmas = np.maximum(np.c_[long, short, THICKNESS * short], THINNEST)

    corners, their_normals = vertices[plan.quads].astype(np.float32), normals[plan.quads]
    along, across, normal = _frames(quad_axes(corners)).transpose(2, 0, 1)
    cos, sin = np.cos(lean)[:, None], np.sin(lean)[:, None]
    wxyz = to_wxyz(np.stack([cos * along + sin * across, cos * across - sin * along, normal], axis=2))
    sides, ahead = np.roll(corners, -1, 1) - corners, np.roll(their_normals, -1, 1)
    bulges = ahead * (sides * ahead).sum(2, keepdims=True) - their_normals * (sides * their_normals).sum(
        2, keepdims=True
    )
    positions = plan.spread(corners, bulges * np.float32(ROUNDING / 8))
    return positions, *(values.astype(np.float32).repeat(plan.counts, axis=0) for values in (wxyz, sigmas))


def neck_cap(model: HeadModel, vertices: Array, colour: Array) -> BoundSplats:
    """Without it, the inside of the head shows from below."""
    edge = model.members["neck_edge"]
    flat = model.flame.template[edge] - model.flame.template[edge].mean(0)
    edge = edge[np.argsort(np.arctan2(flat[:, 0], flat[:, 2]))]
    # Rungs from the left side of the neck to the right.
    left, right = edge[: len(edge) // 2 + 1], edge[::-1][: len(edge) // 2 + 1]
    rows = (
        Anchors.along(model.flame.template, left, np.linspace(0, 1, 90)),
        Anchors.along(model.flame.template, right, np.linspace(0, 1, 90)),
    )
    ends = np.array([row.on(vertices) for row in rows])
    counts = np.maximum(
        lengths(rows[0].on(model.flame.template) - rows[1].on(model.flame.template)) / CAP_SPACING, 1
    ).astype(int)
    rung = np.arange(len(counts)).repeat(counts)
    share = np.concatenate([(np.arange(count) + 0.5) / count for count in counts]).astype(np.float32)[:, None]
    positions = ends[0, rung] + share * (ends[1, rung] - ends[0, rung]) + (0, 0.001, 0)
    positions += (positions.mean(0) - positions) * (0.075, 0, 0.075)
    anchors = Anchors(np.c_[rows[0].corners[rung, 0], rows[1].corners[rung, :2]], np.c_[1 - share, share, 0 * share])
    count = len(rung)
    splats = Splats(
        positions,
        np.tile([1, 0, 0, 0], (count, 1)),
        np.tile(np.array([0.7, 0.45, 0.7]) * CAP_SPACING, (count, 1)),
        np.tile(colour, (count, 1)),
        np.ones(count),
    )
    return BoundSplats(splats, vertices, anchors, edge[None, :: len(edge) // 3][:, :3], np.zeros(count, np.int32))
