"""Run SketchFaceGS's generator, which completes the skin's colour over the UV square."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from sketchhead import shipped
from sketchhead.arrays import Array, array_namespace
from sketchhead.head.texels import SIZE, resized, sample, sample_uv
from sketchhead.look import features, shot
from sketchhead.look.maps import blurred, filled
from sketchhead.look.scan import Projection
from sketchhead.sketch.runtime import Network, Session

FILE = "generator.onnx"
OUTPUTS = ("departure", "trust")
QUERY_GRID = 15  # queries sit on the template at this many places across the skin's island, and as many down
ISLAND_BOTTOM = 0.17  # v
BROAD = 1.3  # texels of a quarter-size map; what is broader than this may be light
UNSEEN = np.full((QUERY_GRID**2, 2), 9, np.float32)
NO_FEATURES = np.zeros((features.WIDTH, features.GRID, features.GRID), np.float32)


class Conditions(NamedTuple):
    """What the generator is told about one head."""

    maps: Array  # (9, S, S): the reference's broad colour, its narrow colour and its weight; ink; marks
    tone: Array  # (2,) lightness, and whether the reference is a photograph
    sketch_features: Array
    sketch_places: Array  # (Q, 2) of the queries in the sketch, from -1 to 1
    photo_features: Array
    photo_places: Array


def query_uv() -> Array:
    """(Q, 2), closer together on the face."""
    even = np.linspace(-1, 1, QUERY_GRID)
    along = 0.5 + 0.3 * even + 0.2 * even**3
    return np.stack(np.meshgrid(along, ISLAND_BOTTOM + along * (1 - ISLAND_BOTTOM)), axis=2).reshape(-1, 2)


def query_places(projection: Projection) -> Array:
    return sample_uv(projection.places, query_uv()) * np.float32(2 / shot.SIZE) - 1


def unwrapped_ink(ink: Array, projection: Projection, skin: Array) -> Array:
    return sample(ink * skin, projection.places) * projection.seen


def with_mirror(values: Array, weight: Array) -> tuple[Array, Array]:
    """Maps in which skin that was not seen borrows from the other side of the face."""
    borrowed = np.maximum(cv2.flip(weight, 1) - weight, 0)
    total = weight + borrowed
    share = borrowed / (total + 1e-6)
    return cv2.blendLinear(cv2.flip(values, 1), values, share, 1 - share), total


def condition_maps(departure: Array, weight: Array, ink: Array, marks: Array) -> Array:
    """`departure` (S, S, 3) is the reference's colour against the usual, where `weight` says that it is known."""
    small = resized(np.dstack([departure * weight[..., None], weight]), SIZE // 4)
    nearby = blurred(small, BROAD)
    own = nearby[..., :3] / (nearby[..., 3:] + 1e-4)
    broad = resized(filled(*with_mirror(own, np.minimum(2 * nearby[..., 3], 1) * small[..., 3])), SIZE)
    narrow, known = with_mirror(np.clip(departure - resized(own, SIZE), -0.6, 0.4), weight)
    return np.array([*cv2.split(broad), *cv2.split(narrow * known[..., None]), known, ink, marks], np.float32)


@cache
def _session() -> Session:
    return Network(shipped.read(FILE))


def _batch(parts: Sequence[Array]) -> Array:
    xp = array_namespace(*parts)
    return xp.astype(xp.stack(parts), xp.float32, copy=False)


def generate(heads: list[Conditions], mask: Array | None = None) -> tuple[Array, Array]:
    """Colour against the usual (B, S, S, 3), and how far (B, S, S) the reference's detail is skin.

    With two `heads`, the second is an edit of the first: outside `mask` it keeps the first's features at every layer.
    """
    inputs = dict(zip(Conditions._fields, map(_batch, zip(*heads, strict=True)), strict=True))
    inputs["mask"] = _batch([np.ones((SIZE, SIZE)) if mask is None else mask])[None]
    departure, trust = _session().run(OUTPUTS, inputs)
    return np.ascontiguousarray(departure.transpose(0, 2, 3, 1)), trust[:, 0]
