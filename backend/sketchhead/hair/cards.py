"""Hair for game engines: a ribbon along some of the strands, with a picture of the others on it."""

from typing import Any

import cv2
import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.geometry import lengths, turns, unit
from sketchhead.hair.capsule import Capsule
from sketchhead.hair.groom import kind_of
from sketchhead.hair.paths import wander
from sketchhead.hair.strands import Strands
from sketchhead.head.head import Head
from sketchhead.sketch.pictures import to_png
from sketchhead_export import Material, Mesh, Rig, Texture, to_srgb

# For each kind: strands to a card, the card's width in metres, the points along it, and hairs in its picture.
CARDS = {
    "scalp": (3, 0.014, 9, 30), "beard": (2, 0.004, 3, 4), "moustache": (2, 0.003, 3, 4),
    "brow": (3, 0.0016, 3, 3), "lashes": (4, 0.0022, 3, 4),
}  # fmt: skip
SHADES = 0.5, 0.7, 0.9  # a column of the atlas for hair that is deep, midway and outermost
COLUMN, HEIGHT, COLUMNS = 128, 512, 8  # texels, texels, and columns in the atlas
STUBBLE = 0.002  # metres of beard that are left to the colour map
MOST_AREA = 1.5  # square metres of one kind. Each layer costs a game time, and too many go black in a ray tracer.


def _spans(strands: Strands) -> Array:
    return lengths(np.diff(strands.offsets, axis=1)).sum(1)


def _widths(kind: str, strands: Strands) -> Array:
    return np.minimum(CARDS[kind][1], 0.0015 + 0.12 * _spans(strands))


def _chosen(kind: str, strands: Strands) -> Strands:
    """Those that get a card. Where there are too many, short ones that lie deep go first."""
    strands = strands[_spans(strands) > STUBBLE * (kind in ("beard", "moustache"))][:: CARDS[kind][0]]
    areas = _spans(strands) * _widths(kind, strands)
    order = np.argsort(strands.quirks / (strands.exposure.mean(1) + 0.4) / (_spans(strands) + 0.05) ** 2)
    return strands[order[areas[order].cumsum() < MOST_AREA]]


def _column(strands: Strands, hairs: int, shade: float) -> Array:
    """RGBA (HEIGHT, COLUMN, 4), with the roots at the top."""
    random = np.random.default_rng(hairs)
    colours = to_srgb(strands.colours[random.integers(len(strands), size=hairs)] * shade)
    picture = np.empty((HEIGHT, COLUMN, 4), np.uint8)
    picture[:] = *(255 * colours.mean(0)), 0
    across, along = random.permutation(np.linspace(-1, 1, hairs))[:, None], np.linspace(0, 1, 12)
    x = COLUMN * (0.5 + 0.42 * across * (1 - 0.3 * along**2) + 0.012 * wander(random, hairs, 12, 3)[..., 0])
    start, end = random.uniform(0, 0.14, (hairs, 1)), random.uniform(0.75, 1, (hairs, 1)) - 0.15 * across**2
    lines = np.stack([x, HEIGHT * (start + (end - start) * along)], axis=2).astype(np.int32)
    for line, colour in zip(lines, colours, strict=True):
        width = max(2, round(0.4 * COLUMN / hairs))
        for part, thickness in ((line[:9], width), (line[8:], max(1, width // 2))):
            cv2.polylines(picture, [part], False, (*(255 * colour).tolist(), 255), thickness, cv2.LINE_AA)
    return picture


def _ribbons(head: Head, name: str, cards: Strands, capsule: Capsule) -> tuple[Array, Array]:
    """Each card's two edges (N, P, 2, 3) from its root, and their normals."""
    count = CARDS[kind_of(name)][2]
    step = (cards.offsets.shape[1] - 1) // (count - 1)
    offsets, points = cards.offsets[:, ::step], cards.points(head.neutral)[:, ::step]
    # Lashes stand out from the face, so their cards lie level.
    out = np.broadcast_to(floats([0, 1, 0.3]), points.shape) if kind_of(name) == "lashes" else capsule.arms(points)
    heading = np.gradient(offsets, axis=1) + 1e-3 * (offsets[:, -1:] - offsets[:, :1])
    side = unit(np.cross(heading, out))
    half = _widths(kind_of(name), cards)[:, None, None] / 2
    return np.stack([offsets - half * side, offsets + half * side], axis=2), unit(out)[:, :, None].repeat(2, axis=2)


def hair_cards(head: Head, vertices: Array) -> tuple[Mesh, Rig]:
    """On the head posed as `vertices`. The rig's morphs are from the neutral head."""
    assert head.groom
    capsule, columns, parts = Capsule.of(head.model, head.neutral), dict[tuple[str, float], Array](), list[Any]()
    poses = np.concatenate([[head.neutral, vertices], head.neutral + head.shape_keys], dtype=np.float32)
    for name, strands in head.groom.strands.items():
        kind = kind_of(name)
        if not len(cards := _chosen(kind, strands)):
            continue
        shades = SHADES if kind == "scalp" else SHADES[-1:]
        for shade in shades:
            if (kind, shade) not in columns:
                columns[kind, shade] = _column(strands, CARDS[kind][3], shade)
        column = list(columns).index((kind, shades[0])) + np.abs(cards.exposure.mean(1)[:, None] * 1.2 - shades).argmin(
            1
        )
        edges, normals = _ribbons(head, name, cards, capsule)
        count, points = edges.shape[:2]
        turn = turns(head.neutral[cards.hinge].astype(np.float32), poses[:, cards.hinge]).swapaxes(1, 2)
        posed = cards.roots.on(poses).repeat(2 * points, axis=1) + edges.reshape(-1, 3) @ turn
        uv = np.stack(
            np.broadcast_arrays(column[:, None, None] + np.arange(2), np.linspace(1, 0, points)[:, None]), axis=3
        )
        first = np.arange(count * points * 2).reshape(count, points, 2)[:, :-1, 0].reshape(-1, 1)
        weights = cards.roots.on(head.model.flame.skin_weights).repeat(2 * points, axis=0)
        parts.append(
            (
                posed.swapaxes(0, 1),
                normals.reshape(-1, 3),
                uv.reshape(-1, 2),
                weights.clip(0),
                first + np.array([0, 2, 3, 1]) + sum(len(p[1]) for p in parts),
            )
        )
    posed, normals, uv, weights, quads = map(np.concatenate, zip(*parts, strict=True))
    quads = quads[:, ::-1]
    atlas = Texture("hair", to_png(np.hstack((list(columns.values()) * COLUMNS)[:COLUMNS])))
    material = Material("hair", (0.2, 0.15, 0.1), 0.65, colour_map=atlas, cut_out=True)
    mesh = Mesh(posed[:, 1], normals, quads, uv / (COLUMNS, 1), quads, np.zeros(len(quads), int), (material,), "Hair")
    morphs = (posed[:, 2:] - posed[:, :1]).swapaxes(0, 1)
    morphs[np.abs(morphs) < 1e-6] = 0
    return mesh, Rig(tuple(map(str, head.model.expression_names)), morphs, None, head.expression, weights)
