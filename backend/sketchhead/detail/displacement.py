"""Carry the wrinkles and folds of each drawing onto the head's UV square."""

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.detail import relief
from sketchhead.detail.maps import MAP_SIZE
from sketchhead.fit.basis import points_in_view
from sketchhead.fit.solve import Cameras
from sketchhead.fit.view import View
from sketchhead.geometry import smoothstep, vertex_normals
from sketchhead.head import landmarks
from sketchhead.head.model import HeadModel
from sketchhead.head.texels import texels
from sketchhead.render.raster import rasterise
from sketchhead.sketch.frame import invert, transform

DEPTH_MAP = 96  # pixels across the picture that tells what is hidden


def _from_view(model: HeadModel, drawn: Array, normals: Array, camera: Cameras, view: View) -> tuple[Array, Array]:
    """One drawing's relief in UV, and how well it saw each texel."""
    on_page = transform(view.page_from_head(camera), drawn)
    points = points_in_view(model, drawn, camera.rotation).on(on_page)[:, :2]
    points[landmarks.BROWS] = view.sighting.points[landmarks.BROWS]  # the mesh follows brows only loosely
    frame = relief.face_frame(points, view.sighting.frame.roll)
    page_from_crop = frame.page_from_crop(relief.SIZE)
    ink = view.sighting.page.ink(page_from_crop, relief.SIZE, relief.SIZE)
    heights = relief.read_relief(ink, transform(invert(page_from_crop), points))

    scale = relief.SIZE / frame.size
    pixels = np.c_[transform(invert(page_from_crop), on_page[:, :2]), on_page[:, 2] * scale]
    small = pixels * (DEPTH_MAP / relief.SIZE)
    in_sight = rasterise(small, model.outer_triangles, DEPTH_MAP, DEPTH_MAP).sees(small, 2.5)
    # Strokes near the outline would be smeared across the side of the head.
    seen = in_sight * smoothstep(0.3, 0.6, normals @ camera.rotation[2])
    bare = smoothstep(0.85, 0.45, view.sighting.regions_at(on_page[:, :2])[:, 1])
    baked = texels(model).bake(np.c_[pixels[:, :2], seen, bare * model.regions["creases"]], MAP_SIZE)
    x, y, weight, allowed = cv2.split(baked)
    return cv2.remap(heights, x, y, cv2.INTER_CUBIC) * allowed, weight


def read_displacement(model: HeadModel, drawn: Array, cameras: list[Cameras], views: list[View]) -> Array:
    """Metres along the normal (MAP_SIZE, MAP_SIZE). Skin that no drawing shows mirrors the other side."""
    normals = vertex_normals(drawn, model.outer_quads)
    layers = [_from_view(model, drawn, normals, camera, view) for camera, view in zip(cameras, views, strict=True)]
    total = np.sum([heights * weight for heights, weight in layers], axis=0)
    weight = np.sum([weight for _, weight in layers], axis=0)
    seen = total / np.maximum(weight, 1)
    return seen + np.maximum(1 - weight, 0) * seen[:, ::-1]
