"""Fixed parts of the face, as maps over the UV square."""

import io
from dataclasses import dataclass
from functools import cache

import numpy as np

from sketchhead import shipped
from sketchhead.arrays import Array, floats
from sketchhead.geometry import lengths, smoothstep
from sketchhead.head import landmarks
from sketchhead.head.model import SIDES, HeadModel
from sketchhead.head.texels import texels
from sketchhead.look.maps import blurred

LIGHT_FILE = "light.npz"


@cache
def baked_light() -> dict[str, Array]:
    """The share of light that reaches the template's skin: from an even "sky", and from the "studio"."""
    return {name: shares / np.float32(255) for name, shares in np.load(io.BytesIO(shipped.read(LIGHT_FILE))).items()}


@dataclass(frozen=True)
class Zones:
    places: Array  # (S, S, 3) on the template
    areas: Array  # (S, S) square metres to each texel
    to_eyes: Array  # (S, S) metres to the edge of the nearest lid
    to_mouth: Array  # and to where the lips meet
    lips: Array
    ears: Array
    nostrils: Array
    face: Array  # the cheeks, forehead and chin, whose colour is the skin's tone
    core: Array  # the face, fading out before hair and collars begin to shade it
    seam: Array  # near the cut down the back of the head, where the two sides must agree


@cache
def zones(model: HeadModel) -> Zones:
    template, bake = model.flame.template, texels(model).bake

    def distance_to(*curves: str) -> Array:
        lines = np.array([model.anchors[curve].on(template) for curve in curves])
        along = np.concatenate([lines, (lines[:, 1:] + lines[:, :-1]) / 2], axis=1).reshape(-1, 3)
        return lengths(template[:, None] - along).min(1)

    lids = [f"{side}_{lid}_lid" for side in SIDES for lid in ("upper", "lower")]
    per_vertex = np.c_[
        distance_to(*lids), distance_to("inner_upper_lip", "inner_lower_lip"), model.regions["lips"],
        model.regions["ears"], smoothstep(0.005, 0.0025, distance_to("left_nostril", "right_nostril")),
    ]  # fmt: skip
    places, (to_eyes, to_mouth, lips, ears, nostrils) = bake(template), bake(per_vertex).transpose(2, 0, 1).copy()
    points = model.anchors["points"].on(template)
    from_nose = places - points[landmarks.NOSE_TIP].astype(np.float32)
    face = smoothstep(0.085, 0.07, lengths(from_nose * floats([1, 0.95, 0.8])))
    core = smoothstep(0.105, 0.068, lengths((from_nose + floats([0, 0.008, 0])) * floats([1, 0.9, 0.8])))
    face *= smoothstep(0.008, 0.014, to_eyes) * (1 - lips) * texels(model).inside
    behind = smoothstep(-0.05, -0.1, places[..., 2] - float(points[landmarks.NOSE_TIP, 2]))
    seam = smoothstep(0.04, 0.005, np.abs(places[..., 0])) * behind
    areas = lengths(np.cross(*np.gradient(places, axis=(0, 1)))) * texels(model).inside
    return Zones(places, areas, to_eyes, to_mouth, lips, blurred(ears, 1.5), nostrils, face, core, seam)
