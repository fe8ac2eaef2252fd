"""What a drawing showed at each pixel before it was changed."""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.editing.masks import hull_round, widened
from sketchhead.hair.roots import vertex_zones
from sketchhead.head import landmarks
from sketchhead.head.head import Head
from sketchhead.render import lines as kinds
from sketchhead.render.lines import Lines, draw_lines, in_front, solid_triangles

GAP = 9  # pixels that a stroke may stop short of the line that it was meant to meet


@dataclass(frozen=True)
class OldPicture:
    """Flags (H, W)."""

    head: Array
    scalp: Array
    jaw: Array
    nose: Array
    lips: Array
    hair: Array
    beard: Array
    lines: dict[str, Array]
    chin: float  # its row
    eyes: Array  # the pixel just behind the bridge of the nose

    @classmethod
    def of(cls, head: Head, lines: Lines) -> "OldPicture":
        size = lines.camera.width, lines.camera.height
        zones = (
            vertex_zones(head.model)[solid_triangles(head.model)[:, 0]][lines.raster.triangle]
            & (lines.raster.triangle >= 0)[..., None]
        )
        on_head, scalp, jaw, hair, beard = (
            cv2.resize(m.astype(np.float32), size) > 0.5
            for m in (lines.raster.triangle >= 0, *zones.transpose(2, 0, 1), lines.hair, lines.beard)
        )
        nose = np.zeros(size[::-1], np.uint8)
        tip = lines.camera.project(head.model.anchors["points"][[landmarks.NOSE_TIP - 1]].on(head.vertices))
        if in_front(tip, lines.raster).all():
            cv2.circle(nose, np.rint(tip[0, :2]).astype(int), 2, 1, cv2.FILLED)
        eyes = lines.camera.project(
            head.model.anchors["points"][landmarks.NAMES["nose_bridge"]].on(head.vertices) - (0, 0, 0.03)
        )[:2]
        drawn = {
            "skin": (kinds.OUTLINE, kinds.FEATURE),
            "outline": (kinds.OUTLINE,),
            "crease": (kinds.CREASE,),
            "hair": (kinds.HAIR,),
            "beard": (kinds.BEARD,),
        }
        chin = float(lines.camera.project(head.model.anchors["points"][landmarks.CHIN].on(head.vertices))[1])
        rims = head.model.anchors["points"][landmarks.LIPS].on(head.vertices)
        lips = widened(hull_round(draw_lines([lines.camera.project(rims)[:, :2]], lines.camera) < 128), 4)
        ink = {name: lines.drawn(kinds=own) < 150 for name, own in drawn.items()}
        return cls(on_head, scalp, jaw, on_head & (nose > 0), lips, hair, beard, ink, chin, eyes)
