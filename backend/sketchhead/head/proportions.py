"""Scale expressions to the face that makes them: a wide mouth smiles widely, and a short jaw drops less."""

from functools import cache

import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.geometry import lengths
from sketchhead.head import landmarks
from sketchhead.head.anchors import Anchors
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


def _spans(points: Array) -> Array:
    return lengths(points[::2] - points[1::2])


@cache
def _yardsticks(model: HeadModel) -> tuple[Anchors, Array]:
    ends = model.anchors["points"][_MEASURED]
    return ends, _spans(ends.on(model.flame.template))


def _family_scales(model: HeadModel, neutral: Array) -> Array:
    ends, usual = _yardsticks(model)
    mouth, jaw, eyes = (_spans(ends.on(neutral)) / usual).clip(*LIMITS).tolist()
    return floats([(mouth, jaw, (mouth * jaw) ** 0.5), (eyes,) * 3, (1, 1, 1)])


def key_scales(model: HeadModel, neutral: Array) -> Array:
    """Factors (E, 3) for the model's shape keys on the head `neutral`."""
    return _family_scales(model, neutral)[_families(model)]


def scaled_keys(model: HeadModel, neutral: Array) -> Array:
    """The model's shape keys (E, V, 3), by those factors."""
    keys = np.tile(_family_scales(model, neutral), len(neutral))[_families(model)].reshape(-1, *neutral.shape)
    keys *= model.flame.expression
    return keys


def expressed(model: HeadModel, neutral: Array, expression: Array) -> Array:
    drawn, weights = neutral.T.copy(), expression[:, None] * key_scales(model, neutral)
    for key in np.flatnonzero(expression):
        drawn += weights[key, :, None] * _by_axis(model)[key]
    return drawn.T.copy()
