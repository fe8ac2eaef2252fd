"""Wrinkles, folds, dimples, scars and hollows: each is drawn, and carved into a relief beside it."""

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.head import landmarks
from sketchhead.render.raster import Raster
from sketchhead_models.synth.dice import Dice
from sketchhead_models.synth.pen import Pen, arc, curve_through, polygon_mask
from sketchhead_models.synth.sitter import PAGE, Sitter

UP, ACROSS = np.array([0, -1, 0]), np.array([1, 0, 0])
# Half-width in pixels and depth in millimetres.
WRINKLE, FOLD, HOLLOW = (1.0, 0.8), (1.9, 1.6), (5.0, 1.0)
# For the right and left side: nose wing, mouth corner, jaw, cheek, and the lower lid from nose to temple.
_SIDES = ((70, 48, 5, 2, [39, 40, 41, 36], -1), (71, 54, 11, 14, [42, 47, 46, 45], 1))


def _wrinkles(points: Array, dice: Dice) -> list[Array]:
    lines = []
    if dice.chance(0.55):
        gap, wave = dice.uniform(5, 11), dice.normal(4, 1) * 1.5 * UP
        brow = points[[18, 20, 23, 25]] + UP * dice.uniform(8, 16) + wave
        lines += [brow + UP * gap * row + dice.normal(4, 3) * (4, 0.8, 0) for row in range(dice.randint(1, 4))]
    if dice.chance(0.35):
        between = points[[21, 22]].mean(0)
        lines += [
            between + ACROSS * x + np.outer((-5, 2, 10), UP) + dice.normal(3, 3) for x in dice.choice(((0,), (-4, 4)))
        ]
    bags, feet = dice.pick({0: 4, 1: 4, 2: 2}), dice.pick({0: 5, 2: 2, 3: 2})
    for *_, lid, side in _SIDES:
        for row in range(bags):
            lines.append(points[lid] - UP * (4 + 5 * row + np.array([[0], [2], [2], [-1]]) + dice.uniform(0, 2)))
        for angle in np.linspace(-0.6, 0.6, feet):
            way = side * ACROSS * np.cos(angle) + UP * np.sin(angle)
            lines.append(points[lid[-1]] + np.outer((4, 8, dice.uniform(11, 17)), way) + dice.normal(3, 3) * 0.6)
    if dice.chance(0.2):
        lines.append(points[landmarks.CHIN] + np.outer((4, 8, 13), UP))
    return lines


def _folds(points: Array, dice: Dice) -> list[Array]:
    lines = []
    smile, marionette, dimple, cheek = (dice.chance(odds) for odds in (0.65, 0.25, 0.25, 0.25))
    for wing, corner, jaw, bone, _, side in _SIDES:
        outward = side * ACROSS * abs(points[54, 0] - points[48, 0]) / 42
        end = points[corner] + outward * dice.uniform(4, 11) - UP * dice.uniform(-8, 8)
        start = points[wing] + outward * 2.5 + UP * 2
        if smile:
            lines.append(np.array([start, (start + end) / 2 + outward * dice.uniform(1, 5), end]))
        if marionette:
            lines.append(points[corner] + np.outer((3, 6, 6), outward) - np.outer((3, 11, 20), UP))
        if dimple:
            lines.append(end + np.outer((4, 7, 4), outward) + np.outer((6, 0, -6), UP))
        if cheek:
            lines.append(
                points[[bone, (bone + jaw) // 2, jaw]] * 0.7
                + 0.3 * points[[wing, corner, corner]]
                + dice.normal(3, 3) * 2
            )
    if dice.chance(0.4):
        lines.append(points[[58, 57, 56]] - UP * (dice.uniform(7, 13) + np.array([[4], [0], [4]])))
    return lines


def _carved(marks: Array, width: float, depth: float) -> Array:
    """A groove along `marks`, with the skin swelling a little on either side."""
    groove, banks = (cv2.GaussianBlur(marks, (0, 0), sigma) for sigma in (width, 3 * width))
    return (0.9 * banks - groove) * depth * width * 1.8


def draw_creases(sitter: Sitter, raster: Raster, pen: Pen) -> Array:
    """Draw some, and return their relief (H, W) in millimetres."""
    dice, points = pen.dice, sitter.points
    tone, weight = dice.uniform(0.35, 1), dice.uniform(0.5, 1)
    cheeks = [points[[wing, bone, jaw]] for wing, _, jaw, bone, _, _ in _SIDES]
    scars = []
    if dice.chance(0.3):
        middle = dice.arrays.dirichlet((2, 2, 2)) @ dice.choice([*cheeks, points[[19, 24, 27]] + 22 * UP])
        way = dice.normal(3) * (9, 9, 0)
        scars.append(middle + np.outer((-1, 0, 1), way + 5 * np.sign(way)) + dice.normal(3, 3))
    relief, shadows = np.zeros((2, PAGE, PAGE), np.float32)
    for lines, (width, depth) in ((_wrinkles(points, dice), WRINKLE), (_folds(points, dice) + scars, FOLD)):
        marks, soft = Pen(dice, PAGE, 1.01, 0), width > 1 and dice.chance(0.3)
        for knots in lines:
            line = curve_through(knots, 16)[dice.choice((0, 0, 3)) : dice.choice((16, 16, 12))]
            line = line[
                raster.sees(line, 14)
                & (raster.depth[tuple(np.clip(line[:, 1::-1], 0, PAGE - 1).astype(int).T)] > -1e9),
                :2,
            ]
            if len(line) > 3 and dice.chance(0.9):
                marks.lines(line[None])
                if not soft:
                    pen.lines(line[None], weight * width**0.3, tone * dice.uniform(0.7, 1))
                if any(knots is scar for scar in scars) and dice.chance(0.5):
                    across = (line[-1] - line[0])[::-1] * (0.12, -0.12)
                    pen.lines(np.stack([line - across, line + across], axis=1)[2:-1:3], weight, tone)
        marked = marks.ink.astype(np.float32) / 255
        relief += _carved(marked, width, depth)
        if soft:
            shadows += cv2.GaussianBlur(marked, (0, 0), dice.uniform(1, 2.2)) * tone
    if dice.chance(0.3):
        hollows = sum(
            polygon_mask(relief.shape, arc(c[:, :2].mean(0), *np.diag(dice.between(5, 13, 2))))
            for c in cheeks
            if raster.sees(c, 14).all()
        )
        hollows = cv2.GaussianBlur(hollows + np.zeros_like(relief), (0, 0), HOLLOW[0])
        relief -= hollows * HOLLOW[1]
        pen.shade(hollows * dice.uniform(0.25, 0.6), hatching=False)
    np.maximum(pen.ink, (255 * np.minimum(shadows, 1)).astype(np.uint8), out=pen.ink)
    return relief
