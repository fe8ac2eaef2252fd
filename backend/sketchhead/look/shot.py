"""A picture with a head laid over it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import unit, vertex_normals
from sketchhead.head.model import HeadModel
from sketchhead.render.raster import Raster, rasterise
from sketchhead.sketch.frame import Frame, invert, transform
from sketchhead.sketch.page import Page

SIZE = 256  # pixels across the wide frame: about 1.5 mm each
WIDENING, DROP = 1.5, 0.06  # against the encoder's frame, to take in big and long hair


def wide_frame(head: Frame) -> Frame:
    return Frame(head.centre + head.axes[:, 1] * DROP * head.size, WIDENING * head.size, head.roll)


@dataclass(frozen=True, eq=False)
class Shot:
    """Pixels here are those of `frame`, upright and SIZE across."""

    page: Page
    frame: Frame
    model: HeadModel
    vertices: Array  # (V, 3) the head as pictured
    page_from_head: Array  # (3, 4), with depth towards the viewer
    page_points: Array  # (160, 2) as the encoder read them, so the brows are the pictured ones

    def from_head(self, size: int = SIZE) -> Array:
        """The map (3, 4) to pixels and depth, in a crop that is `size` across."""
        flat = invert(self.frame.page_from_crop(size)) @ np.r_[self.page_from_head[:2], [[0, 0, 0, 1]]]
        return np.r_[flat, self.page_from_head[2:] * size / self.frame.size].astype(np.float32)

    @cached_property
    def pixels_from_head(self) -> Array:
        return self.from_head()

    def project(self, places: Array) -> Array:
        return transform(self.pixels_from_head, places)

    @cached_property
    def scale(self) -> float:
        """Pixels to a metre."""
        return float(np.linalg.norm(self.pixels_from_head[0, :3]))

    @cached_property
    def towards_viewer(self) -> Array:
        return unit(self.pixels_from_head[2, :3])

    @cached_property
    def points(self) -> Array:
        return transform(invert(self.frame.page_from_crop(SIZE)), self.page_points)

    @cached_property
    def normals(self) -> Array:
        return vertex_normals(self.vertices, self.model.outer_quads)

    @cached_property
    def raster(self) -> Raster:
        return rasterise(self.project(self.vertices), self.model.outer_triangles, SIZE, SIZE)

    @cached_property
    def colours(self) -> Array:
        return self.page.colours(self.frame.page_from_crop(SIZE), SIZE)

    @cached_property
    def ink(self) -> Array:
        return self.page.ink(self.frame.page_from_crop(SIZE), SIZE, SIZE)

    @cached_property
    def on_page(self) -> Array:
        return self.page.holds(
            transform(self.frame.page_from_crop(SIZE), np.indices((SIZE, SIZE), np.float32)[::-1].transpose(1, 2, 0))
        )

    def in_sight(self, places: Array, tolerance: float = 0.004) -> Array:
        """Which `places` (N, 3) the head does not hide."""
        return self.raster.sees(self.project(places), tolerance * self.scale)
