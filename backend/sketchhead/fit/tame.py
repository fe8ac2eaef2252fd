"""Read a doodle's signs as features that a head could have.

Beginners put the eyes at the top of the head and run the smile from ear to ear. Followed to the
letter, that gives a flat skull and a slit. Faces in proportion pass through here unchanged.
"""

from dataclasses import replace

import numpy as np

from sketchhead.arrays import Array
from sketchhead.fit.view import SIZE, View
from sketchhead.head import landmarks
from sketchhead.head.anchors import Anchors

FAITHFULNESS = (0, 0.6, 1)
# At each faithfulness: the crown's least height above the eyes, against theirs above the chin,
LOWEST_CROWN = (0.9, 0.8, 0.45)
# the widest mouth and the closest eyes, against the face's width,
WIDEST_MOUTH, CLOSEST_EYES = (0.46, 0.52, 0.9), (0.4, 0.38, 0.2)
# the deepest smile, against the mouth's width,
DEEPEST_SMILE = (0.2, 0.26, 1.0)
# the narrowest nose and eye, against the face's width,
NARROWEST_NOSE, NARROWEST_EYE = (0.22, 0.2, 0.08), (0.17, 0.16, 0.08)
# and the farthest that an eye is moved from where it was drawn, against the face's height.
MOST_EYE_SHIFT = 0.05
CROWN = landmarks.NAMES["crown"]
NOSE = np.r_[31:36, 70, 71]
LIP_LINES = (np.r_[48:55], np.r_[48, 59:54:-1, 54], np.r_[60:65], np.r_[60, 67:64:-1, 64])


def _raise_crown(points: Array, lowest: float) -> Array:
    eyes = points[landmarks.EYES, 1].mean()
    height = eyes - points[CROWN, 1]
    share = np.clip((eyes - points[:, 1]) / max(height, 1), 0, 1)
    share[landmarks.IBUG] = 0
    return np.outer(share * max(lowest * (points[landmarks.CHIN, 1] - eyes) - height, 0), (0, -1))


def _shorten_mouth(points: Array, widest: float, deepest: float) -> Array:
    """The corners slide inwards along the drawn line."""
    moves = np.zeros_like(points)
    width = max(float(np.linalg.norm(points[54] - points[48])), 1)
    depth = max(points[62, 1] - points[[48, 54], 1].mean(), 1e-3)
    kept = max(0.4, min(1, widest / width, deepest * width / depth))
    for line in LIP_LINES if kept < 1 else ():
        along = np.r_[0, np.linalg.norm(np.diff(points[line], axis=0), axis=1).cumsum()]
        middle = along[len(line) // 2]
        moves[line] = (
            Anchors.along(points, line, (middle + kept * (along - middle)) / along[-1]).on(points) - points[line]
        )
    # The lips must still meet there.
    moves[[48, 54]] = moves[[60, 64]] = (moves[[48, 54]] + moves[[60, 64]]) / 2
    return moves


def _part_eyes(points: Array, closest: float) -> Array:
    moves = np.zeros_like(points)
    apart = points[landmarks.LEFT_EYE, 0].mean() - points[landmarks.RIGHT_EYE, 0].mean()
    height = points[landmarks.CHIN, 1] - points[landmarks.EYES, 1].mean()
    shift = np.clip((closest - apart) / 2, 0, MOST_EYE_SHIFT * abs(height))
    moves[np.r_[17:22, 36:42, 68], 0], moves[np.r_[22:27, 42:48, 69], 0] = -shift, shift
    return moves


def _widen(points: Array, feature: Array, narrowest: float) -> Array:
    moves, across = np.zeros_like(points), points[feature, 0]
    moves[feature, 0] = (across - across.mean()) * max(narrowest / max(np.ptp(across), 1) - 1, 0)
    return moves


def tame(view: View, faithfulness: float) -> View:
    limits = LOWEST_CROWN, WIDEST_MOUTH, DEEPEST_SMILE, CLOSEST_EYES
    crown, mouth, smile, eyes = (float(np.interp(faithfulness, FAITHFULNESS, limit)) for limit in limits)
    turn, nod = np.abs(view.rotation[:2, 2])
    width = np.ptp(view.points[landmarks.JAW, 0])
    lift = _raise_crown(view.points, crown) * (nod < 0.3 and not view.pinned[CROWN])
    moves = lift.copy()
    if turn < 0.25 and not view.pinned[landmarks.LIPS].any():
        moves += _shorten_mouth(view.points, mouth * width, smile)
    if turn < 0.25 and not view.pinned[landmarks.EYES].any():
        moves += _part_eyes(view.points, eyes * width)
    for feature, least in ((NOSE, NARROWEST_NOSE), (np.r_[36:42], NARROWEST_EYE), (np.r_[42:48], NARROWEST_EYE)):
        if turn < 0.25 and not view.pinned[feature].any():
            moves += _widen(view.points, feature, float(np.interp(faithfulness, FAITHFULNESS, least)) * width)
    free = ~view.pinned[:, None]
    sigma = np.hypot(view.sigma, lift[:, 1:] * free / 3)
    return replace(view, points=view.points + moves * free, sigma=sigma, skull_is_drawn=-lift[CROWN, 1] < 0.03 * SIZE)
