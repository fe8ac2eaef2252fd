"""Smooth away any folds and crossings that an extreme drawing has put in the skin."""

from functools import cache

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import quad_edges, quad_normals
from sketchhead.head import interior
from sketchhead.head.crossings import crossing_triangles
from sketchhead.head.model import HeadModel

LEAST_AREA = 0.12  # of a quad's area in the template, seen along its normal there
MOST_ROUNDS = 20


@cache
def _neighbours(model: HeadModel) -> Array:
    """Each vertex's neighbours (V, n), padded with itself."""
    edges = quad_edges(model.quads[model.regions["skin"][model.quads[:, 0]]])[0]
    start, end = np.r_[edges, edges[:, ::-1]].T
    order = np.argsort(start, kind="stable")
    start, end = start[order], end[order]
    slot = np.arange(len(start)) - np.searchsorted(start, start)
    table = np.arange(len(model.flame.template))[:, None].repeat(slot.max() + 1, axis=1)
    table[start, slot] = end
    return table


@cache
def _rest_normals(model: HeadModel) -> Array:
    normals = quad_normals(model.flame.template, model.outer_quads)
    return normals / np.square(normals).sum(1, keepdims=True)


def area_kept(model: HeadModel, neutral: Array) -> Array:
    """Each outer quad's area (Q,) against the template's; it is negative where the quad has flipped."""
    return np.einsum("qi,qi->q", quad_normals(neutral, model.outer_quads), _rest_normals(model))


def _faults(model: HeadModel, neutral: Array) -> Array:
    """The vertices of crushed quads or, once there are none, of crossing triangles."""
    crushed = model.outer_quads[area_kept(model, neutral) < LEAST_AREA]
    return np.unique(crushed if len(crushed) else crossing_triangles(model, neutral))


def make_sound(model: HeadModel, neutral: Array) -> tuple[Array, Array]:
    """A sound head (V, 3) near `neutral`, and shape keys (E, V, 3) that suit it.

    Round each fault, the change from the template is evened out, over a wider patch each time.
    """
    template, neighbours = model.flame.template, _neighbours(model)
    change = neutral - template
    for attempt in range(MOST_ROUNDS):
        seated = interior.seat(model, template + change)
        patch = _faults(model, seated)
        if not len(patch):
            break
        chosen = np.zeros(len(template), bool)
        for _ in range(2 + attempt // 2):
            chosen[neighbours[patch]] = True
            patch = np.flatnonzero(chosen)
        around = neighbours[patch].T.copy()
        for _ in range(3 + attempt**2):
            change[patch] = change.take(around, axis=0).mean(0)
    return seated, interior.refit_keys(model, seated)
