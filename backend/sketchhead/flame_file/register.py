"""Lay the shipped head over another head mesh, so that its named places can be carried across."""

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.flame_file.surface import NORMAL_WEIGHT, nearest
from sketchhead.geometry import triangles_as_quads, vertex_normals
from sketchhead.head import landmarks
from sketchhead.head.anchors import Anchors
from sketchhead.head.flame import blend
from sketchhead.head.model import SIDES, HeadModel
from sketchhead.render.raster import rasterise
from sketchhead.rotation import GENERATORS

PIXEL = 0.00025  # metres, in the front view that finds the eyes and mouth
VIEW = 720
WARP_MODES = 70
NOISES = np.geomspace(0.03, 0.0025, 9)  # metres allowed between the surfaces in each round
FEATURE_NOISE = 0.0003


class _FrontView:
    """A depth picture of the face, centred on the tip of the nose."""

    def __init__(self, vertices: Array, triangles: Array, nose: Array) -> None:
        self.corner = nose - (VIEW / 2 * PIXEL, VIEW / 2 * PIXEL, 0)
        depth = rasterise((vertices - self.corner) / PIXEL, triangles, VIEW, VIEW).depth * PIXEL
        self.depth = np.maximum(depth, -0.07).astype(np.float32)

    def pixels(self, places: Array) -> Array:
        return np.clip(np.rint((places[..., :2] - self.corner[:2]) / PIXEL), 0, VIEW - 1).astype(int)

    def hollows(self, metres: float) -> Array:
        """How far each pixel lies behind the surface this far above and below it."""
        return cv2.morphologyEx(self.depth, cv2.MORPH_BLACKHAT, np.ones((int(metres / PIXEL) | 1, 1), np.uint8))

    def eye_opening(self, near: Array) -> tuple[Array, Array] | None:
        """The upper and lower lid (13, 2) of the empty socket near a place, running towards +x."""
        _, labels, boxes, centres = cv2.connectedComponentsWithStats((self.hollows(0.016) > 0.004).astype(np.uint8))
        fits = (np.linalg.norm(centres - self.pixels(near), axis=1) < 0.012 / PIXEL) & (boxes[:, 2] > 0.014 / PIXEL)
        if not fits[1:].any():
            return None
        opening = labels == 1 + fits[1:].argmax()
        columns = np.flatnonzero(opening.any(0))
        rows = VIEW - 1 - opening[::-1, columns].argmax(0), opening[:, columns].argmax(0)
        lines = (np.c_[columns, row] * PIXEL + self.corner[:2] for row in rows)
        upper, lower = (
            Anchors.along(line[::4], range(len(line[::4])), np.linspace(0, 1, 13)).on(line[::4]) for line in lines
        )
        return upper, lower

    def lip_line(self, near: Array) -> Array:
        """The deepest crease (N, 2) above or below each of the places `near`."""
        x, y = self.pixels(near).T
        rows = np.clip(y[:, None] + np.arange(-24, 25), 0, VIEW - 1)
        return (
            np.c_[x, rows[np.arange(len(x)), self.hollows(0.008)[rows, x[:, None]].argmax(1)]] * PIXEL + self.corner[:2]
        )


def _features(model: HeadModel, shape: Array, view: _FrontView) -> tuple[Anchors, Array]:
    """Lids and lips, and where they are in the front view. Nearest points alone would slide past them."""
    anchors, places = [], []
    for side in SIDES:
        lids = [model.anchors[f"{side}_{lid}_lid"][:: 1 if side == "left" else -1] for lid in ("upper", "lower")]
        if opening := view.eye_opening(lids[0].on(shape).mean(0)):
            # The opening seen is a little shorter than the lids, which meet over the corners.
            for lid, line in zip(lids, opening, strict=True):
                anchors.append(lid[3:10])
                places.append(line[3:10])
    for lip in ("inner_upper_lip", "inner_lower_lip"):
        anchors.append(model.anchors[lip][3:18])
        places.append(view.lip_line(anchors[-1].on(shape)))
    return Anchors.join(anchors), np.concatenate(places)


def register(model: HeadModel, vertices: Array, triangles: Array) -> Array:
    """`model`'s vertices (V, 3), moved onto a head that is in metres, +Y up, facing +Z, with no eyeballs."""
    template = model.flame.template
    fields = model.warps[:, :, :WARP_MODES]
    symmetric = [fields[:, int(axis == 0)].T[..., None] * np.eye(3, dtype=np.float32)[axis] for axis in range(3)]
    lopsided = [
        0.3 * fields[:, int(axis > 0), :20].T[..., None] * np.eye(3, dtype=np.float32)[axis] for axis in range(3)
    ]
    middle = template - template.mean(0)
    rigid = [0.05 * np.eye(3)[:, None] + 0 * middle, 0.1 * middle @ GENERATORS.swapaxes(1, 2), 0.1 * middle[None]]
    modes = np.concatenate([model.flame.identity, *symmetric, *lopsided, *rigid]).astype(np.float32)

    nose = vertices[vertices[:, 2].argmax()]
    start = template + nose - model.anchors["points"][landmarks.NOSE_TIP].on(template)
    view, normals = _FrontView(vertices, triangles, nose), vertex_normals(vertices, triangles_as_quads(triangles))
    used = np.unique(model.outer_quads)
    used = used[~model.regions["neck_edge"][used]]
    trust = np.where(model.regions["ears"][used], 0.3, 1)
    at_used, shape = modes[:, used], start
    for number, noise in enumerate(NOISES):
        ours = np.c_[shape, NORMAL_WEIGHT * vertex_normals(shape, model.outer_quads)][used]
        match = nearest(ours, np.c_[vertices, NORMAL_WEIGHT * normals])[:, 0]
        gaps = np.linalg.norm(vertices[match] - shape[used], axis=1)
        ways = (normals[match] * (trust / np.hypot(noise, gaps / 2))[:, None]).astype(np.float32)
        design, wanted = np.einsum("kvi,vi->vk", at_used, ways), ((vertices[match] - start[used]) * ways).sum(1)
        if number >= 2:
            anchors, places = _features(model, shape, view)
            design = np.r_[design, anchors.on(modes)[..., :2].reshape(len(modes), -1).T / FEATURE_NOISE]
            wanted = np.r_[wanted, (places - anchors.on(start)[:, :2]).ravel() / FEATURE_NOISE]
        design = design.astype(float)
        amounts = np.linalg.solve(design.T @ design + np.eye(len(modes)), design.T @ wanted)
        shape = start + blend(amounts.astype(np.float32), modes)
    return shape
