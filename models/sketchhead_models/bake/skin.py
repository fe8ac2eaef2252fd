"""Cut the head from MakeHuman's body."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components, dijkstra

from sketchhead.arrays import Array
from sketchhead_models.bake.makehuman import MakeHuman
from sketchhead_models.bake.topology import adjacency, edge_loop, islands

# Vertex numbers throughout the bake are those of MakeHuman's base mesh, on its left side.
NECK_EDGE = (815, 7523)
NOSE_TIP = 5054
THROAT = 710  # the back of the mouth's lining


@dataclass(frozen=True)
class Skin:
    source: Array  # (V,) each vertex's number in the body
    index: Array  # the reverse: from the body's numbers to ours
    vertices: Array  # (V, 3)
    quads: Array  # (Q, 4)
    twins: Array  # (V,)
    lining: Array  # (Q,) 0 outside, 1 in the mouth, 2 and 3 in the right and left eye socket
    body_uv: Array  # (Q, 4, 2)

    @classmethod
    def cut(cls, body: MakeHuman) -> "Skin":
        quads, uv_quads = body.quads["body"], body.uv_quads["body"]
        uncut = np.ones(len(body.vertices))
        uncut[edge_loop(quads, *NECK_EDGE)] = 0
        links = adjacency(quads, len(uncut)).multiply(uncut).multiply(uncut[:, None]).tocsr()
        links.eliminate_zeros()
        piece = connected_components(links)[1]
        kept = (piece[quads] == piece[NOSE_TIP]).any(1)
        island = islands(uv_quads)[kept]
        quads, source = quads[kept], np.unique(quads[kept])
        index = np.full(len(uncut), -1)
        index[source] = np.arange(len(source))

        lining = np.zeros(len(quads), int)
        centres = body.vertices[quads].mean(1)
        for label in np.unique(island):
            inside = island == label
            across = centres[inside, 0]
            if THROAT in quads[inside]:
                lining[inside] = 1
            elif across.min() * across.max() > 0:
                lining[inside] = 3 if across[0] > 0 else 2
        twins = index[body.mirror()[source]]
        uv = body.uv[uv_quads[kept]]
        return cls(source, index, body.vertices[source], index[quads], twins, lining, uv)

    @property
    def outer_quads(self) -> Array:
        return self.quads[self.lining == 0]

    @property
    def is_outer(self) -> Array:
        return np.isin(np.arange(len(self.vertices)), self.outer_quads)

    def loop(self, start: int, towards: int) -> Array:
        return edge_loop(self.quads, self.index[start], self.index[towards])

    def neck_edge(self) -> Array:
        sides = np.sort(np.stack([self.quads, np.roll(self.quads, 1, axis=1)], 2).reshape(-1, 2))
        edges, uses = np.unique(sides, axis=0, return_counts=True)
        return np.unique(edges[uses == 1])

    def rings_from(self, vertices: Array) -> Array:
        """How many edges (V,) each vertex lies from the nearest of `vertices`."""
        links = adjacency(self.quads, len(self.vertices))
        return dijkstra(links, indices=vertices, min_only=True, unweighted=True)
