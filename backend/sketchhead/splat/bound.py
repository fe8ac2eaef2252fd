"""Splats that are tied to a mesh, so that whatever moves the mesh moves them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sketchhead.arrays import Array, array_namespace
from sketchhead.head.anchors import Anchors
from sketchhead.rotation import as_multiplier, from_two_rows, to_wxyz
from sketchhead_export import Splats


@dataclass(frozen=True)
class BoundSplats:
    """Each follows a place on the mesh, and turns as one of the triangles in `hinges` does."""

    splats: Splats
    vertices: Array  # (V, 3) the mesh that `splats` lie on
    anchors: Anchors  # (N,)
    hinges: Array  # (H, 3) vertex indices
    hinge_of: Array  # (N,)

    @classmethod
    def join(cls, parts: list["BoundSplats"]) -> "BoundSplats":
        starts = np.cumsum([0] + [len(part.hinges) for part in parts])
        return cls(
            Splats.join([part.splats for part in parts]),
            parts[0].vertices,
            Anchors.join([part.anchors for part in parts]),
            np.concatenate([part.hinges for part in parts]),
            np.concatenate([part.hinge_of + start for part, start in zip(parts, starts, strict=False)]),
        )

    def map(self, convert: Callable[[Array], Array]) -> "BoundSplats":
        """The same in another library or place."""
        splats = Splats(*map(convert, vars(self.splats).values()))
        anchors = Anchors(convert(self.anchors.corners), convert(self.anchors.weights))
        return BoundSplats(splats, convert(self.vertices), anchors, convert(self.hinges), convert(self.hinge_of))

    def _places(self, vertices: Array) -> tuple[Array, Array]:
        """Each splat's anchor (N, 3), and the axes (H, 3, 3) of each hinge as rows."""
        corners = _rows(vertices, self.hinges)
        anchors = _applied(_rows(vertices, self.anchors.corners).swapaxes(1, 2), self.anchors.weights)
        return anchors, from_two_rows(corners[:, 1:, :] - corners[:, :1, :])

    @cached_property
    def _at_rest(self) -> tuple[Array, Array]:
        anchors, axes = self._places(self.vertices)
        return self.splats.positions - anchors, axes

    def posed(self, vertices: Array) -> Splats:
        """For NumPy and Torch alike."""
        xp = array_namespace(vertices)
        (arms, before), (anchors, after) = self._at_rest, self._places(xp.astype(vertices, xp.float32))
        turns = xp.matrix_transpose(after) @ xp.astype(before, xp.float32)
        positions, wxyz = (
            _applied(_rows(matrices, self.hinge_of), vectors)
            for matrices, vectors in ((turns, arms), (as_multiplier(to_wxyz(turns)), self.splats.wxyz))
        )
        return replace(self.splats, positions=anchors + positions, wxyz=wxyz)


def _applied(matrices: Array, vectors: Array) -> Array:
    """Each matrix (N, A, B) to its own vector (N, B). Matrix libraries are made for a few large products."""
    if isinstance(vectors, np.ndarray):
        return np.einsum("nab,nb->na", matrices, vectors)
    return (matrices * vectors[:, None]).sum(2)


def _rows(values: Array, numbers: Array) -> Array:
    return values.take(numbers, axis=0) if isinstance(values, np.ndarray) else values[numbers]
