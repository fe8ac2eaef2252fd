"""Splats that are tied to a mesh, so that whatever moves the mesh moves them."""

from dataclasses import dataclass, replace

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import turns
from sketchhead.head.anchors import Anchors
from sketchhead.rotation import from_wxyz, to_wxyz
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

    def posed(self, vertices: Array) -> Splats:
        turn = turns(self.vertices[self.hinges], vertices[self.hinges]).astype(np.float32)[self.hinge_of]
        arms = self.splats.positions - self.anchors.on(self.vertices)
        positions = self.anchors.on(vertices) + np.einsum("nij,nj->ni", turn, arms)
        return replace(self.splats, positions=positions, wxyz=to_wxyz(turn @ from_wxyz(self.splats.wxyz)))
