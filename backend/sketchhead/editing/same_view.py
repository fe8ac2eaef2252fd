"""Make sure that a drawing began as this head's lines from this side. If not, every line would count as redrawn."""

from dataclasses import replace

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.errors import UnreadableError
from sketchhead.head.head import Head
from sketchhead.render.camera import Camera
from sketchhead.render.lines import lines_of
from sketchhead.rotation import from_degrees

MOST_INK = 0.35  # of the page
SURELY_KEPT = 0.8  # of the old lines
NEARBY = (6, 0), (-6, 0), (0, 6), (0, -6)  # yaw and pitch


def _turned(camera: Camera, about: Array, yaw: float, pitch: float) -> Camera:
    rotation = from_degrees(0, pitch) @ camera.view_from_head[:, :3] @ from_degrees(yaw)
    return replace(camera, view_from_head=np.c_[rotation, camera.in_view(about) - rotation @ about])


def refuse_other_views(head: Head, camera: Camera, drawing: Array) -> None:
    """`drawing` is grey, and the size of `lines_of`."""
    inked = cv2.erode(drawing, None) < 200

    def kept(view: Camera) -> float:
        old = lines_of(head, view).drawn() < 128
        return (old & inked).sum() / max(old.sum(), 1)

    # However much was redrawn, the right view keeps clearly more lines than those round it.
    own, others = kept(camera), (kept(_turned(camera, head.framing[:3], *turn)) for turn in NEARBY)
    if (drawing < 128).mean() > MOST_INK or (own < SURELY_KEPT and max(others) >= 0.92 * own):
        raise UnreadableError(
            "The drawing does not match this head from this side. Render its lines with the same yaw and pitch."
        )
