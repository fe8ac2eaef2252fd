"""A hand that draws: wobble, overdrawing, gaps and uneven pressure."""

from functools import cache

import cv2
import numpy as np
from scipy.interpolate import CubicSpline

from sketchhead.arrays import Array
from sketchhead_models.synth.dice import Dice

SUBPIXEL_BITS = 4


@cache
def _spline(knots: int, samples: int) -> Array:
    return CubicSpline(np.linspace(0, 1, knots), np.eye(knots))(np.linspace(0, 1, samples))


def curve_through(knots: Array, samples: int = 14) -> Array:
    """Smooth lines (..., samples, 2) through `knots` (..., K, 2)."""
    knots = np.asarray(knots)
    return _spline(knots.shape[-2], samples) @ knots


def arc(centre: Array, across: Array, down: Array, start: float = 0, end: float = 1, boxy: float = 1) -> Array:
    """Part of the ellipse with these half-axes, in turns; `boxy` under 1 squares it off."""
    angles = 2 * np.pi * np.linspace(start, end, 25)
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return centre + (np.sign(circle) * np.abs(circle) ** boxy) @ np.array([across, down])


def thin_plate(source: Array, target: Array, places: Array) -> Array:
    """`places` (N, 2) under the smoothest bend that takes pixels `source` (K, 2) to `target`."""

    def terms(at: Array) -> Array:
        distance = np.abs((at @ np.array([1, 1j]))[:, None] - source @ np.array([1, 1j]))
        return np.c_[-np.hypot(distance, 6), at, np.ones(len(at))]

    own = terms(source)
    own[:, : len(source)] += 0.3 * np.eye(len(source))
    system = np.r_[own, np.c_[own[:, -3:].T, np.zeros((3, 3))]]
    return terms(places) @ np.linalg.solve(system, np.r_[target, np.zeros((3, 2))])


def _fixed(points: Array) -> Array:
    return (points * (1 << SUBPIXEL_BITS)).astype(np.int32)


def polygon_mask(shape: tuple[int, ...], points: Array) -> Array:
    return cv2.fillPoly(np.zeros(shape, np.uint8), [_fixed(points)], 1, shift=SUBPIXEL_BITS) > 0


class Pen:
    def __init__(self, dice: Dice, size: int, width: float, shake: float, passes: int = 1) -> None:
        self.dice, self.width, self.shake, self.passes = dice, width, shake, passes
        self.ink = np.zeros((size, size), np.uint8)
        self.unevenness = dice.choice((0, 0.2, 0.55))

    def lines(self, lines: Array, weight: float = 1, tone: float = 1) -> None:
        """Exactly these lines (N, P, 2)."""
        thickness = max(1, round(self.width * weight))
        # OpenCV's smooth lines are a pixel wider than asked, so the thinnest are drawn hard.
        kind = cv2.LINE_AA if self.width * weight > 1 else cv2.LINE_8
        cv2.polylines(self.ink, [_fixed(line) for line in lines] if isinstance(lines, list) else _fixed(lines),
                      False, 255 * tone, thickness, kind, SUBPIXEL_BITS)  # fmt: skip

    def stroke(self, line: Array, weight: float = 1, tone: float = 1) -> None:
        """One line (P, 2), as this hand would draw it."""
        if len(line) < 2:
            return
        dice = self.dice
        for attempt in range(dice.randint(1, self.passes)):
            knots = 3 + len(line) // 12
            drawn = line + curve_through(dice.normal(knots, 2), len(line)) * self.shake * (1 + attempt)
            if attempt and len(line) > 5:
                drawn = drawn[dice.randrange(len(line) // 3) : len(line) - dice.randrange(len(line) // 3)]
            self.lines(drawn[None], weight * dice.uniform(0.8, 1.2), tone * (1 - self.unevenness * dice.random()))

    def fill(self, outline: Array, tone: float = 1) -> None:
        cv2.fillPoly(self.ink, [_fixed(outline)], 255 * tone, cv2.LINE_AA, SUBPIXEL_BITS)

    def tufts(self, mask: Array, count: int, direction: Array, spread: float, weight: float = 0.7) -> None:
        """Short bent strokes that start within `mask`."""
        places = np.argwhere(mask[::2, ::2])[:, ::-1] * 2
        if len(places):
            starts = places[self.dice.arrays.integers(len(places), size=count)]
            steps = direction + self.dice.normal(count, 1, 2) * spread + self.dice.normal(count, 4, 2) * spread / 2
            self.lines(starts[:, None] + np.cumsum(steps / 3, axis=1), weight, self.dice.uniform(0.6, 1))

    def scribble(self, mask: Array, count: int, radius: float) -> None:
        """Loops that wander from places within `mask`."""
        places = np.argwhere(mask[::2, ::2])[:, ::-1] * 2
        if len(places):
            dice = self.dice
            starts = places[dice.arrays.integers(len(places), size=count)]
            angles = dice.between(0, 6.3, count, 1) + np.arange(16) * dice.uniform(0.25, 0.9)
            loops = np.stack([np.cos(angles), np.sin(angles)], axis=2) * radius * dice.between(0.5, 1.3, count, 1, 2)
            self.lines(starts[:, None] + loops + np.cumsum(dice.normal(count, 16, 2), axis=1) * radius / 7, 0.8)

    def shade(self, darkness: Array, hatching: bool = True) -> None:
        """Lay tones (H, W) from 0 to 1 under the lines, as a wash, grain or hatching."""
        dice, shape = self.dice, darkness.shape
        kind = dice.pick({"wash": 3, "grain": 3, "hatch": 3 * hatching})
        if kind == "grain":
            darkness = darkness * (1 + dice.uniform(0.15, 0.5) * dice.field(shape, dice.randint(50, 140)))
        elif kind == "hatch":
            angle, pitch = dice.uniform(0, np.pi), dice.uniform(0.7, 1.6)
            ramp = np.arange(shape[0], dtype=np.float32) * pitch
            phase = ramp * float(np.cos(angle)) + ramp[:, None] * float(np.sin(angle)) + 2 * dice.field(shape, 7)
            darkness = np.minimum(darkness * 4, 1) * np.clip(2 * darkness + np.sin(phase) - 0.6, 0, 1)
        np.maximum(self.ink, (255 * np.clip(darkness, 0, 1)).astype(np.uint8), out=self.ink)
