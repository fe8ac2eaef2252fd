"""Where the surface's splats sit: a regular grid in each quad, fine on the face and coarser behind."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.geometry import lengths, smoothstep
from sketchhead.head import landmarks
from sketchhead.head.anchors import Anchors
from sketchhead.head.model import MATERIALS, HeadModel

# Metres between splats.
FACE, EARS, BACK = 0.0007, 0.001, 0.0017
INNER = {
    "mouth": 0.0018,
    "sclera": 0.0005,
    "iris": 0.0003,
    "pupil": 0.0003,
    "teeth": 0.0007,
    "gums": 0.001,
    "tongue": 0.0011,
}
MOST_ACROSS = 40
STRETCHING = (
    "eyeBlinkLeft",
    "eyeBlinkRight",
    "jawOpen",
    "mouthSmileLeft",
    "mouthSmileRight",
    "mouthPucker",
    "tongueOut",
)


def quad_axes(corners: Array) -> Array:
    """The mean of each pair of opposite sides (..., 2, 3) of quads (..., 4, 3)."""
    return floats([[-0.5, 0.5, 0.5, -0.5], [-0.5, -0.5, 0.5, 0.5]]) @ corners


def _longest_sides(corners: Array) -> Array:
    sides = lengths(corners[..., [1, 2, 3, 2], :] - corners[..., [0, 3, 0, 1], :])
    return np.maximum(sides[..., ::2], sides[..., 1::2])


@dataclass(frozen=True)
class Layout:
    """Quads are sorted so that those with the same grid come together."""

    quads: Array  # (Q, 4)
    grids: Array  # (Q, 2) splats along each pair of sides
    slack: Array  # (Q, 2) how much longer than its mean a side gets, in any expression
    groups: list[tuple[slice, Array, Array]]  # quads, then weights of their corners (S, 4) and of their bulges (S, 4)
    counts: Array  # (Q,)
    uv: Array  # (N, 2)
    materials: Array  # (N,)
    anchors: Anchors  # (N,)

    def spread(self, corners: Array, bulges: Array | None = None) -> Array:
        """Values at the quads' `corners` (Q, 4, C) at every splat (N, C). `bulges` (Q, 4, C) bend their sides."""
        return _spread(self.groups, corners, bulges)


def _spread(groups: list[tuple[slice, Array, Array]], corners: Array, bulges: Array | None = None) -> Array:
    parts = [
        flat @ corners[own] if bulges is None else flat @ corners[own] + bent @ bulges[own]
        for own, flat, bent in groups
    ]
    return np.concatenate([part.reshape(-1, corners.shape[2]) for part in parts], dtype=np.float32)


def _spacing(model: HeadModel) -> Array:
    template, points = model.flame.template, model.anchors["points"].on(model.flame.template)
    middles = template[model.quads].mean(1)
    away = smoothstep(0.085, 0.125, lengths((middles - points[landmarks.NOSE_TIP]) * (1, 0.95, 1)))
    spacing = np.where(model.regions["ears"][model.quads[:, 0]], EARS, FACE + away * (BACK - FACE))
    for name, inner in INNER.items():
        spacing[model.quad_materials == MATERIALS.index(name)] = inner
    # Lids hide the back of each eyeball and its socket.
    behind_eyes = (middles[:, 2] < points[landmarks.IRISES, 2].mean() - 0.009) & (model.quad_materials > 0)
    return np.where(behind_eyes & (middles[:, 1] > points[landmarks.NOSE_TIP, 1]), 0.002, spacing)


@cache
def layout(model: HeadModel) -> Layout:
    keys = model.flame.expression[[model.expression_index(name) for name in STRETCHING]]
    template = model.flame.template[model.quads]
    longest = _longest_sides(np.r_[[template], template + keys[:, model.quads]]).max(0)
    grids = np.clip(np.rint(longest / _spacing(model)[:, None] + 0.2), 1, MOST_ACROSS).astype(int)
    slack = longest / np.maximum(lengths(quad_axes(template)), 1e-5)
    order = np.lexsort(grids.T)
    quads, grids = model.quads[order], grids[order]
    starts = np.flatnonzero(np.r_[True, np.diff(grids, axis=0).any(1), True])
    groups, weights = [], []
    for first, last in pairwise(starts):
        a, b = ((np.indices(grids[first]).reshape(2, -1).T + 0.5) / grids[first]).astype(np.float32).T
        flat = np.stack([(1 - a) * (1 - b), a * (1 - b), a * b, (1 - a) * b], axis=1)
        bent = 4 * np.stack([a * (1 - a) * (1 - b), a * b * (1 - b), a * (1 - a) * b, (1 - a) * b * (1 - b)], axis=1)
        groups.append((slice(first, last), flat, bent))
        weights.append(
            np.tile(np.stack([1 - np.maximum(a, b), a - b, np.minimum(a, b)], axis=1), (int(last - first), 1))
        )
    counts, (own, between, opposite) = grids.prod(1), np.concatenate(weights).T
    corners = quads.repeat(counts, axis=0)
    anchors = Anchors(
        np.where((between >= 0)[:, None], corners[:, [0, 1, 2]], corners[:, [0, 3, 2]]),
        np.stack([own, np.abs(between), opposite], axis=1),
    )
    uv = _spread(groups, model.uv[model.uv_quads[order]])
    return Layout(quads, grids, slack[order], groups, counts, uv, model.quad_materials[order].repeat(counts), anchors)
