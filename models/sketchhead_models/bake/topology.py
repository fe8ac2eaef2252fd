"""Walks over a quad mesh's connectivity."""

from collections import defaultdict

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sketchhead.arrays import Array
from sketchhead.geometry import quad_edges


def adjacency(quads: Array, count: int) -> sparse.csr_matrix:
    start, end = quad_edges(quads)[0].T
    one_way = sparse.csr_matrix((np.ones(len(start)), (start, end)), shape=(count, count))
    return one_way + one_way.T


def islands(quads: Array) -> Array:
    """A label (Q,) shared by the quads of each connected piece."""
    return connected_components(adjacency(quads, quads.max() + 1))[1][quads[:, 0]]


def edge_loop(quads: Array, start: int, towards: int) -> Array:
    """The vertices straight on from one edge, until the loop closes or meets a pole."""
    around = defaultdict(list)
    for quad in quads.tolist():
        for corner in range(4):
            around[quad[corner]].append({quad[corner - 1], quad[(corner + 1) % 4]})
    loop = [start, towards]
    while len(around[loop[-1]]) == 4:
        corners = around[loop[-1]]
        beside = set().union(*(pair for pair in corners if loop[-2] in pair))
        (ahead,) = set().union(*corners) - beside
        if ahead == start:
            break
        loop.append(ahead)
    return np.array(loop)
