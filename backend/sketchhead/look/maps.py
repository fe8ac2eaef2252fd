"""Sums on UV maps. Colours here are logarithms of sRGB, in which light and pigment both just add."""

import cv2
import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead_export import to_linear

FINE = 1024  # texels across the finished maps
FLOOR = 0.02  # keeps the logarithm of black finite
GAMMA = 2.2
LUMA = floats([0.3, 0.55, 0.15])
LINEAR = to_linear(np.arange(256) / 255)  # the light of each level of a picture
_LOGS = np.log(np.arange(256, dtype=np.float32) / 255 + FLOOR)


def to_logs(pixels: Array) -> Array:
    return cv2.LUT(pixels, _LOGS)


def from_logs(logs: Array) -> Array:
    return cv2.convertScaleAbs(cv2.max(cv2.exp(logs), (FLOOR,) * 4), alpha=255, beta=-255 * FLOOR)


def blurred(picture: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(picture, (0, 0), sigma).reshape(picture.shape)


def filled(values: Array, weight: Array, softness: float = 0.0) -> Array:
    """`values` (H, W, C) where `weight` (H, W) is one, and a smooth guess from ever farther away where it is less."""
    level = np.dstack([values * weight[..., None], weight]).astype(np.float32)
    levels = [blurred(level, softness) if softness else level]
    while min(levels[-1].shape[:2]) > 2:
        levels.append(cv2.pyrDown(levels[-1]))
    last = levels.pop()
    guess = last[..., :-1] / (last[..., -1:] + 1e-6)
    while levels:
        level = levels.pop()
        guess = cv2.resize(guess, level.shape[1::-1]).reshape(*level.shape[:2], -1)
        own = level[..., -1:]
        share = np.minimum(own * (3 if levels or softness else 1), 1)
        guess += share * (level[..., :-1] / (own + 1e-9) - guess)
    return guess


def stroked(size: int, lines: Array, width: float, softness: float) -> Array:
    """A map (size, size) from 0 to 1 of `lines` (N, P, 2), given in its own pixels."""
    picture = np.zeros((size, size), np.uint8)
    fixed = [np.rint(16 * line).astype(np.int32) for line in lines]
    cv2.polylines(picture, fixed, False, 255, max(1, round(width)), cv2.LINE_8, 4)
    return blurred(picture.astype(np.float32) / 255, softness)
