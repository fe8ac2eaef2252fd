"""SketchFaceGS's UV mask: the part of the UV square whose splats make the changed pixels."""

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import smoothstep, vertex_normals
from sketchhead.head.head import Head
from sketchhead.head.texels import SIZE, in_texels, sample
from sketchhead.look.maps import blurred
from sketchhead.render.camera import Camera
from sketchhead.render.gaussians import contributions
from sketchhead.rotation import from_wxyz
from sketchhead.splat.layout import layout
from sketchhead.splat.surface import surface_shapes
from sketchhead_export import Splats

SHRINK = 0.5  # the mask is smooth, so splats are drawn at half the size
HIDDEN = 0.1  # of a splat's fair share of a pixel


def uv_mask(head: Head, camera: Camera, changed: Array) -> Array:
    """(S, S) from 0 to 1, for the flags `changed` over the camera's picture."""
    camera, plan = camera.resized(SHRINK), layout(head.model)
    pixels = cv2.resize(changed.astype(np.float32), (camera.width, camera.height), interpolation=cv2.INTER_AREA) > 0.25
    positions, wxyz, sigmas = surface_shapes(
        head.model, head.neutral, head.vertices, vertex_normals(head.vertices, head.model.quads)
    )
    near = np.flatnonzero(
        sample(cv2.dilate(pixels.astype(np.float32), None, iterations=2), camera.project(positions[None])[0, :, :2])
    )
    # Drawn small, every splat would be widened to hide those behind it, so they are thinned to match.
    near = near[::3]
    splats = Splats(positions[near], wxyz[near], sigmas[near] * 1.5, positions[near], np.ones(len(near), np.float32))
    _, splat, weight = contributions(splats, camera, pixels)
    facing = np.einsum("ni,ni->n", from_wxyz(splats.wxyz)[:, :, 2], camera.towards(splats.positions)) > 0
    weights = np.bincount(splat, weight, len(near)) * facing

    x, y = np.clip(np.rint(in_texels(plan.uv[near], SIZE)), 0, SIZE - 1).astype(int).T
    sums = (
        blurred(np.bincount(y * SIZE + x, w, SIZE * SIZE).reshape(SIZE, SIZE).astype(np.float32), 1.5)
        for w in (weights, None)
    )
    share = next(sums) / (next(sums) + 1e-3)
    return smoothstep(HIDDEN, 5 * HIDDEN, share / (np.percentile(share[share > 0], 80) if share.any() else 1)).astype(
        np.float32
    )
