"""Bake how much light reaches each part of the template: python -m sketchhead_models.bake.light"""

import io

import numpy as np

from sketchhead import shipped
from sketchhead.geometry import unit, vertex_normals
from sketchhead.head.model import HeadModel, default_model
from sketchhead.head.texels import texels
from sketchhead.look.maps import blurred
from sketchhead.look.zones import LIGHT_FILE
from sketchhead.render.raster import rasterise
from sketchhead.splat import studio

RAYS, SHADOW_MAP, PIXELS_TO_A_METRE, LAMP_TIGHTNESS = 300, 640, 1700, 24


def bake_light(model: HeadModel) -> bytes:
    centred = model.flame.template - model.flame.template.mean(0) + (0, 0.01, 0.03)
    places = texels(model).bake(centred)
    normals = unit(texels(model).bake(vertex_normals(centred, model.outer_quads)))
    height, turn = np.linspace(-0.998, 0.998, RAYS), np.arange(RAYS) * np.pi * (3 - 5**0.5)
    rays = np.c_[np.cos(turn) * np.sqrt(1 - height**2), height, np.sin(turn) * np.sqrt(1 - height**2)]
    lamps = np.exp(LAMP_TIGHTNESS * (rays @ studio.DIRECTIONS.T - 1))
    powers = np.c_[np.ones(RAYS), lamps / lamps.sum(0) @ studio.POWERS + 4 * studio.AMBIENT / RAYS]
    reaching, possible = np.zeros((2, *places.shape[:2], 2))
    for ray, power in zip(rays, powers, strict=True):
        across = unit(np.cross(ray, (0, 1, 0)))
        axes = np.array([across, np.cross(ray, across), ray]).T * PIXELS_TO_A_METRE
        shadows = rasterise(centred @ axes + SHADOW_MAP / 2, model.triangles, SHADOW_MAP, SHADOW_MAP)
        lifted = (places + 0.0006 * normals).reshape(-1, 3) @ axes + SHADOW_MAP / 2
        light = np.maximum(normals @ ray, 0)[..., None] * power
        reaching += light * shadows.sees(lifted, 1).reshape(*places.shape[:2], 1)
        possible += light
    sky, lit = np.rint(255 * blurred(reaching / possible, 0.7)).astype(np.uint8).transpose(2, 0, 1)
    stream = io.BytesIO()
    np.savez_compressed(stream, sky=sky, studio=lit)
    return stream.getvalue()


if __name__ == "__main__":
    shipped.replace(LIGHT_FILE, bake_light(default_model()))
