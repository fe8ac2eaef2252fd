"""Compare a head with the drawing that it came from."""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.head import landmarks
from sketchhead.head.head import Head
from sketchhead.render.shaded import surface
from sketchhead.sketch.frame import Frame, invert, transform
from sketchhead.sketch.page import Page

SIZE = 224  # pixels across the head's frame, as in the paper
LINES_ALWAYS_DRAWN = np.r_[4:13, 36:40, 42:46, 60:65]  # jaw, upper lids and the line between the lips


@dataclass(frozen=True)
class Likeness:
    ssim: float
    gmsd: float
    ink_distance: float  # from jaw, upper lids and lip line to the nearest ink, in % of eye-to-chin height


def ssim(first: Array, second: Array) -> Array:
    """Wang and others' structural similarity at each pixel, of grey pictures from 0 to 1."""
    a, b, aa, bb, ab = (
        cv2.GaussianBlur(p, (11, 11), 1.5) for p in (first, second, first**2, second**2, first * second)
    )
    brightness = (2 * a * b + 0.01**2) / (a * a + b * b + 0.01**2)
    return brightness * (2 * (ab - a * b) + 0.03**2) / (aa - a * a + bb - b * b + 0.03**2)


def gradient_similarity(first: Array, second: Array) -> Array:
    """Xue and others' map, at half the size. Its standard deviation is the GMSD."""
    prewitt = np.array([[1, 0, -1]] * 3, np.float32) / 3
    halved = (cv2.resize(p, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for p in (first, second))
    a, b = (np.hypot(cv2.filter2D(p, -1, prewitt), cv2.filter2D(p, -1, prewitt.T)) for p in halved)
    return (2 * a * b + 0.0026) / (a * a + b * b + 0.0026)


def likeness(grey: Array, head: Head) -> Likeness:
    """The head is shaded by the spherical-harmonic light that best matches the drawing, within the face."""
    linear = head.pixels_from_head[:, :3]
    scale = np.linalg.norm(linear[0])
    points = transform(head.pixels_from_head, head.landmarks)[:, :2]
    frame = Frame.around(points, linear * [[1], [-1], [1]] / scale)
    page_from_crop, zoom = frame.page_from_crop(SIZE), SIZE / frame.size
    page = Page(grey).as_dark_on_light()[0]
    drawing = page.crop(page_from_crop, SIZE, SIZE) / np.float32(255)

    on_page = transform(head.pixels_from_head, head.vertices)
    pixels = np.c_[transform(invert(page_from_crop), on_page[:, :2]), on_page[:, 2] * zoom]
    raster, normals = surface(
        head.model, pixels, SIZE, None if head.displacement is None else head.displacement * scale * zoom
    )
    hull = cv2.convexHull(np.rint(transform(invert(page_from_crop), points)).astype(np.int32))
    face = (cv2.fillConvexPoly(np.zeros((SIZE, SIZE), np.uint8), hull, 1) > 0) & (raster.triangle >= 0)
    x, y, z = normals[face].T
    parts = np.eye(head.model.quad_materials.max() + 1)[head.model.quad_materials[raster.triangle[face] // 2]]
    terms = np.c_[parts, x, y, z, x * y, x * z, y * z, x * x - y * y, 3 * z * z - 1]
    rendered = drawing.copy()
    rendered[face] = np.clip(terms @ np.linalg.lstsq(terms, drawing[face], rcond=None)[0], 0, 1)

    fine = frame.page_from_crop(2 * SIZE)
    distances = cv2.distanceTransform((page.ink(fine, 2 * SIZE, 2 * SIZE) < 0.3).astype(np.uint8), cv2.DIST_L2, 5)
    places = transform(invert(fine), points)
    column, row = np.clip(np.rint(places[LINES_ALWAYS_DRAWN]), 0, 2 * SIZE - 1).astype(int).T
    height = np.linalg.norm(places[landmarks.EYES].mean(0) - places[landmarks.CHIN])
    return Likeness(
        float(ssim(drawing, rendered)[face].mean()),
        float(gradient_similarity(drawing, rendered)[face[::2, ::2]].std()),
        float(100 * np.minimum(distances[row, column], height).mean() / height),
    )
