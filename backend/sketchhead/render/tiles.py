"""Splatting on the CPU, in Numba. Each tile is a band of rows, and bands are drawn side by side."""

import math
import sys
from pathlib import Path

import numba
import numpy as np

from sketchhead.arrays import Array
from sketchhead.render.camera import NEAREST, Camera
from sketchhead.render.gaussians import BLUR, FAINTEST, STRONGEST
from sketchhead_export import Splats

BAND = 32  # rows
OPAQUE = np.float32(0.004)  # the transmittance at which a pixel is finished
_kernel = numba.njit(cache=True, parallel=True, fastmath=True, error_model="numpy")


@_kernel
def _flatten(
    positions: Array, wxyz: Array, sigmas: Array, opacities: Array, view: Array, lens: Array, perspective: bool
) -> tuple[Array, Array]:
    """Depths (N,), and (N, 8): x, y, rows reached, lean, 1 / variance down and across, reach, opacity."""
    depths, flat = np.empty(len(positions), np.float32), np.zeros((len(positions), 8), np.float32)
    for n in numba.prange(len(positions)):
        px, py, pz = positions[n, 0], positions[n, 1], positions[n, 2]
        across = view[0, 0] * px + view[0, 1] * py + view[0, 2] * pz + view[0, 3]
        down = view[1, 0] * px + view[1, 1] * py + view[1, 2] * pz + view[1, 3]
        depths[n] = depth = view[2, 0] * px + view[2, 1] * py + view[2, 2] * pz + view[2, 3]
        if depth <= NEAREST or opacities[n] <= FAINTEST:
            continue
        zoom, slant = (lens[0] / depth, 1 / depth) if perspective else (lens[0], 0.0)
        w, x, y, z = np.float64(wxyz[n, 0]), np.float64(wxyz[n, 1]), np.float64(wxyz[n, 2]), np.float64(wxyz[n, 3])
        axes = (
            (0.5 - y * y - z * z, x * y + w * z, x * z - w * y),
            (x * y - w * z, 0.5 - x * x - z * z, y * z + w * x),
            (x * z + w * y, y * z - w * x, 0.5 - x * x - y * y),
        )
        xx, xy, yy = BLUR, 0.0, BLUR
        for k in range(3):
            a, b, c = axes[k]
            size, away = 2 * zoom * sigmas[n, k], slant * (view[2, 0] * a + view[2, 1] * b + view[2, 2] * c)
            u = size * (view[0, 0] * a + view[0, 1] * b + view[0, 2] * c - across * away)
            v = size * (view[1, 0] * a + view[1, 1] * b + view[1, 2] * c - down * away)
            xx, xy, yy = xx + u * u, xy + u * v, yy + v * v
        reach = 2 * math.log(opacities[n] / FAINTEST)
        flat[n, 0], flat[n, 1], flat[n, 2] = across * zoom + lens[1], down * zoom + lens[2], math.sqrt(reach * yy)
        flat[n, 3], flat[n, 4], flat[n, 5] = xy / yy, 1 / yy, 1 / (xx - xy * xy / yy)
        flat[n, 6], flat[n, 7] = reach, opacities[n]
    return depths, flat


@_kernel
def _draw(flat: Array, colours: Array, order: Array, height: int, width: int) -> Array:
    bands = (height + BAND - 1) // BAND
    ranked, spans = np.empty((len(order), 11), np.float32), np.empty((len(order), 2), np.int16)
    for rank in numba.prange(len(order)):
        n = order[rank]
        for k in range(8):
            ranked[rank, k] = flat[n, k]
        for k in range(3):
            ranked[rank, 8 + k] = colours[n, k]
        y, rows = flat[n, 1], flat[n, 2]
        spans[rank, 0] = min(max((y - rows) / BAND, 0), bands) if rows > 0 else bands
        spans[rank, 1] = min(max((y + rows) / BAND + 1, 0), bands)
    starts = np.zeros(bands + 1, np.int64)
    for rank in range(len(order)):
        for band in range(spans[rank, 0], spans[rank, 1]):
            starts[band + 1] += 1
    starts = starts.cumsum()
    members, ends = np.empty(starts[-1], np.uint32), starts[:-1].copy()
    for rank in range(len(order)):
        for band in range(spans[rank, 0], spans[rank, 1]):
            members[ends[band]] = rank
            ends[band] += 1

    picture = np.zeros((height, width, 4), np.float32)
    for turn in numba.prange(bands):
        # Each core gets bands from all over the picture, since the middle ones are the fullest.
        band = turn * 2 if turn * 2 < bands else (turn * 2 - bands) | 1
        _draw_band(ranked, members[starts[band] : ends[band]], picture[band * BAND : band * BAND + BAND], band * BAND)
    return picture


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _draw_band(ranked: Array, members: Array, picture: Array, top: int) -> None:
    height, width = picture.shape[:2]
    clear, one = np.ones((height, width), np.float32), np.float32(1)
    # A bit for each row of a column that is still open. Most splats lie wholly behind finished pixels.
    open_rows = np.full(width, (1 << height) - 1, np.int64)
    for n in members:
        x, y, rows, lean = ranked[n, 0], ranked[n, 1] - np.float32(top), ranked[n, 2], ranked[n, 3]
        down, across, reach, opacity = ranked[n, 4], ranked[n, 5], ranked[n, 6], ranked[n, 7]
        first, last = max(math.ceil(y - rows), 0), min(math.floor(y + rows), height - 1)
        ends, widest = (lean * (np.float32(first) - y), lean * (np.float32(last) - y)), math.sqrt(reach / across)
        wanted = 0
        for column in range(
            max(math.ceil(x + min(ends) - widest), 0), min(math.floor(x + max(ends) + widest) + 1, width)
        ):
            wanted |= open_rows[column]
        variance = one / across
        for row in range(first, last + 1 if wanted else first):
            if not wanted >> row & 1:
                continue
            below = np.float32(row) - y
            middle, spent = x + lean * below, below * below * down
            half = math.sqrt(max(reach - spent, np.float32(0)) * variance)
            for column in range(max(math.ceil(middle - half), 0), min(math.floor(middle + half) + 1, width)):
                left = clear[row, column]
                if left > OPAQUE:
                    beside = np.float32(column) - middle
                    weight = left * min(opacity * _falloff(spent + beside * beside * across), np.float32(STRONGEST))
                    clear[row, column] = left - weight
                    for channel in range(3):
                        picture[row, column, channel] += weight * ranked[n, 8 + channel]
                    if left - weight <= OPAQUE:
                        open_rows[column] &= ~(1 << row)
    picture[:, :, 3] = one - clear


@numba.njit(inline="always", fastmath=True)
def _falloff(squared: np.float32) -> np.float32:
    """exp(-squared / 2), within a thousandth, for a fraction of a library call's time."""
    t = squared * np.float32(1 / 16)
    root = np.float32(1) - t * (np.float32(1) - t * (np.float32(0.497) - t * np.float32(0.142)))
    root *= root
    root *= root
    return root * root


def render_in_tiles(splats: Splats, camera: Camera) -> Array:
    """As `gaussians.render_plainly`."""
    *shapes, colours, opacities = (np.ascontiguousarray(values, np.float32) for values in vars(splats).values())
    view, lens = np.ascontiguousarray(camera.view_from_head, np.float32), np.array([camera.focal, *camera.centre])
    if not (_draw.signatures or any(Path(_draw.stats.cache_path).glob("*_draw*.nbi"))):
        print("Compiling the splat renderer. This happens once.", file=sys.stderr)
    depths, flat = _flatten(*shapes, opacities, view, lens, camera.perspective)
    # Positive floats sort as their bits do. With the index below them, one plain sort is a stable argsort.
    keys = np.sort(depths.view(np.uint32).astype(np.uint64) << np.uint64(32) | np.arange(len(depths), dtype=np.uint64))
    return _draw(flat, colours, keys.astype(np.uint32), camera.height, camera.width)
