"""What the mesh writers take. Everything is in metres, +Y up, facing +Z."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
TRIANGLES = [[0, 1, 2], [0, 2, 3]]  # of a quad, by corner


@dataclass(frozen=True)
class Material:
    name: str
    colour: tuple[float, float, float]  # sRGB, from 0 to 1
    roughness: float

    @property
    def linear_colour(self) -> list[float]:
        return [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in self.colour]


@dataclass(frozen=True)
class Mesh:
    vertices: Array  # (V, 3)
    normals: Array  # (V, 3)
    quads: Array  # (Q, 4), anticlockwise from outside; a triangle repeats its last corner
    uv: Array  # (U, 2), v up
    uv_quads: Array  # (Q, 4)
    quad_materials: Array  # (Q,) indices into `materials`
    materials: tuple[Material, ...]  # none for plain geometry; a normal map belongs to the first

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
    morph_normals: Array  # (M, V, 3) offsets of the normals
    morph_weights: Array  # (M,)
    joint_names: tuple[str, ...]
    joint_parents: tuple[int, ...]  # -1 for the root, which comes first
    joints: Array  # (J, 3)
    skin_weights: Array  # (V, J), with J at least 4
