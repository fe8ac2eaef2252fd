"""Make a HeadModel of a FLAME file.

FLAME gives the skin, identity, correctives and rig. The shipped head, laid over it, gives what the
file lacks: points, UVs, ARKit shapes, teeth, a tongue, a lining for the mouth, and eyes with irises.
"""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from sketchhead.arrays import Array
from sketchhead.errors import UnreadableError
from sketchhead.flame_file.read import read_flame
from sketchhead.flame_file.register import register
from sketchhead.flame_file.surface import closest, nearest
from sketchhead.geometry import quad_edges, triangles_as_quads, triangulate, unit, vertex_normals
from sketchhead.head import interior, landmarks
from sketchhead.head.anchors import Anchors
from sketchhead.head.flame import LEFT_EYE, Flame
from sketchhead.head.model import MATERIALS, HeadModel, default_model

WORST_FIT = 0.003  # metres between the two faces, on average
UV_PER_METRE = 1.0
SKIN, MOUTH = MATERIALS.index("skin"), MATERIALS.index("mouth")


def load_flame(path: Path) -> HeadModel:
    return _load(path, path.stat().st_mtime_ns if path.is_file() else 0)


@lru_cache(maxsize=1)
def _load(path: Path, _changed_at: int) -> HeadModel:
    return adopt(*read_flame(path))


def _without_eyeballs(flame: Flame, triangles: Array) -> tuple[Flame, Array]:
    kept = flame.skin_weights[:, LEFT_EYE:].sum(1) < 0.99
    identity, expression, correctives = (o[:, kept] for o in (flame.identity, flame.expression, flame.correctives))
    skin = Flame(
        flame.template[kept],
        identity,
        expression,
        correctives,
        flame.joint_regressor[:, kept],
        flame.skin_weights[kept],
    )
    return skin, (kept.cumsum() - 1)[triangles[kept[triangles].all(1)]]


def _smoothed(values: Array, quads: Array, rounds: int) -> Array:
    """Per-vertex `values` (V, C), evened out along the mesh's own edges, which never cross the lips."""
    edges = quad_edges(quads)[0]
    start, end = np.r_[edges, edges[:, ::-1]].T
    counts = np.bincount(start, minlength=len(values))[:, None]
    for _ in range(rounds):
        total = np.zeros_like(values)
        np.add.at(total, start, values[end])
        values = ((values * counts + total) / np.maximum(2 * counts, 1)).astype(np.float32)
    return values


def _skin_uv(ours: HeadModel, laid: Array, vertices: Array, normals: Array, quads: Array) -> Array:
    """UVs (T, 4, 2), as the skin of ours that lies under each vertex has them."""
    on_ours, triangle = closest(vertices, normals, laid, ours.outer_triangles)
    our_uv = ours.uv[triangulate(ours.uv_quads[ours.quad_materials == SKIN])]
    uv, bottom = (on_ours.weights[..., None] * our_uv[triangle]).sum(1), our_uv[..., 1].min()
    # FLAME's neck goes on past ours, so the layout is squeezed to make room for the rest.
    past_the_edge = on_ours.on(ours.regions["neck_edge"][:, None])[:, 0] > 0.9
    uv[:, 1] -= past_the_edge * np.linalg.norm(on_ours.on(laid) - vertices, axis=1) * UV_PER_METRE
    uv[:, 1] = np.interp(uv[:, 1], (uv[:, 1].min(), 1), (bottom, 1))
    # The layout is mirror-symmetric with one seam, on the midline; there each face keeps to its side.
    corners, side = uv[quads], np.sign(vertices[quads, 0].mean(1, keepdims=True) - laid[:, 0].mean())
    across = corners[..., 0] - 0.5
    corners[..., 0] = 0.5 + np.where((across * side < 0) & (np.abs(across) > 0.05), -across, across)
    return corners


def _hidden(ours: HeadModel, laid: Array, skin: Array, on_ours: Anchors) -> Array:
    """Which of FLAME's vertices line the lips and the eye sockets."""
    rims = ours.regions["lips"] + ours.regions["left_lid_hug"] + ours.regions["right_lid_hug"]
    hidden = (np.linalg.norm(on_ours.on(laid) - skin, axis=1) > 0.0035) & (on_ours.on(rims[:, None])[:, 0] > 0.3)
    for centre, side in zip(ours.flame.joint_regressor[LEFT_EYE:] @ laid, ("left", "right"), strict=True):
        radius = np.linalg.norm(laid[ours.members[f"{side}_eye"]] - centre, axis=1).max()
        hidden |= np.linalg.norm(skin - centre, axis=1) < 0.93 * radius
    return hidden


def adopt(flame: Flame, triangles: Array) -> HeadModel:
    ours = default_model()
    flame, triangles = _without_eyeballs(flame, triangles)
    skin, quads, count = flame.template, triangles_as_quads(triangles), len(flame.template)
    laid = interior.seat(ours, register(ours, skin, triangles))
    normals, our_normals = vertex_normals(skin, quads), vertex_normals(laid, ours.outer_quads)
    on_ours = closest(skin, normals, laid, ours.outer_triangles)[0]
    on_theirs = closest(laid, our_normals, skin, triangles)[0]
    face = ours.anchors["points"][landmarks.IBUG].corners.ravel()
    if np.linalg.norm(on_theirs.on(skin) - laid, axis=1)[face].mean() > WORST_FIT:
        raise UnreadableError("The FLAME file's mesh is not a head that faces +Z with +Y up.")

    # Lining behind the lips belongs to the mouth; FLAME has only a little of it.
    is_mouth = ours.quad_materials == MOUTH
    lining = is_mouth & ~(ours.regions["left_lids"] | ours.regions["right_lids"])[ours.quads[:, 0]]
    borrowed = (ours.quad_materials != SKIN) & (~is_mouth | lining)
    inner, inner_quads = np.unique(ours.quads[borrowed], return_inverse=True)
    renumber = np.full(len(laid), -1)
    renumber[inner] = count + np.arange(len(inner))
    hidden = _hidden(ours, laid, skin, on_ours)
    materials = np.where(hidden[quads].any(1), MOUTH, SKIN)

    def carried(values: Array, rounds: int = 0) -> Array:
        """Our per-vertex `values` (V, ...) on the new mesh."""
        flat = values.reshape(len(values), -1).astype(np.float32)
        return np.r_[_smoothed(on_ours.on(flat), quads, rounds), flat[inner]].reshape(-1, *values.shape[1:])

    def extended(offsets: Array) -> Array:
        """FLAME's `offsets` (K, count, 3), with inner parts moving as the skin nearest them does."""
        return np.concatenate([offsets, on_theirs[inner].on(offsets)], axis=1)

    def moved(anchors: Anchors) -> Anchors:
        places = closest(
            anchors.on(laid).reshape(-1, 3), unit(anchors.on(our_normals)).reshape(-1, 3), skin, triangles
        )[0]
        in_eye = ~ours.regions["skin"][anchors.corners]
        corners = np.where(in_eye, renumber[anchors.corners], places.corners.reshape(in_eye.shape))
        return Anchors(corners, np.where(in_eye, anchors.weights, places.weights.reshape(in_eye.shape)))

    template = np.r_[skin, laid[inner]].astype(np.float32)
    regions = {name: carried(w) > 0.5 if w.dtype == bool else carried(w) for name, w in ours.regions.items()}
    for name in ("over_teeth", "left_lid_edge", "right_lid_edge", "around_mouth"):
        regions[name][:count] &= ~hidden
    regressor = np.pad(flame.joint_regressor, ((0, 0), (0, len(inner))))
    regressor[LEFT_EYE:] = np.pad(ours.flame.joint_regressor[LEFT_EYE:, inner], ((0, 0), (count, 0)))
    decoder = Flame(
        template, extended(flame.identity[: len(ours.flame.identity)]),
        np.ascontiguousarray(carried(ours.flame.expression.swapaxes(0, 1), 1).swapaxes(0, 1)),
        extended(flame.correctives), regressor, np.r_[flame.skin_weights, ours.flame.skin_weights[inner]],
    )  # fmt: skip
    corner_uv = np.r_[_skin_uv(ours, laid, skin, normals, quads), ours.uv[ours.uv_quads[borrowed]]]
    uv, uv_quads = np.unique(corner_uv.reshape(-1, 2).astype(np.float32), axis=0, return_inverse=True)
    model = HeadModel(
        decoder, ours.expression_names, np.r_[quads, count + inner_quads.reshape(-1, 4)].astype(np.int32),
        np.r_[materials, ours.quad_materials[borrowed]], uv, uv_quads.reshape(-1, 4),
        nearest(template * (-1, 1, 1), template)[:, 0], carried(ours.warps), np.eye(len(decoder.identity)),
        {name: moved(anchors) for name, anchors in ours.anchors.items()}, regions,
    )  # fmt: skip
    return replace(model, flame=replace(decoder, identity=interior.carry(model, decoder.identity)))
