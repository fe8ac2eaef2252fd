"""Grow the hair of the head: guides follow the flow through the hull, and strands gather round them in locks."""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import lengths, nearest, smoothstep, unit
from sketchhead.hair import capsule as grid
from sketchhead.hair.drawing import HairDrawing
from sketchhead.hair.flow import flow_of
from sketchhead.hair.hull import Hull, hull_of
from sketchhead.hair.paths import share_before, shortened, wander
from sketchhead.hair.roots import scalp_roots
from sketchhead.hair.strands import Grown
from sketchhead.head.anchors import Anchors
from sketchhead.head.model import HeadModel

POINTS, STRANDS_TO_A_LOCK = 25, 11
RADIUS = 0.00016  # metres, of an outer strand
TOTAL_LENGTH = 560.0  # metres; long hair needs fewer strands to hide the scalp
WISP_AREA, WISP_RADIUS = 2.5e-6, 0.00005
SHORTEST, UNDERGROWTH, LONGEST = 0.003, 0.022, 0.42


def _lengths_allowed(hull: Hull, curl: float) -> Array:
    """A map of how long hair may grow: enough to rise to the hull, and to reach the farthest place that it covers."""
    step = hull.capsule.radius * grid.LOWEST / grid.ROWS
    overhang = cv2.distanceTransform((hull.scalp < 0.5).astype(np.uint8), cv2.DIST_L2, 3) * step * (hull.cover > 0.6)
    reach = cv2.dilate(np.tile(overhang.max(0), 3)[None], np.ones((1, 21), np.uint8))[0, grid.COLUMNS : -grid.COLUMNS]
    reach = np.maximum(reach, overhang.max() * smoothstep(0.05, 0.09, overhang.max()))
    hanging = np.maximum(reach - 0.016, 0) * (4 - 2 * curl)
    return grid.smoothed(
        np.minimum(np.maximum((3.6 - 2 * curl) * (hull.outer - hull.skin) + 0.002, hanging), LONGEST), 2
    )


def _trace(starts: Array, flow: Array, spans: Array, steps: int) -> Array:
    """Paths (N, steps + 1, 3) on the unit capsule."""
    path, stride = [starts], (spans / steps)[:, None].astype(np.float32)
    angles = grid.angles_of(starts)
    for _ in range(steps):
        angles = grid.angles_of(path[-1] + stride * unit(grid.read(flow, *angles)))
        path.append(grid.on_unit_capsule(*angles))
    return np.stack(path, axis=1)


def _in_space(hull: Hull, paths: Array, layers: Array, spans: Array, roots: Array) -> tuple[Array, Array, Array]:
    """Places (N, P, 3) that rise from `roots` to their layer; how bare each is, and how far out in the hair."""
    angles = grid.angles_of(paths)
    skin, inner, outer, cover = np.moveaxis(
        grid.read(cv2.merge([hull.skin, hull.inner, hull.outer, hull.cover]), *angles), -1, 0
    )
    along = np.linspace(0, 1, paths.shape[1], dtype=np.float32)
    pace = spans[:, None] / (0.6 * (outer[:, :1] - skin[:, :1]) + 0.001)
    rise = np.expm1(-pace * along) / np.expm1(-pace)
    places = hull.capsule.place(*angles, skin + rise * (inner - skin + layers[:, None] * (outer - inner)))
    places += (roots - places[:, 0])[:, None] * (1 - rise)[..., None]
    return places, 1 - cover, layers[:, None] * np.maximum(rise, np.float32(0.6))


def _curls(hull: Hull, guides: Array, spans: Array, curl: float, random: np.random.Generator) -> Array:
    """Offsets (G, P, 3) that wind each lock round its guide. Even straight hair has a slight wave."""
    along = np.linspace(0, 1, POINTS, dtype=np.float32)
    period = np.maximum(spans / 4.6, np.interp(curl, (0, 1), (0.09, 0.011))) * random.uniform(1, 1.35, len(spans))
    phase = (2 * np.pi * (along * (spans / period)[:, None] + random.random((len(spans), 1)))).astype(np.float32)
    out = unit(hull.capsule.arms(guides))
    side = unit(np.cross(out, np.gradient(guides, axis=1)))
    size = np.minimum(period * (0.008 + 0.17 * curl), 0.15 * spans)[:, None] * np.minimum(5 * along, 1)
    return (out * (0.7 * size * np.sin(phase))[..., None] + side * (size * np.cos(phase))[..., None]).astype(np.float32)


def _wisps(
    model: HeadModel, vertices: Array, hull: Hull, flow: Array, drawing: HairDrawing, random: np.random.Generator
) -> Grown:
    """Short, fine hairs across the hairline, without which hair looks like a wig."""
    candidates = scalp_roots(model, WISP_AREA)
    roots = candidates.anchors.on(vertices).astype(np.float32)
    angles = hull.capsule.angles(roots)
    inside = np.minimum(grid.read(grid.smoothed(hull.cover, 0.8), *angles), 0.35 + candidates.depth / 0.016)
    inside = np.minimum(inside, 1 - drawing.rules_out(roots, hull.capsule, softness=0.003))
    chosen = np.flatnonzero((inside > random.uniform(0.08, 0.6, len(roots))) & (inside < 0.92))
    count, along = len(chosen), np.linspace(0, 1, POINTS, dtype=np.float32)[:, None]
    spans = (
        np.clip(3 * grid.read(hull.outer - hull.skin, *angles)[chosen], 0.004, 0.013) * random.uniform(0.4, 1.1, count)
    )[:, None, None]
    way, out = grid.read(flow, *angles)[chosen], unit(hull.capsule.arms(roots[chosen]))
    offsets = (
        spans * (way[:, None] * along + 0.1 * wander(random, count, POINTS, 2))
        + out[:, None] * (0.0004 + 0.2 * spans) * along**0.5
    )
    radii = np.full(count, WISP_RADIUS)
    return Grown(
        candidates.anchors[chosen],
        roots[chosen, None] + offsets,
        radii,
        np.full(count, 0.8),
        np.full((count, POINTS), 0.85),
    )


def _blocked(hull: Hull, drawing: HairDrawing, places: Array, bare: Array) -> Array:
    return np.maximum(bare - 0.1, drawing.rules_out(places, hull.capsule)) * (np.arange(places.shape[1]) > 0)


@dataclass(frozen=True)
class _Locks:
    paths: Array  # (G, P, 3) on the unit capsule
    places: Array  # (G, P, 3)
    layers: Array  # (G,) from the inner surface to the outer
    spans: Array  # (G,) metres
    curl: float

    @classmethod
    def traced(
        cls, hull: Hull, flow: Array, drawing: HairDrawing, roots: Array, curl: float, random: np.random.Generator
    ) -> "_Locks":
        angles, count = hull.capsule.angles(roots), len(roots)
        spans = (grid.read(_lengths_allowed(hull, curl), *angles) * random.uniform(0.8, 1.1, count)).astype(np.float32)
        # Long hair from low on the head lies under that from the top.
        # Locks that arch over the crown at different heights would show as spikes from the side.
        unevenness = 0.06 + 0.24 * np.maximum(smoothstep(0.5, 1.3, angles[1]), curl)
        layers = (
            random.random(count) ** unevenness
            * (1 - 0.45 * smoothstep(0.07, 0.15, spans) * smoothstep(0.7, 2, angles[1]))
        ).astype(np.float32)
        # If all of such hair were combed aside, its parting would be a valley.
        upright = _standing(hull) * smoothstep(1.2, 0.8, angles[1]) * (np.arange(count) % 3 > 0)
        travel = spans * (1 - 0.9 * upright) / (hull.capsule.radius + 0.008)
        paths = _trace(grid.on_unit_capsule(*angles), flow, travel, 36)
        paths += wander(random, count, 37, 3) * np.minimum(0.5 * spans, 0.02)[:, None, None] * (1 + 2 * curl)
        shares = np.minimum(
            share_before(_blocked(hull, drawing, *_in_space(hull, paths, layers, spans, roots)[:2])) + 0.03, 1
        )
        paths, spans = shortened(paths, shares, POINTS), np.maximum(spans * shares, SHORTEST).astype(np.float32)
        return cls(paths, _in_space(hull, paths, layers, spans, roots)[0], layers, spans, curl)


def _strands(
    hull: Hull,
    drawing: HairDrawing,
    locks: _Locks,
    lock: Array,
    anchors: Anchors,
    roots: Array,
    long: Array,
    random: np.random.Generator,
) -> Grown:
    """A strand from each of `roots`, in the lock numbered `lock`. Those that are not `long` are undergrowth."""
    count, spans, angles = len(lock), locks.spans[lock], hull.capsule.angles(roots)
    along = np.linspace(0, 1, POINTS, dtype=np.float32)[:, None]
    gathering = (random.uniform(0.1, 0.7, len(locks.spans)) + 0.2 * locks.curl)[lock, None, None].astype(
        np.float32
    ) * along**0.7
    paths = locks.paths[lock] + (grid.on_unit_capsule(*angles) - locks.paths[lock, 0])[:, None] * (1 - gathering)
    layers = np.maximum(locks.layers[lock] + 0.04 - random.exponential(0.1, count), 0.08).astype(np.float32)
    places, bare, height = _in_space(hull, paths, layers, spans, roots)
    stray = np.minimum(0.03 * spans, 0.0006 + 0.0008 * locks.curl) * np.where(random.random(count) < 0.03, 4, 1)
    places += _curls(hull, locks.places, locks.spans, locks.curl, random)[lock]
    places += wander(random, count, POINTS, 5) * stray[:, None, None].astype(np.float32)

    ragged = random.normal(0, 0.1, (count, 1)).astype(np.float32)
    shares = share_before(_blocked(hull, drawing, places, bare) + ragged) * random.uniform(0.78, 1, count)
    shares = np.where(long, shares, np.minimum(shares, UNDERGROWTH / spans))
    cut = shortened(np.dstack([places, height]), shares)
    tones = np.exp(random.normal(0, 0.17, len(locks.spans))[lock] + random.normal(0, 0.27, count))
    deep = smoothstep(0.8, 0.4, layers) * smoothstep(0.015, 0.06, spans * shares) * ~_showing(angles)
    grown = Grown(anchors, cut[..., :3], RADIUS * (1 + 3 * deep), tones, 0.3 + 0.7 * np.minimum(cut[..., 3], 1))
    return grown[lengths(cut[:, -1, :3] - cut[:, 0, :3]) > 0.001]


def _standing(hull: Hull) -> float:
    """From 0 to 1, for hair that stands far from the whole top of the skull."""
    return float(smoothstep(0.03, 0.045, np.percentile((hull.outer - hull.skin)[grid.DESCENTS[:, 0] < 1], 30)))


def _showing(angles: tuple[Array, Array]) -> Array:
    """Roots at the hairline and the parting."""
    return (np.abs(angles[0]) < 1.3) & (angles[1] < 1.3)


def grow_scalp_hair(
    model: HeadModel, vertices: Array, drawings: list[HairDrawing], seed: int, needed: Array | None = None
) -> Grown | None:
    """With `needed`, a mask over the first drawing, only the locks that pass through it are grown."""
    if not any(drawing.hair.max() > 0.5 for drawing in drawings):
        return None
    random, candidates, first = np.random.default_rng(seed), scalp_roots(model), drawings[0]
    hull, roots = hull_of(model, vertices, drawings), candidates.anchors.on(vertices).astype(np.float32)
    # A hairline thins out over a few millimetres.
    growing = np.minimum(
        1.3 * grid.read(hull.cover, *hull.capsule.angles(roots)), 1 - first.rules_out(roots, hull.capsule)
    )
    chosen = np.flatnonzero(np.minimum(growing, 0.3 + candidates.depth / 0.012) > random.uniform(0.4, 0.95, len(roots)))
    if len(chosen) < 5 * STRANDS_TO_A_LOCK:
        return None
    roots, guides, flow = roots[chosen], len(chosen) // STRANDS_TO_A_LOCK, flow_of(hull, drawings)
    locks = _Locks.traced(hull, flow, first, roots[:guides], max(drawing.curl for drawing in drawings), random)
    lock = nearest(roots, roots[:guides])
    odds = TOTAL_LENGTH / locks.spans[lock].sum() * np.where(_showing(hull.capsule.angles(roots)), 1.4, 0.85)
    long = (np.arange(len(lock)) < guides) | (random.random(len(lock)) < odds)
    kept = np.ones(len(lock), bool) if needed is None else first.at(needed, locks.places).any(1)[lock]
    grown = _strands(hull, first, locks, lock[kept], candidates.anchors[chosen[kept]], roots[kept], long[kept], random)
    return grown + _wisps(model, vertices, hull, flow, first, random)
