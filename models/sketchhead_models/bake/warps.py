"""Smooth deformation fields: the leading eigenfunctions of a kernel over the head."""

import numpy as np
from scipy.linalg import eigh
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from sketchhead.arrays import Array

MODES = 160
# Width, and how far a field of that width may move things, in metres.
BROAD, MEDIUM, FINE = (0.06, 0.004), (0.024, 0.0018), (0.008, 0.0009)


def smooth_fields(vertices: Array, samples: Array, features: Array) -> Array:
    """Fields (V, 2, MODES), even and odd in x, scaled to one standard deviation in metres.

    They depend on position alone, so lips stay together and linings stay under the skin. Fine
    ones exist only near `features` (F, 3). `samples` indexes the vertices that span the kernel.
    """
    fineness = np.exp(-np.square(cKDTree(features).query(vertices)[0] / 0.012))

    def kernel(others: Array) -> Array:
        squared = cdist(vertices, others, "sqeuclidean")
        broad, medium, fine = (size**2 * np.exp(-squared / (2 * width**2)) for width, size in (BROAD, MEDIUM, FINE))
        return broad + medium + fine * np.outer(fineness, fineness[samples])

    same, mirrored = kernel(vertices[samples]), kernel(vertices[samples] * (-1, 1, 1))
    fields = []
    for across in (same + mirrored, same - mirrored):
        values, vectors = eigh(across[samples], subset_by_index=(len(samples) - MODES, len(samples) - 1))
        fields.append((across @ vectors / np.sqrt(values))[:, ::-1])
    return np.stack(fields, axis=1)


def symmetric_offsets(fields: Array) -> Array:
    """The mirror-symmetric deformations (3M, V, 3) that `fields` (V, 2, M) span."""
    parity = (1, 0, 0)
    return np.concatenate([fields[:, parity[a]].T[..., None] * np.eye(3)[a] for a in range(3)])
