"""Grow moustaches and beards where they were drawn."""

import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.geometry import smoothstep, unit, vertex_normals
from sketchhead.hair.drawing import HairDrawing
from sketchhead.hair.paths import nearest, share_before, wander
from sketchhead.hair.roots import beard_roots
from sketchhead.hair.strands import Grown
from sketchhead.head import landmarks
from sketchhead.head.model import HeadModel

POINTS, STRANDS_TO_A_LOCK, RADIUS = 9, 9, 0.00013
STUBBLE, TRIMMED = 0.0025, 0.011  # metres
FALLS = np.arange(0, 0.16, 0.003, dtype=np.float32)


def _seen_value(drawing: HairDrawing, picture: Array, places: Array, normals: Array) -> tuple[Array, Array]:
    """`picture` at `places`, or at their mirror images where those face the viewer better."""
    both = np.array([places, places * floats([-1, 1, 1])])
    facing = np.array([normals, normals * floats([-1, 1, 1])]) @ drawing.shot.towards_viewer
    mirrored = (facing[1] > facing[0] + 0.15) & (facing[0] < 0.45)
    seen = np.where(mirrored[:, None], both[1], both[0])
    return drawing.at(picture, seen), seen


def grow_beard(model: HeadModel, vertices: Array, drawing: HairDrawing, seed: int) -> dict[str, Grown]:
    """The moustache stays with the skull, and the beard moves with the jaw."""
    if drawing.beard.max() < 0.5:
        return {}
    random, candidates = np.random.default_rng(seed), beard_roots(model)
    places = candidates.anchors.on(vertices).astype(np.float32)
    normals = unit(candidates.anchors.on(vertex_normals(vertices, model.outer_quads)))
    # Skin under the jaw is hidden, and grows what the jaw's edge does.
    chance, seen = _seen_value(
        drawing, drawing.beard, places + floats([0, 0.004, 0]) * (normals[:, 1:2] < -0.5), normals
    )
    chosen = np.flatnonzero(
        chance * smoothstep(-0.004, 0.008, candidates.depth) > random.uniform(0.25, 0.8, len(places))
    )
    if len(chosen) < 4 * STRANDS_TO_A_LOCK:
        return {}
    places, normals, seen, count = places[chosen], normals[chosen], seen[chosen], len(chosen)
    points = model.anchors["points"].on(vertices)
    lip, corner = points[62], points[54]
    on_lip = (
        (places[:, 1] > lip[1] - 0.002) & (np.abs(places[:, 0]) < corner[0] + 0.004) & (places[:, 2] > corner[2] - 0.01)
    )

    fall = FALLS[-1] * share_before(1 - drawing.at(drawing.beard, seen[:, None] - FALLS[:, None] * floats([0, 1, 0])))
    overhang = np.maximum(points[landmarks.CHIN, 1] - (seen[:, 1] - fall), 0)
    fullness = smoothstep(
        0.1, 0.4, float(drawing.at(drawing.ink, seen).mean()) + 25 * float(np.percentile(overhang, 90))
    )
    spans = STUBBLE + fullness * (TRIMMED - STUBBLE) * smoothstep(-0.004, 0.014, candidates.depth[chosen])
    spans = np.maximum(spans, np.minimum(fall, 1.7 * overhang)) * random.uniform(0.65, 1.1, count)
    spans = np.where(on_lip, np.minimum(spans, places[:, 1] - lip[1] + 0.002).clip(STUBBLE), spans).astype(np.float32)

    way = floats([0, -1, 0.12]) + floats([1, 0, 0]) * (places[:, :1] * np.where(on_lip, 28, -3)[:, None]).astype(
        np.float32
    )
    way = unit(way - normals * np.minimum((way * normals).sum(1, keepdims=True), 0))
    along = np.linspace(0, 1, POINTS, dtype=np.float32)[:, None]
    lift = np.minimum(0.4 * spans, 0.003 + 0.12 * spans) * random.uniform(0.3, 1, count).astype(np.float32)
    offsets = way[:, None] * spans[:, None, None] * along + normals[:, None] * lift[:, None, None] * np.sqrt(along)
    locks = count // STRANDS_TO_A_LOCK
    lock = nearest(places, places[:locks])
    wiry = np.minimum(0.09 * spans, 0.0016)[:, None, None]
    offsets += (wander(random, locks, POINTS, 4)[lock] + 0.7 * wander(random, count, POINTS, 4)) * wiry
    offsets += (places[lock] - places)[:, None] * along * np.minimum(spans / 0.04, 0.6)[:, None, None]
    tones = np.exp(random.normal(0, 0.12, locks)[lock] + random.normal(0, 0.25, count))
    openness = np.broadcast_to(0.6 + 0.4 * along[:, 0], (count, POINTS))
    grown = Grown(
        candidates.anchors[chosen],
        places[:, None] + offsets,
        RADIUS * (0.7 + np.minimum(spans / 0.02, 1.2)),
        tones,
        openness,
    )
    return {name: grown[own] for name, own in (("moustache", on_lip), ("beard", ~on_lip)) if own.any()}
