"""Splatting on the CPU, in Numba. Each tile is a band of rows, and bands are drawn side by side."""

import math
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np

from sketchhead.arrays import Array
from sketchhead.render.camera import NEAREST, Camera
from sketchhead.render.gaussians import BLUR, FAINTEST, STRONGEST
from sketchhead.threads import cores
from sketchhead_export import Splats

BAND = 32  # rows
OPAQUE = np.float32(0.004)  # the transmittance at which a pixel is finished
# Threads of our own share the work, since Numba's parallel loops take three times as long to compile.
_kernel = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
_share_out = ThreadPoolExecutor(cores(), "splatting").map


@_kernel
def _flatten(
    positions: Array, wxyz: Array, sigmas: Array, colours: Array, opacities: Array, flat: Array,
    view: Array, lens: Array, perspective: bool,
) -> None:  # fmt: skip
    """Fill `flat` (N, 12): x, y, rows reached, lean, 1 / variance down and across, reach, opacity, colour, depth."""
    for n in range(len(positions)):
        px, py, pz = positions[n, 0], positions[n, 1], positions[n, 2]
        across = view[0, 0] * px + view[0, 1] * py + view[0, 2] * pz + view[0, 3]
        down = view[1, 0] * px + view[1, 1] * py + view[1, 2] * pz + view[1, 3]
        depth = view[2, 0] * px + view[2, 1] * py + view[2, 2] * pz + view[2, 3]
        if depth <= NEAREST or opacities[n] <= FAINTEST:
            flat[n, 1] = flat[n, 2] = -BAND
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
        flat[n, 8], flat[n, 9], flat[n, 10], flat[n, 11] = colours[n, 0], colours[n, 1], colours[n, 2], depth


@_kernel
def _bands_of(flat: Array, n: int, bands: int) -> tuple[int, int]:
    y, rows = flat[n, 1] / BAND, flat[n, 2] / BAND
    return int(min(max(y - rows, 0), bands)), int(min(max(y + rows + 1, 0), bands))


@_kernel
def _count(flat: Array, counts: Array) -> None:
    for n in range(len(flat)):
        first, last = _bands_of(flat, n, len(counts))
        for band in range(first, last):
            counts[band] += 1


@_kernel
def _list(flat: Array, bits: Array, ends: Array, keys: Array) -> None:
    """Positive floats sort as their bits do. With the index below them, one plain sort is a stable argsort."""
    for n in range(len(flat)):
        first, last = _bands_of(flat, n, len(ends))
        for band in range(first, last):
            keys[ends[band]] = np.int64(bits[n, 11]) << 32 | n
            ends[band] += 1


@_kernel
def _draw_band(ranked: Array, picture: Array, clear: Array, open_rows: Array, top: int) -> None:
    height, width = picture.shape[:2]
    one = np.float32(1)
    for n in range(len(ranked)):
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
    columns = [np.ascontiguousarray(values, np.float32) for values in vars(splats).values()]
    view, lens = np.ascontiguousarray(camera.view_from_head, np.float32), np.array([camera.focal, *camera.centre])
    if not (_draw_band.signatures or any(Path(_draw_band.stats.cache_path).glob("*_draw_band*.nbi"))):
        print("Compiling the splat renderer. This happens once.", file=sys.stderr)
    flat, picture = np.empty((len(splats), 12), np.float32), np.zeros((camera.height, camera.width, 4), np.float32)
    pieces = zip(*(np.array_split(values, cores()) for values in (*columns, flat)), strict=True)
    list(_share_out(lambda piece: _flatten(*piece, view, lens, camera.perspective), pieces))
    counts = np.zeros(-(-camera.height // BAND), np.int64)
    _count(flat, counts)
    starts, keys = counts.cumsum() - counts, np.empty(counts.sum(), np.int64)
    _list(flat, flat.view(np.int32), starts.copy(), keys)

    def draw(band: int) -> None:
        order, rows = np.sort(keys[starts[band] : starts[band] + counts[band]]), picture[band * BAND :][:BAND]
        # A bit for each row of a column that is still open. Most splats lie wholly behind finished pixels.
        clear, open_rows = np.ones(rows.shape[:2], np.float32), np.full(camera.width, (1 << len(rows)) - 1, np.int64)
        _draw_band(flat.take(order & 0xFFFFFFFF, axis=0), rows, clear, open_rows, band * BAND)
        rows[..., 3] = 1 - clear

    list(_share_out(draw, np.argsort(-counts).tolist()))
    return picture
