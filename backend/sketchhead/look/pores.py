"""The finest texture of skin, made in three dimensions so that the UV layout does not stretch it."""

from functools import cache

import cv2
import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.geometry import vertex_normals
from sketchhead.head.model import HeadModel
from sketchhead.head.texels import SIZE, resized, texels
from sketchhead.look.maps import FINE
from sketchhead.look.zones import zones

TILE, STEP = 512, 0.00033  # samples across a repeating tile, and metres between them


@cache
def _tiles() -> Array:
    """(TILE, TILE, 3): pores and mottling of unit spread, and sparse spots from 0 to 1."""
    random = np.random.default_rng(0)
    frequency = np.hypot(np.fft.fftfreq(TILE)[:, None], np.fft.rfftfreq(TILE)) / STEP / 1000  # cycles to a millimetre

    def noise(spectrum: Array, white: Array | None = None) -> Array:
        made = np.fft.irfft2(np.fft.rfft2(random.standard_normal((TILE, TILE)) if white is None else white) * spectrum)
        return made / made.std()

    pits = -1.0 * (random.random((TILE, TILE)) < 0.06) * random.random((TILE, TILE))
    pores = noise((frequency > 0.15) * np.exp(-np.square(frequency / 1.0)), pits)
    mottling = noise((frequency > 0.02) / (frequency + 0.06) * np.exp(-np.square(frequency / 0.6)))
    spots = np.clip(noise((frequency > 0.03) * np.exp(-np.square(frequency / 0.3))) - 2.2, 0, 1.4) / 1.4
    return np.dstack([pores, mottling, spots]).astype(np.float32)


@cache
def _lookup(model: HeadModel) -> Array:
    """Each texel reads the tile from the axis that it faces most."""
    template = model.flame.template
    places, normals = (
        texels(model).bake(values, FINE) for values in (template, vertex_normals(template, model.outer_quads))
    )
    axis = np.abs(normals * floats([1, 1, 1.2])).argmax(2)[..., None]
    flat = np.take_along_axis(places, np.dstack([(axis + 1) % 3, (axis + 2) % 3]), 2) / STEP
    flat += 177 * (np.take_along_axis(normals, axis, 2) > 0)
    return np.rint(flat % (TILE - 1)).astype(np.int16)


def skin_noise(model: HeadModel, seed: int) -> list[Array]:
    """Pores, mottling and spots, each (FINE, FINE)."""
    tiles = np.roll(_tiles(), np.random.default_rng([seed, 2]).integers(TILE, size=2), axis=(0, 1))
    return [cv2.remap(tile, _lookup(model), None, cv2.INTER_NEAREST) for tile in cv2.split(tiles)]


def blotches(model: HeadModel, seed: int) -> Array:
    """Patches (S, S, 3), a finger wide, of more or less blood and pigment."""
    random = np.random.default_rng([seed, 7])
    ways = random.standard_normal((3, 24), np.float32) * random.uniform(60, 330, 24).astype(np.float32)
    waves = np.sin(resized(zones(model).places, SIZE // 2) @ ways + random.uniform(0, 7, 24).astype(np.float32))
    return resized(waves @ np.tile(floats([[0.0002, -0.003, -0.0024], [-0.002, -0.0026, -0.0036]]), (12, 1)), SIZE)
