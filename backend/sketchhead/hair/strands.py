"""Strands of hair, rooted in the skin."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import turns
from sketchhead.head.anchors import Anchors

PER_STRAND = ("offsets", "radii", "colours", "exposure")


def turned(offsets: Array, before: Array, after: Array) -> Array:
    """`offsets` (N, P, 3), turned as a triangle (3, 3) has. One flat product is several times as fast as N."""
    return (offsets.reshape(-1, 3) @ turns(before, after).T.astype(np.float32)).reshape(offsets.shape)


@dataclass(frozen=True, eq=False)
class Strands:
    """They move with their roots, and turn as the triangle `hinge` does: a small triangle would swing long hair."""

    roots: Anchors  # (N,)
    hinge: Array  # (3,) vertex indices
    offsets: Array  # (N, P, 3) from each root, on the neutral head
    radii: Array  # (N,) metres; one strand stands for a few hairs
    colours: Array  # (N, 3) linear
    exposure: Array  # (N, P) the share of the light that reaches each point

    def __len__(self) -> int:
        return len(self.radii)

    def __getitem__(self, index: Any) -> "Strands":
        return replace(self, roots=self.roots[index], **{name: getattr(self, name)[index] for name in PER_STRAND})

    def __add__(self, other: "Strands") -> "Strands":
        joined = {name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in PER_STRAND}
        return replace(self, roots=Anchors.join([self.roots, other.roots]), **joined)

    @property
    def quirks(self) -> Array:
        """A number (N,) from 0 to 1 for each strand, which stays with it through edits."""
        return (self.roots.weights[:, 0] * 977 % 1).astype(np.float32)

    def points(self, neutral: Array, posed: Array | None = None) -> Array:
        """(N, P, 3) on the `neutral` head, or on that head `posed`."""
        if posed is None:
            return self.roots.on(neutral).astype(np.float32)[:, None] + self.offsets
        return self.roots.on(posed).astype(np.float32)[:, None] + turned(
            self.offsets, neutral[self.hinge], posed[self.hinge]
        )


@dataclass(frozen=True)
class Grown:
    """Strands on the head as drawn, before they have colour or light."""

    roots: Anchors  # (N,)
    points: Array  # (N, P, 3)
    radii: Array  # (N,)
    tones: Array  # (N,) against the hair's colour
    openness: Array  # (N, P) less than one deep in the hair

    def __getitem__(self, index: Any) -> "Grown":
        return Grown(*(values[index] for values in vars(self).values()))

    def __add__(self, other: "Grown") -> "Grown":
        _, *arrays = zip(vars(self).values(), vars(other).values(), strict=True)
        return Grown(
            Anchors.join([self.roots, other.roots]), *(np.concatenate(pair, dtype=np.float32) for pair in arrays)
        )
