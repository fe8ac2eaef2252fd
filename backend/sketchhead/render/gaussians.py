"""What splatting means, in plain NumPy: the reference for the fast renderers, and the weights that edits need."""

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import scatter_sum
from sketchhead.render.camera import NEAREST, Camera
from sketchhead.render.raster import runs
from sketchhead.rotation import from_wxyz
from sketchhead_export import Splats

# As in 3DGS: the square pixels added to each splat, and the least and greatest alpha.
BLUR, FAINTEST, STRONGEST = 0.3, 1 / 255, 0.999


def contributions(splats: Splats, camera: Camera, mask: Array | None = None) -> tuple[Array, Array, Array]:
    """Every pair of a pixel in `mask` and a splat that reaches it, with that splat's alpha times transmittance."""
    seen = camera.in_view(splats.positions)
    order = np.argsort(seen[:, 2], kind="stable")
    order = order[seen[order, 2] > NEAREST]
    splats, seen = splats[order], seen[order]
    axes = camera.view_from_head[:, :3].astype(np.float32) @ (from_wxyz(splats.wxyz) * splats.sigmas[:, None])
    flat = axes[:, :2] - camera.perspective * (seen[:, :2] / seen[:, 2:])[..., None] * axes[:, 2:]
    across, down = (flat * camera.magnification(seen[:, 2])[:, None, None]).transpose(1, 0, 2)
    xx, xy, yy = (across**2).sum(1) + BLUR, (across * down).sum(1), (down**2).sum(1) + BLUR
    x, y, _ = camera.project(splats.positions).T

    reach = 2 * np.log(np.maximum(splats.opacities / FAINTEST, 1))
    row, owner = runs(y - np.sqrt(reach * yy), y + np.sqrt(reach * yy), camera.height)
    # Along one row, a splat is a Gaussian in x alone.
    below = row - y[owner]
    middle, variance = x[owner] + below * (xy / yy)[owner], (xx - xy**2 / yy)[owner]
    spent = below**2 / yy[owner]
    half = np.sqrt(np.maximum(reach[owner] - spent, 0) * variance)
    column, span = runs(middle - half, middle + half, camera.width)
    pixel = row[span] * camera.width + column
    kept = np.arange(len(pixel)) if mask is None else np.flatnonzero(mask.ravel()[pixel])
    kept = kept[np.argsort(pixel[kept], kind="stable")]
    pixel, column, span = pixel[kept], column[kept], span[kept]
    falloff = np.exp(-0.5 * (spent[span] + (column - middle[span]) ** 2 / variance[span]))
    alpha = np.minimum(splats.opacities[owner[span]] * falloff, STRONGEST)

    lost = np.log1p(-alpha, dtype=float)
    before = lost.cumsum() - lost
    return pixel, order[owner[span]], alpha * np.exp(before - before[np.searchsorted(pixel, pixel)])


def render_plainly(splats: Splats, camera: Camera) -> Array:
    """Colour already multiplied by alpha, then alpha: (H, W, 4)."""
    pixel, splat, weight = contributions(splats, camera)
    values = np.c_[splats.colours[splat], np.ones(len(splat))] * weight[:, None]
    return scatter_sum(pixel, values, camera.height * camera.width).reshape(camera.height, camera.width, 4)
