"""What the mesh writers take. Everything is in metres, +Y up, facing +Z."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sketchhead_export.colour import to_linear

Array: TypeAlias = NDArray[Any]
TRIANGLES = [[0, 1, 2], [0, 2, 3]]  # of a quad, by corner


@dataclass(frozen=True)
class Texture:
    name: str
    png: bytes


@dataclass(frozen=True)
class Material:
    name: str
    colour: tuple[float, float, float]  # sRGB, from 0 to 1
    roughness: float
    colour_map: Texture | None = None  # in place of `colour`
    roughness_map: Texture | None = None  # in place of `roughness`
    normal_map: Texture | None = None
    cut_out: bool = False  # whether the colour map's alpha makes holes

    @property
    def linear_colour(self) -> list[float]:
        return to_linear(self.colour).tolist()


def textures_of(materials: Iterable[Material]) -> list[Texture]:
    """Each one once."""
    maps = (texture for m in materials for texture in (m.colour_map, m.roughness_map, m.normal_map))
    return list(dict.fromkeys(texture for texture in maps if texture))


@dataclass(frozen=True)
class Mesh:
    vertices: Array  # (V, 3)
    normals: Array  # (V, 3)
    quads: Array  # (Q, 4), anticlockwise from outside; a triangle repeats its last corner
    uv: Array  # (U, 2), v up
    uv_quads: Array  # (Q, 4)
    quad_materials: Array  # (Q,) indices into `materials`
    materials: tuple[Material, ...]  # none for plain geometry
    name: str = "Head"

    @property
    def is_triangle(self) -> Array:
        return self.quads[:, 2] == self.quads[:, 3]

    @property
    def real_triangles(self) -> Array:
        """Which of each face's two TRIANGLES (Q, 2) have any area."""
        return np.c_[np.ones(len(self.quads), bool), ~self.is_triangle]


@dataclass(frozen=True)
class Rig:
    morph_names: tuple[str, ...]
    morph_offsets: Array  # (M, V, 3)
    morph_normals: Array | None  # (M, V, 3) offsets of the normals
    morph_weights: Array  # (M,)
    skin_weights: Array  # (V, J), with J at least 4


@dataclass(frozen=True)
class Skeleton:
    names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for the root, which comes first
    joints: Array  # (J, 3)
