"""Grow brows along the drawn ones, and lashes along the lids."""

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import lengths, smoothstep, unit
from sketchhead.hair.paths import shortened
from sketchhead.hair.roots import GOLDEN
from sketchhead.hair.strands import Grown
from sketchhead.head.anchors import Anchors
from sketchhead.head.flame import LEFT_EYE, RIGHT_EYE
from sketchhead.head.model import SIDES, HeadModel
from sketchhead.head.texels import sample, texels, vertex_uv
from sketchhead.look.shot import Shot
from sketchhead.render.raster import Raster

POINTS = 5
BROW_AREA, BROW_RADIUS = 5.5e-7, 0.00007  # square metres of skin to each hair, and metres
THICKNESS = 0.0042, 0.0065, 0.0105  # metres: the least, the usual and the most
ACROSS = np.linspace(-1, 1, 21)
# Along a brow from the nose: its share of the thickness, and the degrees that its hairs rise by.
STATIONS, WIDTHS, RISE = (0, 0.12, 0.55, 0.8, 1), (0.8, 1, 0.95, 0.72, 0.35), (75, 42, 14, 0, -8)
LASHES = {"upper": (90, 0.0062, 0.00007), "lower": (28, 0.0032, 0.000045)}  # count, length and radius


def _spline(knots: Array, shares: Array) -> Array:
    """A smooth line near five `knots`."""
    return np.polynomial.polynomial.polyval(shares, np.polynomial.polynomial.polyfit(np.linspace(0, 1, 5), knots, 3)).T


def uv_under(model: HeadModel, raster: Raster, triangles: Array, pixels: Array, otherwise: Array) -> Array:
    """The places (N, 2) in UV that a `raster` of `triangles` shows at `pixels`."""
    x, y = np.clip(np.rint(pixels), 0, np.array(raster.triangle.shape[::-1]) - 1).astype(int).T
    hit = raster.triangle[y, x]
    weights = np.einsum("ikn,ni->nk", raster.planes[:, :, hit], np.c_[pixels, np.ones(len(pixels))])
    return np.where(hit[:, None] >= 0, Anchors(triangles[hit], weights).on(vertex_uv(model)), otherwise)


def _drawn_brow(shot: Shot, skin: Array, side: int) -> tuple[Array, float, float]:
    """One brow's line in UV (5, 2) from the nose out, its thickness, and how well it was seen."""
    model, order = shot.model, np.r_[21:16:-1] if side == 0 else np.r_[22:27]
    usual = model.anchors["points"][order]
    pixels, reach = shot.points[order], 0.007 * shot.scale
    profiles = sample(shot.ink, _spline(pixels, np.linspace(0.1, 0.7, 9))[:, None] + ACROSS[:, None] * (0, reach))
    profile = np.maximum(profiles.mean(0) - profiles.mean(0).min(), 0) * (1 - ACROSS**4)
    clear = float(smoothstep(0.03, 0.15, profile.max()) * smoothstep(0.3, 0.7, sample(skin, pixels).mean()))
    pixels = pixels + clear * np.array([0, 0.6 * reach * (profile @ ACROSS) / (profile.sum() + 1e-6)])
    thickness = THICKNESS[1] + clear * (0.0015 + 0.0007 * profile.sum() / (profile.max() + 1e-6) - THICKNESS[1])

    expected = usual.on(vertex_uv(model))
    found = uv_under(model, shot.raster, model.outer_triangles, pixels, expected)
    facing = smoothstep(0.15, 0.45, usual.on(shot.normals) @ shot.towards_viewer)[:, None]
    # A brow stays clear of the lid, and of the other brow.
    line = expected + facing * np.clip(found - expected, (-0.02, -0.012), (0.02, 0.04))
    line[:, 0] = 0.5 + np.sign(expected[:, 0] - 0.5) * np.maximum(np.abs(line[:, 0] - 0.5), 0.022)
    return line, float(np.clip(thickness, THICKNESS[0], THICKNESS[2])), float(facing.mean() * (0.1 + clear))


def grow_brow(
    model: HeadModel, vertices: Array, normals: Array, line: Array, thickness: float, random: np.random.Generator
) -> Grown:
    def on_skin(uv: Array) -> Array:
        return texels(model).at(uv).on(vertices)

    length = lengths(np.diff(on_skin(line), axis=0)).sum()
    uv_height = 0.02 / lengths(on_skin(line[2] + (0, 0.01)) - on_skin(line[2] - (0, 0.01)))
    count = int(np.clip(length * thickness / BROW_AREA, 50, 1500))
    along, across = (np.arange(count)[:, None] * GOLDEN % 1).T
    across = (across - 0.5) * (1 + 1.1 * random.random(count) ** 4)
    width = np.interp(along, STATIONS, WIDTHS)
    kept = random.random(count) < width * np.interp(along, (0, 0.18, 0.7, 1), (0.3, 1, 0.9, 0.45))
    along, across, width, count = along[kept], across[kept], width[kept], int(kept.sum())
    roots = texels(model).at(
        _spline(line, 0.96 * along) + np.outer((across * width - 0.12) * thickness * uv_height, (0, 1))
    )
    out = unit(roots.on(normals))
    forward = unit(on_skin(_spline(line, along + 0.03)) - on_skin(_spline(line, along - 0.03)))
    up = np.cross(out, forward) * np.sign(line[-1, 0] - line[0, 0])
    # The upper hairs lean down and the lower ones up, so that they meet along the middle.
    rise = np.radians(np.interp(along, STATIONS, RISE) - 42 * across + random.normal(0, 11, count))
    steps = np.linspace(0, 1, POINTS)
    heading = rise[:, None] * (1 - 0.4 * steps)
    span = (np.interp(along, (0, 0.3, 1), (0.0038, 0.006, 0.005)) * random.uniform(0.7, 1.2, count))[:, None, None]
    offsets = (
        (forward[:, None] * np.cos(heading)[..., None] + up[:, None] * np.sin(heading)[..., None])
        * steps[:, None]
        * span
    )
    offsets += out[:, None] * np.sqrt(steps)[:, None] * random.uniform(0.0005, 0.0012, (count, 1, 1))
    tones = np.exp(random.normal(0, 0.2, count))
    return Grown(
        roots, roots.on(vertices)[:, None] + offsets, np.full(count, BROW_RADIUS), tones, np.ones((count, POINTS))
    )


def grow_brows(shot: Shot, skin: Array, seed: int) -> dict[str, Grown]:
    """`skin` is the shot's chance of bare skin. A brow that is hidden, or drawn less clearly, takes after the other."""
    random, drawn = np.random.default_rng(seed), [_drawn_brow(shot, skin, side) for side in range(2)]
    brows = {}
    for side, (line, thickness, seen), (other, its_thickness, its_seen) in zip(SIDES, drawn, drawn[::-1], strict=True):
        borrowed = np.interp(its_seen / (seen + its_seen + 1e-6), (0.3, 0.5, 0.75), (0, 0.25, 1))
        line = line + borrowed * (other * (-1, 1) + (1, 0) - line)
        thickness += max(borrowed, 0.4) * (its_thickness - thickness)
        brows[f"{side}_brow"] = grow_brow(shot.model, shot.vertices, shot.normals, line, thickness, random)
    return brows


def grow_lashes(model: HeadModel, neutral: Array, seed: int) -> dict[str, Grown]:
    """On the neutral head, since a drawing may have its eyes shut."""
    random, lashes, steps = np.random.default_rng(seed), {}, np.linspace(0, 1, POINTS)[:, None]
    for side, joint in zip(SIDES, (RIGHT_EYE, LEFT_EYE), strict=True):
        centre = model.flame.joint_regressor[joint] @ neutral
        for lid, (count, length, radius) in LASHES.items():
            curve = model.anchors[f"{side}_{lid}_lid"]
            curve = curve[np.argsort(np.abs(curve.on(neutral)[:, 0]))]
            along = 0.1 + 0.89 * (np.arange(count) * GOLDEN[0] % 1) ** 0.85
            roots = curve[np.rint(along * (len(curve) - 1)).astype(int)]
            line = curve.on(neutral)
            places = shortened(np.broadcast_to(line, (count, *line.shape)), along, 2)[:, 1]
            up = np.array([0, 1 if lid == "upper" else -1, 0])
            way = unit(unit(places - centre) * (0.9, 0.2, 1) + (0, 0, 0.4) + random.normal(0, 0.11, (count, 3)))
            size = (
                length * lengths(line[-1] - line[0]) / 0.027 * np.interp(along, (0, 0.35, 0.8, 1), (0.3, 0.8, 1, 0.8))
            )
            bend = (way[:, None] * steps + up * (0.65 * steps**2 - 0.2 * steps)) * (
                size * random.uniform(0.6, 1, count)
            )[:, None, None]
            points = places[:, None] + 0.0004 * (way[:, None] + up * random.random((count, 1, 1))) + bend
            lashes[f"{side}_{lid}_lashes"] = Grown(
                roots, points, np.full(count, radius), np.ones(count), np.ones((count, POINTS))
            )
    return lashes
