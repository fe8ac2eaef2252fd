"""Count what would make an artist throw a head away."""

from dataclasses import dataclass

import numpy as np

from sketchhead.arrays import Array
from sketchhead.head.crossings import crossing_quads
from sketchhead.head.head import Head
from sketchhead.head.model import MATERIALS, SIDES, HeadModel
from sketchhead.head.repair import area_kept
from sketchhead.render.raster import rasterise
from sketchhead.rotation import from_degrees

PIXEL = 0.0005  # metres
VISIBLE_MM2 = 2
VIEWS = ((0, 0), (50, 0), (-50, 0), (0, -35))  # yaw and pitch
INNER_MOUTH = [MATERIALS.index(name) for name in ("mouth", "teeth", "gums", "tongue")]
EYEBALL = [MATERIALS.index(name) for name in ("sclera", "iris", "pupil")]


@dataclass(frozen=True)
class Soundness:
    flipped_faces: int  # of the neutral skin, against the template
    crossing_faces: int  # skin quads that cut another, apart from lips and lids that touch
    teeth_outside_mm2: float  # teeth, gums, tongue or lining that show outside the lips, neutral or as drawn
    eyes_outside_mm2: float  # eyeball that shows outside the lids, neutral or as drawn
    eyes_open_in_blink_mm2: float
    jaw_opening_mm: float  # between the lips, with jawOpen at 1

    @property
    def is_sound(self) -> bool:
        showing = max(self.teeth_outside_mm2, self.eyes_outside_mm2, self.eyes_open_in_blink_mm2)
        return (
            not self.flipped_faces and not self.crossing_faces and showing <= VISIBLE_MM2 and self.jaw_opening_mm > 10
        )


def _framed(model: HeadModel, vertices: Array, yaw: float, pitch: float) -> tuple[Array, int, int]:
    """The head in the pixels of a picture that just holds its inner parts, and that picture's size."""
    turned = vertices @ from_degrees(yaw, pitch).T / PIXEL
    inner = turned[~model.regions["skin"]]
    width, height, _ = np.ptp(inner, axis=0).astype(int) + 2
    return turned - inner.min(0), height, width


def eyeball_in_sight(model: HeadModel, vertices: Array) -> float:
    """From the front, in mm²."""
    pixels, height, width = _framed(model, vertices, 0, 0)
    seen = rasterise(pixels, model.triangles, height, width).triangle
    return float(np.isin(model.quad_materials[seen[seen >= 0] // 2], EYEBALL).sum() * (1000 * PIXEL) ** 2)


def showing_through(model: HeadModel, vertices: Array) -> tuple[float, float]:
    """The most mm² of dentition, and of eyeball, that any view sees in front of skin that faces it."""
    skin = model.outer_triangles
    worst = np.zeros(2)
    for yaw, pitch in VIEWS:
        turned, height, width = _framed(model, vertices, yaw, pitch)
        whole, alone = (rasterise(turned, triangles, height, width) for triangles in (model.triangles, skin))
        a, b, c = turned[skin].transpose(1, 0, 2)
        normals = np.cross(b - a, c - a)
        # Through an opening, the skin behind is the inside of the head, or the far lip or lid edge-on.
        faces_us = normals[:, 2] > 0.35 * np.linalg.norm(normals, axis=1)
        faces_us &= ~model.regions["rims"][skin].any(1)
        pierced = (alone.triangle >= 0) & faces_us[alone.triangle] & (whole.depth - alone.depth < 0.01 / PIXEL)
        material = model.quad_materials[whole.triangle[pierced] // 2]
        worst = np.maximum(worst, [np.isin(material, part).sum() for part in (INNER_MOUTH, EYEBALL)])
    teeth, eyes = worst * (1000 * PIXEL) ** 2
    return float(teeth), float(eyes)


def soundness(head: Head) -> Soundness:
    model, neutral = head.model, head.neutral
    teeth, eyes = np.max([showing_through(model, vertices) for vertices in (neutral, head.vertices)], axis=0)
    shut = neutral + sum(head.shape_keys[model.expression_index(f"eyeBlink{side.title()}")] for side in SIDES)
    gaping = neutral + head.shape_keys[model.expression_index("jawOpen")]
    upper, lower = model.anchors["points"][[62, 66]].on(gaping)
    return Soundness(
        int((area_kept(model, neutral) <= 0).sum()),
        len(crossing_quads(model, neutral)),
        float(teeth),
        float(eyes),
        eyeball_in_sight(model, shut),
        float(1000 * (upper - lower)[1]),
    )
