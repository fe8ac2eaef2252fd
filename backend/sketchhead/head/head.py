"""A finished head."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import lengths
from sketchhead.hair.groom import Groom
from sketchhead.head.flame import blend
from sketchhead.head.model import HeadModel
from sketchhead.look.skin import Skin
from sketchhead.threads import one_blas_thread


@dataclass(frozen=True, eq=False)
class Head:
    """In metres, +Y up, facing +Z, with the subject's left at +X and the neck's base at the origin."""

    model: HeadModel  # its quads, UVs and skin weights
    neutral: Array  # (V, 3)
    shape_keys: Array  # (52, V, 3) offsets, named by `model.expression_names`
    expression: Array  # (52,) the drawn weights
    displacement: Array | None  # (512, 512) metres along the normal, over the UV square with v up
    landmarks: Array  # (68, 3) iBUG's points on the head as drawn
    pixels_from_head: Array  # (3, 4): x and y in the first sketch, and depth towards the viewer
    framing: Array  # (4,) the centre and the width of every picture of it
    skin: Skin | None = None  # a clay head has neither this
    groom: Groom | None = None  # nor this

    @cached_property
    @one_blas_thread
    def vertices(self) -> Array:
        """The head as drawn (V, 3)."""
        return self.neutral + blend(self.expression, self.shape_keys)

    @property
    def joints(self) -> Array:
        """Root, neck, jaw, left eye and right eye (5, 3)."""
        return self.model.flame.joint_regressor @ self.neutral

    @property
    def camera(self) -> Array:
        """The projection (3, 4) to the first sketch's pixels, x right and y down."""
        return np.r_[self.pixels_from_head[:2], [[0, 0, 0, 1]]]


def framing_of(places: Array) -> Array:
    """A view of `places` (N, 3) that holds them from any side, with room to draw in."""
    centre = np.array([axis.min() + axis.max() for axis in places.T]) / 2
    return np.r_[centre, 2.3 * lengths(places - centre).max()].astype(float)
