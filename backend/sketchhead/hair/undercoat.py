"""The colour that roots give the skin, so that no bare scalp shows between strands."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.geometry import lengths, scatter_sum, smoothstep
from sketchhead.hair.brows import BROW_AREA
from sketchhead.hair.groom import WISP, Groom, kind_of
from sketchhead.hair.roots import BEARD_AREA, SCALP_AREA
from sketchhead.hair.strands import Strands
from sketchhead.head.anchors import Anchors
from sketchhead.head.model import HeadModel
from sketchhead.head.texels import SIZE, in_texels, vertex_uv
from sketchhead.look.maps import blurred
from sketchhead.look.zones import zones

# For the skin under each kind: the area that a root stands for, how dark it can get, and its softness in texels.
UNDERCOATS = {"scalp": (SCALP_AREA, 0.985, 1.8), "beard": (BEARD_AREA, 0.6, 1.5), "moustache": (BEARD_AREA, 0.6, 1.0),
              "brow": (BROW_AREA, 0.4, 1.0)}  # fmt: skip


@cache
def _folded_uv(model: HeadModel) -> Array:
    """(V, 3): u from the middle, v, and the side. A root then takes its own triangle's side of the seam."""
    return np.c_[np.abs(vertex_uv(model) - floats([0.5, 0])), model.flame.template[:, 0]]


@dataclass(frozen=True)
class Roots:
    """Of the strands that start at the skin, unlike an edit's extensions."""

    uv: Array  # (N, 2)
    colours: Array  # (N, 3)
    radii: Array  # (N,)

    @classmethod
    def of(cls, model: HeadModel, groups: list[Strands]) -> "Roots":
        starts, colours, radii = map(
            np.concatenate, zip(*((own.offsets[:, 0], own.colours, own.radii) for own in groups), strict=True)
        )
        rooted = np.flatnonzero(lengths(starts) < 0.003)
        u, v, side = Anchors.join([own.roots for own in groups]).take(rooted).on(_folded_uv(model)).T
        return cls(np.array([0.5 + u * np.sign(side), v]).T, colours.take(rooted, axis=0), radii[rooted])

    def texels(self, size: int) -> Array:
        """Their places (N,) in a flattened map."""
        x, y = np.rint(in_texels(self.uv, size)).clip(0, size - 1).astype(int).T
        return y * size + x


def roots_of(model: HeadModel, groom: Groom) -> dict[str, Roots]:
    """By kind."""
    groups = {kind: [own for name, own in groom.strands.items() if kind_of(name) == kind] for kind in UNDERCOATS}
    return {kind: Roots.of(model, own) for kind, own in groups.items() if any(own)}


@cache
def _texel_areas(model: HeadModel, softness: float) -> Array:
    return blurred(zones(model).areas, softness) + 1e-8


def _times(picture: Array, factor: Array) -> Array:
    return picture * cv2.merge([floats(factor)] * picture.shape[2])


def undercoat(model: HeadModel, roots: dict[str, Roots]) -> Array:
    """(S, S, 4): the linear colour that roots give the skin, already multiplied by its share, and that share."""
    coat = np.zeros((SIZE, SIZE, 4), np.float32)
    for kind, own in roots.items():
        area, darkest, softness = UNDERCOATS[kind]
        weights = np.where((own.radii < WISP) & (kind == "scalp"), 0.16, 1)
        spots = scatter_sum(own.texels(SIZE), np.array([*own.colours.T * weights, weights]).T, SIZE * SIZE)
        spots = floats(spots).reshape(SIZE, SIZE, 4)
        sums = blurred(spots, softness)
        if kind == "scalp":
            # Chance gaps between roots are closed, without moving the hairline.
            wide = blurred(spots, 2.5 * softness)
            sums += _times(wide, smoothstep(0.55, 0.8, wide[..., 3] * area / _texel_areas(model, 2.5 * softness)))
        density = sums[..., 3] * area / _texel_areas(model, softness)
        share = darkest * np.minimum(density * 1.1, 1) ** (1.4 if kind == "scalp" else 1)
        coat += _times(sums, (1 - coat[..., 3]) * share / (sums[..., 3] + 1e-9))
    return coat
