"""Smooth away any folds and crossings that an extreme drawing has put in the skin."""

from functools import cache

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import quad_normals
from sketchhead.head import interior
from sketchhead.head.crossings import crossing_quads
from sketchhead.head.model import HeadModel
from sketchhead.threads import aside

LEAST_AREA = 0.12  # of a quad's area in the template, seen along its normal there
RADII = 0.003 * 1.35 ** np.arange(14)  # metres smoothed over in each round; the last span the head
MOST_SAMPLES = 300


@cache
def _rest_normals(model: HeadModel) -> Array:
    normals = quad_normals(model.flame.template, model.outer_quads)
    return normals / np.square(normals).sum(1, keepdims=True)


def area_kept(model: HeadModel, neutral: Array) -> Array:
    """Each outer quad's area (Q,) against the template's; it is negative where the quad has flipped."""
    return np.einsum("qi,qi->q", quad_normals(neutral, model.outer_quads), _rest_normals(model))


def _faults(model: HeadModel, neutral: Array) -> Array:
    """The vertices of crushed quads or, once there are none, of crossing ones."""
    crushed = model.outer_quads[area_kept(model, neutral) < LEAST_AREA]
    return np.unique(crushed if len(crushed) else crossing_quads(model, neutral))


def _nearness(points: Array, others: Array, radius: float) -> Array:
    points, others = ((p - others[0]) / np.float32(radius) for p in (points, others))
    return np.exp(points @ others.T - np.square(points).sum(1)[:, None] / 2 - np.square(others).sum(1) / 2)


def _evened(template: Array, change: Array, faults: Array, radius: float) -> Array:
    """`change` blurred near `faults`. Blurring in space, not along edges, keeps the lips together."""
    share = _nearness(template, template[faults[:: 1 + len(faults) // 40]], 1.6 * radius).max(1)
    patch = np.flatnonzero(share > 0.03)
    samples = patch[:: 1 + len(patch) // MOST_SAMPLES]
    weights = _nearness(template[patch], template[samples], radius)
    blurred = (weights @ change[samples] + 1e-3 * change[patch]) / (weights.sum(1, keepdims=True) + 1e-3)
    evened = change.copy()
    evened[patch] += (share[patch, None] - 0.03) * (blurred - change[patch])
    return evened


def make_sound(model: HeadModel, neutral: Array) -> tuple[Array, Array]:
    """A sound head (V, 3) near `neutral`, and shape keys (E, V, 3) that suit it."""
    template = model.flame.template
    change = neutral - template
    for radius in RADII:
        seated = interior.seat(model, template + change)
        keys, faults = aside(interior.refit_keys, model, seated), _faults(model, seated)
        if not len(faults):
            break
        change = _evened(template, change, faults, radius)
    return seated, keys.result()
