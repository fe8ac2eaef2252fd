"""A picture of sketches beside their heads: as drawn, then turned to the side and back."""

import importlib.util

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import unit
from sketchhead.head.head import Head
from sketchhead.head.texels import resized
from sketchhead.render.camera import DISTANCE, Camera
from sketchhead.render.views import render_head
from sketchhead.sketch.frame import Frame, invert, transform
from sketchhead.sketch.page import Page
from sketchhead.sketch.pictures import to_png

TILE, YAWS, COLUMNS, MOST_ROWS = 224, (30, 90, 160), 2, 200


def camera_of(pixels_from_head: Array, size: int) -> Camera:
    """The camera of a fit (3, 4), whose rows are x, y and depth towards the viewer."""
    scale = float(np.linalg.norm(pixels_from_head[0, :3]))
    return Camera(
        np.r_[pixels_from_head[:2] / scale, [[*-unit(pixels_from_head[2, :3]), DISTANCE]]], scale, (0, 0), size, size
    )


def _tile(head: Head, camera: Camera) -> Array:
    # Blender's zip has no splat renderer, and shows the shape alone.
    if head.skin is None or importlib.util.find_spec("numba") is None:
        return render_head(head, camera, "clay")
    # Splats are drawn large and shrunk, since a small picture of them has hair that is too thick.
    return resized(render_head(head, camera.resized(2)), TILE)


def sheet_row(picture: Array, head: Head) -> Array:
    size, middle, span = TILE, head.framing[:3], 0.92 * head.framing[3]
    scale = np.linalg.norm(head.pixels_from_head[0, :3])
    page_from_tile = Frame(transform(head.pixels_from_head, middle)[:2], span * scale).page_from_crop(size)
    drawing = Page(picture).crop(page_from_tile, size, size)
    darkest = min(drawing.min(), 200)
    drawing = ((drawing - darkest) * (255 / (255 - darkest))).astype(np.uint8)

    # The first tile is the head as the page shows it.
    flat = invert(page_from_tile) @ np.r_[head.camera[:2], [[0, 0, 0, 1]]]
    drawn = camera_of(np.r_[flat, head.pixels_from_head[2:]], size)
    cameras = [drawn, *(Camera.orbiting(middle, span, yaw, 0, size) for yaw in YAWS)]
    tiles = [_tile(head, camera) for camera in cameras]
    return np.hstack([cv2.cvtColor(drawing, cv2.COLOR_GRAY2RGB), *tiles])


def sheet_png(rows: list[Array]) -> bytes:
    """Rows past the first MOST_ROWS are left out."""
    columns = min(COLUMNS, len(rows))
    rows = rows[:MOST_ROWS] + [np.full_like(rows[0], 255)] * (-min(len(rows), MOST_ROWS) % columns)
    return to_png(np.vstack([np.hstack(rows[n : n + columns]) for n in range(0, len(rows), columns)]))
