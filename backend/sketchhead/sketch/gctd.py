"""Sketch-1-to-3's Geometric Contour and Texture Detail module: denoise, then equalise."""

import cv2
import numpy as np

from sketchhead.arrays import Array

LEVELS = 256
RAMP = np.linspace(0, 1, LEVELS)
# The faintest tones count for little: they are smudges and the soft edges of lines.
WORTH = np.minimum(RAMP / 0.2, 1) ** 2


def ink_on_paper(grey: Array) -> Array:
    """A grey picture (H, W) from 0 to 255 as ink from 0 to 1, with tint and shadows divided out."""
    grey = grey.astype(np.float32)
    coarse = cv2.resize(cv2.dilate(cv2.blur(grey, (3, 3)), None), (16, 16), interpolation=cv2.INTER_AREA)
    paper = cv2.morphologyEx(coarse, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    # A wide black area is ink, not a shadow.
    paper = cv2.blur(np.maximum(paper, 0.55 * paper.max() + 1), (3, 3))
    return np.clip(1 - grey / cv2.resize(paper, grey.shape[::-1]), 0, 1)


def _grain(ink: Array) -> float:
    """The spread of the paper's noise, from the quietest parts of the picture."""
    rough = np.abs(ink - cv2.blur(ink, (3, 3)))
    patches = np.sort(cv2.resize(rough, (12, 12), interpolation=cv2.INTER_AREA), axis=None)
    return float(1.3 * patches[len(patches) // 4] + 0.001)


def denoise(ink: Array, grain: float) -> Array:
    """Bilateral filtering whose range narrows where the local variance shows a line."""
    variance = np.maximum(cv2.blur(ink * ink, (5, 5)) - cv2.blur(ink, (5, 5)) ** 2, 0)
    busy = variance / (variance + (2.5 * grain) ** 2)
    narrow, wide = (cv2.bilateralFilter(ink, 5, spread * grain, 1.5) for spread in (1, 4))
    return wide + busy * (narrow - wide)


def equalise(ink: Array, grain: float) -> Array:
    """Equalise the histogram of what stands above the grain, so that paper stays paper."""
    ink = np.maximum(ink - 2 * grain, 0)
    strongest = max(float(cv2.blur(ink, (2, 2)).max()), 12 * grain, 0.03)
    level = np.minimum(ink * ((LEVELS - 1) / strongest), LEVELS - 1).astype(np.uint8)
    counts = cv2.calcHist([level], [0], None, [LEVELS], [0, LEVELS]).ravel() * WORTH
    curve = 0.5 * RAMP + 0.5 * counts.cumsum() / max(counts.sum(), 1)
    return cv2.LUT(level, curve.astype(np.float32))


def enhance(grey: Array) -> Array:
    """What the encoder sees of a grey picture: ink (H, W) from 0 to 1."""
    ink = ink_on_paper(grey)
    grain = _grain(ink)
    return equalise(denoise(ink, grain), grain)
