"""The way that hair is combed: the usual style that best fits the drawn strokes, then turned to follow them."""

from functools import cache

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import lengths, smoothstep, unit
from sketchhead.hair.capsule import BEARINGS, DESCENTS, EQUATOR, UP, outward, smoothed
from sketchhead.hair.drawing import HairDrawing
from sketchhead.hair.hull import Hull
from sketchhead.sketch.grain import stroke_directions

NORMALS = outward(BEARINGS, DESCENTS)
EAST = np.stack(np.broadcast_arrays(np.cos(BEARINGS), 0 * DESCENTS, -np.sin(BEARINGS)), axis=-1)
SOUTH = np.cross(EAST, NORMALS)
WHORL = -0.55  # radians forward from the crown
PARTINGS = 0, -0.14, 0.14, -0.28, 0.28, -0.42, 0.42  # sines, towards the subject's left


def _combed_from(source: Array, weight: Array) -> Array:
    """Angles from south to east, for hair that leaves `source` and falls by `weight`."""
    way = unit(NORMALS - source) - UP * weight[..., None]
    return np.arctan2((way * EAST).sum(2), (way * SOUTH).sum(2))


@cache
def _styles() -> Array:
    """Partings, then hair that is swept back, then hair that falls from the crown."""
    along = np.clip(np.arctan2(NORMALS[..., 2], NORMALS[..., 1]), WHORL, 1.5)
    weight = np.broadcast_to(4 * smoothstep(0.6, 2.1, DESCENTS) ** 2, along.shape)
    styles = []
    for parting in PARTINGS:
        across = parting * smoothstep(WHORL, 0.4, along)
        line = np.stack(
            [across, np.cos(along) * np.sqrt(1 - across**2), np.sin(along) * np.sqrt(1 - across**2)], axis=2
        )
        styles.append(_combed_from(line, weight))
    back = _combed_from(unit(np.array([0, 0.1, 1])), weight * 0.6 + 1.2 * smoothstep(0.2, -0.7, NORMALS[..., 2]))
    return np.array([*styles, back, _combed_from(np.array([0, np.cos(WHORL), np.sin(WHORL)]), weight)], np.float32)


def _drawn_angles(hull: Hull, drawing: HairDrawing) -> Array:
    """Doubled angles from south to east as complex numbers, as large as they are sure."""
    places = hull.surface(0.3 * hull.inner + 0.7 * hull.outer)
    pixels, strokes = drawing.shot.project(places)[..., :2], drawing.at(drawing.strokes, places)
    down = np.gradient(pixels, axis=0) / (DESCENTS[1] - DESCENTS[0])
    across = (
        (np.roll(pixels, -1, 1) - np.roll(pixels, 1, 1))
        / (BEARINGS[2] - BEARINGS[0])
        / np.sin(np.minimum(DESCENTS, EQUATOR))[..., None]
    )
    way = stroke_directions(strokes)

    def cross(a: Array, b: Array) -> Array:
        return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]

    sureness = np.minimum(lengths(strokes), 1) * smoothstep(0.15, 0.5, NORMALS @ drawing.shot.towards_viewer)
    return sureness * hull.cover * np.exp(2j * np.arctan2(cross(down, way), cross(way, across)))


def flow_of(hull: Hull, drawings: list[HairDrawing]) -> Array:
    """Unit tangents (ROWS, COLUMNS, 3) to the capsule."""
    drawn, styles = sum(_drawn_angles(hull, drawing) for drawing in drawings), _styles()
    area = np.sin(np.minimum(DESCENTS, EQUATOR)) * (DESCENTS < EQUATOR)
    agreement = ((drawn * np.exp(-2j * styles)).real * area).sum((1, 2)) / ((np.abs(drawn) * area).sum() + 10)
    # Hair that is swept back cannot make a fringe, and one that falls from the crown has to.
    fringe = hull.cover[(DESCENTS[:, 0] > 1.15) & (DESCENTS[:, 0] < 1.4)][:, np.abs(BEARINGS) < 0.35].mean()
    agreement[-2:] += 0.5 * (0.1 - fringe), 0.6 * (fringe - 0.45)
    style = styles[agreement.argmax()]
    turn = drawn * np.exp(-2j * style)
    near, far = (smoothed(np.dstack([turn.real, turn.imag]), sigma) for sigma in (1, 4))
    x, y = np.moveaxis(near + 0.5 * far, 2, 0)
    calm = 1 - 0.7 * max(drawing.curl for drawing in drawings)
    angle = style + calm * np.arctan2(y, np.maximum(x, -0.5 * np.abs(y)) + 0.12) / 2
    # Loose hair falls, whatever is drawn across it.
    # Behind the temples it falls straighter, or it would gather in one lock and bare the scalp.
    limit = np.pi - smoothstep(1.5, 2.2, DESCENTS) * (np.pi - 0.6 + 0.45 * smoothstep(1, 1.5, np.abs(BEARINGS)))
    angle = np.clip((angle + np.pi) % (2 * np.pi) - np.pi, -limit, limit)
    return (np.cos(angle)[..., None] * SOUTH + np.sin(angle)[..., None] * EAST).astype(np.float32)
