"""Smooth outlines: the lines on a mesh along which its blended normals turn away from the viewer."""

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import vertex_normals
from sketchhead.head.anchors import Anchors
from sketchhead.head.model import HeadModel
from sketchhead.render.camera import Camera


def silhouettes(model: HeadModel, vertices: Array, camera: Camera) -> list[Anchors]:
    """Chains of places, the hidden ones too."""
    facing = np.einsum("vi,vi->v", vertex_normals(vertices, model.outer_quads), camera.towards(vertices))
    front = (facing > 0)[model.outer_triangles]
    crossed = front.any(1) & ~front.all(1)
    corners, front = model.outer_triangles[crossed].astype(np.int64), front[crossed]
    ahead, front_ahead = np.roll(corners, -1, 1), np.roll(front, -1, 1)
    # A line enters each triangle by one edge and leaves by another. An edge is named by its front vertex first.
    entries = (corners * len(vertices) + ahead)[front & ~front_ahead].tolist()
    exits = (ahead * len(vertices) + corners)[~front & front_ahead].tolist()
    onward, chains = dict(zip(entries, exits, strict=True)), []
    for edge in [*sorted(set(entries) - set(exits)), *entries]:
        chain = [edge]
        while chain[-1] in onward:
            chain.append(onward.pop(chain[-1]))
        if len(chain) > 2:
            a, b = np.divmod(chain, len(vertices))
            part = facing[a] / (facing[a] - facing[b])
            chains.append(Anchors(np.c_[a, b, a], np.c_[1 - part, part, 0 * part].astype(np.float32)))
    return chains
