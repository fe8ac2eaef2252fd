"""Scale expressions to the face that makes them: a wide mouth smiles widely, and a short jaw drops less."""

from functools import cache

import numpy as np

from sketchhead.arrays import Array
from sketchhead.head import landmarks
from sketchhead.head.model import HeadModel

LIMITS = 0.6, 1.5
_MEASURED = [48, 54, landmarks.NOSE_BASE, landmarks.CHIN, 36, 45]


@cache
def _families(model: HeadModel) -> Array:
    """For each key: 0 for the lower face, 1 for the brows, and 2 for the eyes, which are refitted apart."""
    names = model.expression_names
    return np.char.startswith(names, "brow") + 2 * np.char.startswith(names, "eye")


@cache
def _by_axis(model: HeadModel) -> Array:
    """The keys as (E, 3, V). NumPy is slow along an axis of three."""
    return model.flame.expression.swapaxes(1, 2).copy()


def key_scales(model: HeadModel, neutral: Array) -> Array:
    """Factors (E, 1, 3) for the model's shape keys on the head `neutral`."""
    spans = (model.anchors["points"][_MEASURED].on(head) for head in (neutral, model.flame.template))
    ours, usual = (np.linalg.norm(points[::2] - points[1::2], axis=1) for points in spans)
    mouth, jaw, eyes = np.clip(ours / usual, *LIMITS)
    scales = np.array([(mouth, jaw, np.sqrt(mouth * jaw)), (eyes,) * 3, (1, 1, 1)], np.float32)
    return scales[_families(model), None]


def expressed(model: HeadModel, neutral: Array, expression: Array) -> Array:
    drawn, weights = neutral.T.copy(), expression[:, None] * key_scales(model, neutral)[:, 0]
    for key in np.flatnonzero(expression):
        drawn += weights[key, :, None] * _by_axis(model)[key]
    return drawn.T.copy()
