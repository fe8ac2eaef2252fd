"""Grow moustaches and beards where they were drawn."""

import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.geometry import nearest, smoothstep, unit, vertex_normals
from sketchhead.hair.drawing import HairDrawing
from sketchhead.hair.paths import share_before, wander
from sketchhead.hair.roots import beard_roots
from sketchhead.hair.strands import Grown
from sketchhead.head import landmarks
from sketchhead.head.model import HeadModel
from sketchhead.look.maps import blurred

POINTS, STRANDS_TO_A_LOCK, RADIUS = 9, 9, 0.00013
STUBBLE, TRIMMED = 0.0018, 0.011  # metres
HALO = 0.4  # the share of roots that grow just outside a beard
FALLS = np.arange(0, 0.16, 0.003, dtype=np.float32)


def _in_sight(drawing: HairDrawing, places: Array, normals: Array) -> Array:
    """`places`, or their mirror images where those face the viewer better."""
    both = np.array([places, places * floats([-1, 1, 1])])
    facing = np.array([normals, normals * floats([-1, 1, 1])]) @ drawing.shot.towards_viewer
    mirrored = (facing[1] > facing[0] + 0.15) & (facing[0] < 0.45)
    return np.where(mirrored[:, None], both[1], both[0])


def grow_beard(model: HeadModel, vertices: Array, drawing: HairDrawing, seed: int) -> dict[str, Grown]:
    """The moustache stays with the skull, and the beard moves with the jaw."""
    if drawing.beard.max() < 0.5:
        return {}
    random, candidates = np.random.default_rng(seed), beard_roots(model)
    places = candidates.anchors.on(vertices).astype(np.float32)
    normals = unit(candidates.anchors.on(vertex_normals(vertices, model.outer_quads)))
    # Skin that is under the jaw or seen edge-on grows what the skin a little farther in does.
    edge_on = smoothstep(
        0.6,
        0.2,
        np.abs(normals[:, :1] * drawing.shot.towards_viewer[0]) + normals[:, 2:] * drawing.shot.towards_viewer[2],
    )
    seen = _in_sight(drawing, places - 0.01 * edge_on * normals, normals)
    # A beard thins out and shortens towards its edge, and has stubble beyond it.
    near, wide = (drawing.at(blurred(drawing.beard, metres * drawing.shot.scale), seen) for metres in (0.002, 0.007))
    ink = drawing.at(blurred(drawing.ink, 0.003 * drawing.shot.scale), seen)
    depth = candidates.depth + 0.008 * smoothstep(0.035, 0.02, np.abs(places[:, 0]))
    core = smoothstep(0.3, 0.8, near) * smoothstep(0.05, 0.45, wide) * smoothstep(-0.002, 0.014, depth)
    density = np.maximum(core, HALO * smoothstep(0.05, 0.5, wide) * smoothstep(-0.002, 0.008, depth))
    chosen = np.flatnonzero(density > random.random(len(places)))
    if len(chosen) < 4 * STRANDS_TO_A_LOCK:
        return {}
    (places, normals, seen, ink, core), count = (own[chosen] for own in (places, normals, seen, ink, core)), len(chosen)
    points = model.anchors["points"].on(vertices)
    lip, corner = points[62], points[54]
    on_lip = (
        (places[:, 1] > lip[1] - 0.002) & (np.abs(places[:, 0]) < corner[0] + 0.004) & (places[:, 2] > corner[2] - 0.01)
    )

    fall = FALLS[-1] * share_before(1 - drawing.at(drawing.beard, seen[:, None] - FALLS[:, None] * floats([0, 1, 0])))
    overhang = np.maximum(points[landmarks.CHIN, 1] - (seen[:, 1] - fall), 0)
    darkness = (ink + np.average(ink, weights=core + 1e-6)) / 2
    fullness = core * smoothstep(
        0.1, 0.65, darkness + 0.12 * on_lip + 15 * max(float(np.percentile(overhang, 90)) - 0.008, 0)
    )
    hanging = np.minimum(2 * core, 1) * (0.25 + 0.75 * smoothstep(lip[1] + 0.005, lip[1] - 0.035, places[:, 1]))
    spans = np.maximum(STUBBLE + fullness * (TRIMMED - STUBBLE), np.minimum(fall, 1.7 * overhang) * hanging)
    spans *= random.uniform(0.65, 1.1, count)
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
        RADIUS * (0.45 + np.minimum(spans / 0.016, 1.45)),
        tones,
        openness,
    )
    return {name: grown[own] for name, own in (("moustache", on_lip), ("beard", ~on_lip)) if own.any()}
