"""The ways in which artists depart from real heads: whole features made larger, smaller or moved."""

from functools import cache

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import smoothstep
from sketchhead.head import landmarks
from sketchhead.head.model import HeadModel

ACROSS, UP, FORWARD = np.eye(3)
EVENLY = ACROSS + UP + FORWARD
EYE_SIZE, EYE_HEIGHT, NOSE_SIZE, NOSE_DEPTH, LIP_HEIGHT = 0, 1, 4, 6, 10  # their places among the modes
CARTOON = {EYE_SIZE: 0.4, NOSE_SIZE: -1.0, NOSE_DEPTH: -2.6}  # where a cartoon usually lies


def cartoon_offsets(model: HeadModel) -> Array:
    modes = caricature_modes(model)
    return np.sum([amount * modes[index] for index, amount in CARTOON.items()], axis=0)


@cache
def caricature_modes(model: HeadModel) -> Array:
    """Mirror-symmetric offsets (K, V, 3), one standard deviation each.

    A feature mostly grows evenly, so that a small nose drawn from the front is small from the side too.
    """
    template = model.flame.template
    points = model.anchors["points"].on(template)
    middle = points[landmarks.CHIN, 0] * ACROSS
    folded, points = template - middle, points - middle
    side = np.c_[np.tanh(folded[:, 0] / 0.008), np.ones((len(folded), 2))]
    folded[:, 0] = np.abs(folded[:, 0])
    eye, ear = points[landmarks.LEFT_EYE].mean(0), points[landmarks.EARS][6:].mean(0)
    modes: list[Array] = []

    def feature(centre: Array, reach: Array, growths: list[Array], shifts: list[Array], mask: Array = 1) -> None:
        near = mask * np.exp(-(np.square((folded - centre) / reach).sum(1) ** 1.3) / 2)
        modes.extend(near[:, None] * side * change for change in [*((folded - centre) * g for g in growths), *shifts])

    feature(eye - 0.008 * FORWARD, 0.024 * EVENLY, [0.2 * EVENLY - 0.13 * FORWARD, 0.2 * UP], [])
    feature(eye, 0.036 * EVENLY, [], [0.004 * ACROSS, 0.004 * UP])
    nose = points[landmarks.NOSE_BASE] + 0.01 * UP - 0.01 * FORWARD
    feature(nose, np.array([0.02, 0.024, 0.03]), [0.13 * EVENLY, 0.12 * ACROSS, 0.1 * FORWARD, 0.15 * UP], [0.004 * UP])
    mouth = points[landmarks.LIPS].mean(0)
    feature(mouth, np.array([0.036, 0.02, 0.04]), [0.2 * ACROSS, 0.2 * UP], [])
    feature(mouth, np.array([0.05, 0.026, 0.05]), [], [0.004 * UP])
    feature(points[landmarks.CHIN], 0.05 * EVENLY, [0.12 * ACROSS], [0.005 * UP, 0.003 * FORWARD])
    on_ear = template[model.members["ears"]] - middle
    root = ear * (0, 1, 1) + np.abs(on_ear[:, 0]).min() * ACROSS
    beside = smoothstep(root[0] - 0.03, root[0] - 0.004, folded[:, 0])
    feature(root, 0.04 * EVENLY, [0.2 * EVENLY, 0.15 * ACROSS], [0.005 * UP, 0.003 * FORWARD], beside)

    offsets = template - middle - ear * (0, 1, 1)
    above, below = (np.logaddexp(0, sign * (template[:, 1:2] - eye[1]) / 0.012) * 0.012 for sign in (1, -1))
    cheeks = np.exp(-np.square((template[:, 1:2] - mouth[1]) / 0.045))
    modes += [
        offsets * (0.09, 0, 0.02),
        above * (0.14 * UP + offsets * FORWARD * 0.3),
        0.08 * below * UP,
        cheeks * offsets * 0.07 * ACROSS,
    ]
    return np.array(modes, np.float32)
