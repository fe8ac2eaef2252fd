"""The Gaussian head, made from a head's maps and strands."""

from functools import lru_cache

import numpy as np

from sketchhead.arrays import Array
from sketchhead.errors import UnreadableError
from sketchhead.geometry import vertex_normals
from sketchhead.hair.capsule import Capsule
from sketchhead.head.head import Head
from sketchhead.look.maps import FLOOR
from sketchhead.splat.bound import BoundSplats
from sketchhead.splat.hair import hair_splats
from sketchhead.splat.layout import layout
from sketchhead.splat.shading import surface_colours
from sketchhead.splat.surface import neck_cap, surface_shapes
from sketchhead.threads import aside, one_blas_thread
from sketchhead_export import Splats


def surface_splats(head: Head, vertices: Array) -> Splats:
    normals = vertex_normals(vertices, head.model.quads)
    positions, wxyz, sigmas = surface_shapes(head.model, head.neutral, vertices, normals)
    colours = surface_colours(head, positions, vertices, normals)
    return Splats(positions, wxyz, sigmas, colours, np.ones(len(sigmas), np.float32))


@one_blas_thread
def bind_splats(head: Head, vertices: Array | None = None) -> BoundSplats:
    """On the head as drawn, or posed as `vertices`. The surface's splats come first, in the layout's order."""
    if head.skin is None or head.groom is None:
        raise UnreadableError("This head is clay, with no colour to make splats of. Make it again without that option.")
    model, plan, vertices = head.model, layout(head.model), head.vertices if vertices is None else vertices
    capsule, strands = Capsule.of(model, model.flame.template), head.groom.strands
    hair = aside(
        lambda: [hair_splats(name, own, capsule, head.neutral, vertices) for name, own in strands.items() if len(own)]
    )
    surface = surface_splats(head, vertices)
    hinge_of = np.arange(len(plan.quads), dtype=np.int32).repeat(plan.counts)
    cap = neck_cap(model, vertices, 0.6 * (np.exp(head.skin.tone) - FLOOR))
    return BoundSplats.join(
        [BoundSplats(surface, vertices, plan.anchors, plan.quads[:, :3], hinge_of), cap, *hair.result()]
    )


@lru_cache(maxsize=1)
def splats_of(head: Head) -> Splats:
    """The Gaussian head, with the expression as drawn."""
    return bind_splats(head).splats
