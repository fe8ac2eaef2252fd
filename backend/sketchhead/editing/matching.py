"""Match places on old lines to places on new strokes, by optimal transport.

The nearest stroke is often the wrong one where lines lie close together, as in lips. Transport shares the strokes out
among the lines, so that corners go to corners.
"""

import numpy as np

from sketchhead.arrays import Array

STEPS = 6
BALANCE = 0.8  # at 1, every stroke would have to take exactly its share of the lines
SAME_LINE = 2.0  # pixels


def _squared_distances(a: Array, b: Array) -> Array:
    return np.maximum(np.square(a).sum(1)[:, None] + np.square(b).sum(1) - 2 * a @ b.T, 0)


def _masses(places: Array) -> Array:
    """Shares of the length of line, so that a thick or doubled line counts once."""
    masses = 1 / np.exp(_squared_distances(places, places) / (-2 * SAME_LINE**2)).sum(1)
    return masses / masses.sum()


def _carried(places: Array, masses: Array, others: Array, their_masses: Array, reach: float) -> Array:
    apart = _squared_distances(places, others) / (2 * reach**2)
    kernel, theirs = np.exp(np.maximum(apart.min(1, keepdims=True) - apart, -80)), their_masses
    for _ in range(STEPS):
        theirs = their_masses / (masses / (kernel @ theirs) @ kernel) ** BALANCE
    return (kernel * theirs) @ others / (kernel @ theirs)[:, None]


def matched(places: Array, targets: Array, reach: float) -> tuple[Array, Array]:
    """Where each of `places` (N, 2) is pulled to, blurred over `reach` pixels, and how hard."""
    places, targets = places.astype(float), targets.astype(float)
    ours, theirs = _masses(places), _masses(targets)
    # Blur draws everything inwards, as it would if the lines were matched to themselves.
    inwards = _carried(places, ours, places, ours, reach) - places
    return _carried(places, ours, targets, theirs, reach) - inwards, ours * len(ours)
