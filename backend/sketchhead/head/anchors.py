"""Places on a mesh's surface that move with its vertices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sketchhead.arrays import Array


@dataclass(frozen=True)
class Anchors:
    corners: Array  # (..., 3) vertex indices
    weights: Array  # (..., 3) barycentric

    @classmethod
    def at_vertices(cls, indices: Any) -> "Anchors":
        corners = np.asarray(indices)[..., None].repeat(3, axis=-1)
        return cls(corners, np.broadcast_to(np.array([1, 0, 0], np.float32), corners.shape))

    @classmethod
    def along(cls, vertices: Array, chain: Any, fractions: Any) -> "Anchors":
        """At `fractions` of the length of the line through the vertices numbered in `chain`."""
        chain = np.asarray(chain)
        lengths = np.r_[0, np.linalg.norm(np.diff(vertices[chain], axis=0), axis=1).cumsum()]
        position = np.interp(fractions, lengths / lengths[-1], np.arange(len(chain)))
        edge = np.minimum(position.astype(int), len(chain) - 2)
        part = position - edge
        weights = np.stack([1 - part, part, 0 * part], axis=-1).astype(np.float32)
        return cls(np.stack([chain[edge], chain[edge + 1], chain[edge]], axis=-1), weights)

    @classmethod
    def join(cls, parts: Sequence["Anchors"]) -> "Anchors":
        return cls(
            np.concatenate([part.corners for part in parts]),
            np.concatenate([part.weights for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.corners)

    def __getitem__(self, index: Any) -> "Anchors":
        return Anchors(self.corners[index], self.weights[index])

    def take(self, rows: Array) -> "Anchors":
        """As indexing by an array of rows, but several times as fast."""
        return Anchors(self.corners.take(rows, axis=0), self.weights.take(rows, axis=0))

    def renumbered(self, new_index: Array) -> "Anchors":
        return Anchors(new_index[self.corners], self.weights)

    def on(self, values: Array) -> Array:
        """Per-vertex `values` (..., V, C) at these places."""
        return (self.weights[..., None, :] @ values.take(self.corners, axis=-2))[..., 0, :]
