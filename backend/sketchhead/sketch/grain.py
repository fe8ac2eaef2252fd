"""The way that strokes run in each part of a picture."""

import cv2
import numpy as np

from sketchhead.arrays import Array


def stroke_tensor(picture: Array) -> Array:
    """(H, W, 3): strength times the cosine and sine of twice each stroke's angle, and that strength.

    Doubled angles can be averaged, although a stroke runs both ways.
    """
    across, down = (cv2.Scharr(picture, cv2.CV_32F, *order, scale=1 / 32) for order in ((1, 0), (0, 1)))
    return cv2.merge([down * down - across * across, -2 * across * down, across * across + down * down])


def stroke_directions(tensor: Array) -> Array:
    """Unit vectors (..., 2) along the strokes, of either sign."""
    angle = np.arctan2(tensor[..., 1], tensor[..., 0]) / 2
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)
