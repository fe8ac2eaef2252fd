"""Where hair may grow: evenly spread places on the scalp and the jaw."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import lengths, smoothstep, triangulate
from sketchhead.hair.capsule import Capsule
from sketchhead.head import landmarks
from sketchhead.head.anchors import Anchors
from sketchhead.head.model import HeadModel

SCALP_AREA, BEARD_AREA = 7e-6, 2.6e-6  # square metres of skin to each root
# The lowest that hair grows, in metres above the brows, by degrees round from the face.
HAIRLINE = (
    (0, 35, 52, 64, 72, 84, 92, 108, 122, 150, 180),
    (0.025, 0.027, 0.015, -0.005, -0.045, -0.045, -0.01, -0.02, -0.062, -0.085, -0.088),
)
GOLDEN = np.array([0.7548776662, 0.569840291])  # steps that fill a square evenly


@dataclass(frozen=True)
class Roots:
    anchors: Anchors  # (N,) in an order that leaves any first few evenly spread
    depth: Array  # (N,) metres inside the edge of their region


def _scatter(model: HeadModel, area: float) -> Anchors:
    triangles = triangulate(model.outer_quads)
    a, b, c = model.flame.template[triangles].transpose(1, 0, 2)
    running = (lengths(np.cross(b - a, c - a)) / 2).cumsum()
    numbers = np.arange(int(running[-1] / area))
    square = numbers[:, None] * GOLDEN % 1
    far, turn = np.sqrt(square[:, 0]), square[:, 1]
    weights = np.stack([1 - far, far * turn, far * (1 - turn)], axis=1).astype(np.float32)
    spread = Anchors(triangles[np.searchsorted(running, (numbers + 0.5) * area)], weights)
    return spread[np.argsort(numbers * 0.6180339887 % 1)]


def scalp_depth(model: HeadModel, places: Array) -> Array:
    """How far `places` (N, 3) on the template are inside the lowest hairline."""
    template = model.flame.template
    capsule = Capsule.of(model, template)
    height = (
        places[:, 1] - capsule.centre[1] - 0.005 - np.interp(np.degrees(np.abs(capsule.angles(places)[0])), *HAIRLINE)
    )
    ears = template[model.members["ears"][::6]]
    to_ears = np.sqrt((np.square(places).sum(1)[:, None] + np.square(ears).sum(1) - 2 * places @ ears.T).min(1).clip(0))
    return np.minimum(height, 2 * (to_ears - 0.006))


@cache
def scalp_roots(model: HeadModel, area: float = SCALP_AREA) -> Roots:
    anchors = _scatter(model, area)
    depth = scalp_depth(model, anchors.on(model.flame.template))
    return Roots(anchors[depth > 0], depth[depth > 0])


def _beard_depth(model: HeadModel, places: Array) -> Array:
    (x, y, z), points = places.T, model.anchors["points"].on(model.flame.template)
    nose, chin, lobe = points[[landmarks.NOSE_BASE, landmarks.CHIN, landmarks.NAMES["left_ear_lobe"]]]
    top = nose[1] - 0.002 + 0.03 * smoothstep(0.045, 0.075, np.abs(x))
    return np.minimum.reduce(
        [top - y, z - lobe[2] - 0.012, y - np.interp(z, (lobe[2], 0.07), (lobe[1] - 0.04, chin[1] - 0.016))]
    )


@cache
def beard_roots(model: HeadModel) -> Roots:
    anchors = _scatter(model, BEARD_AREA)
    depth = _beard_depth(model, anchors.on(model.flame.template))
    kept = (depth > 0) & (anchors.on(np.c_[model.regions["lips"], model.regions["ears"]]).sum(1) < 0.25)
    return Roots(anchors[kept], depth[kept])


@cache
def vertex_zones(model: HeadModel) -> Array:
    """Flags (V, 2) of the scalp, and of where a beard can grow."""
    template = model.flame.template
    return np.c_[
        scalp_depth(model, template) > 0.008, (_beard_depth(model, template) > 0) & (model.regions["lips"] < 0.25)
    ]
