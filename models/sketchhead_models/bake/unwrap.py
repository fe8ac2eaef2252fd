"""Lay the outer skin out as one rectangle, with the face given most of it."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from sketchhead.arrays import Array
from sketchhead.geometry import quad_normals, smoothstep, vertex_normals
from sketchhead_models.bake.skin import Skin

BOTTOM, MARGIN = 0.17, 0.006  # the strip below is for eyes, teeth and linings
SEAM_START = 0.085  # metres above the eyes, so under the hair
STITCH = 1.0
FACE_DENSITY = 2.5  # UV area for each square metre, against the back of the head


def _seam(skin: Skin, vertices: Array, eyes: Array) -> Array:
    """The midline from the top of the forehead, over the crown, to the nape."""
    middle = np.flatnonzero(skin.is_outer & (skin.twins == np.arange(len(vertices))))
    offsets = vertices[middle] - eyes + (0, 0, 0.09)
    on_seam = (offsets[:, 1] > SEAM_START) | (offsets[:, 2] < -0.03)
    _, up, forward = offsets[on_seam].T
    return middle[on_seam][np.argsort(np.where(up > 0, np.arctan2(-forward, up), np.pi - up))]


def _by_length(points: Array) -> Array:
    length = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
    return length / length[-1]


def unwrap(skin: Skin, vertices: Array, eyes: Array, ears: Array) -> Array:
    """UVs (Q, 4, 2) for the outer quads. `eyes` (3,) is the point between the eyes."""
    seam, count = _seam(skin, vertices, eyes), len(vertices)
    right_copy = np.arange(count)
    right_copy[seam[1:]] = count + np.arange(len(seam) - 1)
    quads = skin.outer_quads.copy()
    centres = vertices[quads].mean(1)
    quads[centres[:, 0] < 0] = right_copy[quads[centres[:, 0] < 0]]
    points = np.r_[vertices, vertices[seam[1:]]]

    # The seam runs along the top edge and down each side; the neck is the bottom edge.
    uv, fixed = np.zeros((len(points), 2)), np.ones(len(points), bool)
    fixed[quads] = False
    run = _by_length(vertices[seam])
    corner = run[np.abs(run - 0.42).argmin()]
    left = np.stack([np.interp(run, [0, corner], [0.5, 1]), np.interp(run, [corner, 1], [1, 0])], 1)
    neck = skin.neck_edge()
    neck = neck[vertices[neck, 0] > -1e-6]
    neck = neck[np.argsort(-vertices[neck, 2])]
    bottom = np.stack([0.5 + _by_length(vertices[neck]) / 2, np.zeros(len(neck))], 1)
    for indices, places in ((neck, bottom), (seam, left)):
        others = right_copy[skin.twins[indices]]
        uv[indices], uv[others] = places, places * (-1, 1) + (1, 0)
        fixed[indices] = fixed[others] = True

    facing = smoothstep(-0.085, -0.04, centres[:, 2] - eyes[2])
    facing *= smoothstep(0.1, 0.06, centres[:, 1] - eyes[1]) * smoothstep(-0.15, -0.12, centres[:, 1] - eyes[1])
    wanted = np.linalg.norm(quad_normals(points, quads), axis=1) * (1 + (FACE_DENSITY - 1) * facing)
    wanted *= np.where(ears[skin.outer_quads].any(1), 0.9, 1)
    uv = _relax(points, quads, uv, fixed, wanted, _stitches(skin, vertices))
    return uv[quads] * (1 - 2 * MARGIN, 1 - BOTTOM - 2 * MARGIN) + (MARGIN, BOTTOM + MARGIN)


def _stitches(skin: Skin, vertices: Array) -> Array:
    """Pairs of vertices (N, 2) that face each other across an eye or the mouth, to keep those narrow."""
    pairs = []
    for lining in (1, 2, 3):
        rim = np.intersect1d(skin.quads[skin.lining == lining], skin.outer_quads)
        upper = vertex_normals(vertices, skin.outer_quads)[rim, 1] < 0
        for ours, others in ((rim[upper], rim[~upper]), (rim[~upper], rim[upper])):
            pairs.append(np.c_[ours, others[np.abs(vertices[ours, :1] - vertices[others, 0]).argmin(1)]])
    return np.concatenate(pairs)


def _relax(points: Array, quads: Array, uv: Array, fixed: Array, wanted: Array, stitches: Array) -> Array:
    """Springs along the edges, slackened where quads have less than their `wanted` area (Q,)."""
    start, end = quads.ravel(), np.roll(quads, -1, axis=1).ravel()
    lengths = np.linalg.norm(points[start] - points[end], axis=1)
    area = np.linalg.norm(quad_normals(points, quads), axis=1)
    stiffness, tension = area.repeat(4) / lengths**2, np.ones(len(quads))
    corners = sparse.csr_matrix((np.full(len(start), 0.25), (np.arange(len(quads)).repeat(4), start)))
    blur = corners @ sparse.diags(1 / np.maximum(np.asarray(corners.sum(0))[0], 1e-9)) @ corners.T
    for _ in range(40):
        springs = sparse.csr_matrix((stiffness * tension.repeat(4), (start, end)), shape=(len(uv),) * 2)
        springs += sparse.csr_matrix(
            (np.full(len(stitches), STITCH * np.median(tension)), stitches.T), shape=springs.shape
        )
        springs += springs.T
        system = (sparse.diags(np.asarray(springs.sum(1))[:, 0]) - springs).tocsr()[~fixed]
        uv[~fixed] = splu(system[:, ~fixed].tocsc()).solve(-system[:, fixed] @ uv[fixed])
        have = np.abs(quad_normals(np.c_[uv, np.zeros(len(uv))], quads)[:, 2])
        excess = np.log(have / have.sum() + 1e-12) - np.log(wanted / wanted.sum())
        for _ in range(6):
            excess = blur @ excess
        tension *= np.exp(0.12 * np.clip(excess, -1, 1))
    return uv
