"""A picture of sketches beside their heads: as drawn, then turned to the side and back."""

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.head.head import Head
from sketchhead.render.shaded import render_shaded
from sketchhead.rotation import from_degrees
from sketchhead.sketch.frame import Frame, invert, transform
from sketchhead.sketch.page import Page
from sketchhead.sketch.pictures import to_png

FRAME_METRES = 0.31
MOST_ROWS = 200


class ContactSheet:
    def __init__(self, size: int = 224, yaws: tuple[float, ...] = (30, 90, 160), columns: int = 2) -> None:
        self.size, self.yaws, self.columns = size, yaws, columns
        self.rows: list[Array] = []

    def add(self, grey: Array, head: Head) -> None:
        """Heads past the first MOST_ROWS are left out."""
        if len(self.rows) == MOST_ROWS:
            return
        size, vertices = self.size, head.vertices
        middle = (vertices.min(0) + vertices.max(0)) / 2
        span = max(FRAME_METRES, 1.06 * np.ptp(vertices, axis=0).max())
        scale = np.linalg.norm(head.pixels_from_head[0, :3])
        page_from_tile = Frame(transform(head.pixels_from_head, middle)[:2], span * scale).page_from_crop(size)
        drawing = Page(grey).crop(page_from_tile, size, size)
        darkest = min(drawing.min(), 200)
        drawing = ((drawing - darkest) * (255 / (255 - darkest))).astype(np.uint8)

        on_page = transform(head.pixels_from_head, vertices)
        views = [np.c_[transform(invert(page_from_tile), on_page[:, :2]), on_page[:, 2] / page_from_tile[0, 0]]]
        views += [(vertices - middle) @ from_degrees(yaw).T * (1, -1, 1) * size / span + size / 2 for yaw in self.yaws]
        relief = None if head.displacement is None else head.displacement * size / span
        tiles = [render_shaded(head.model, pixels, size, relief) for pixels in views]
        self.rows.append(np.hstack([cv2.cvtColor(drawing, cv2.COLOR_GRAY2RGB), *tiles]))

    def to_png(self) -> bytes:
        columns = min(self.columns, len(self.rows))
        rows = self.rows + [np.full_like(self.rows[0], 255)] * (-len(self.rows) % columns)
        sheet = np.vstack([np.hstack(rows[n : n + columns]) for n in range(0, len(rows), columns)])
        return to_png(sheet)
