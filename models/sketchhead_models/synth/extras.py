"""What else is drawn on and round a head. Those that hide skin return a mask of it."""

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.head import landmarks
from sketchhead_models.synth.pen import Pen, arc, curve_through, polygon_mask
from sketchhead_models.synth.sitter import PAGE, Sitter

ACROSS, DOWN = np.eye(2)


def _cloth(pen: Pen, outline: Array, keep: Array | None = None) -> Array:
    """Cover the page within `outline`, except where `keep` is set."""
    dice, before = pen.dice, pen.ink.copy()
    mask = polygon_mask(pen.ink.shape, outline)
    pen.ink[mask] = dice.pick({0: 5, 255: 2, dice.randint(40, 200): 1})
    if dice.chance(0.35):
        pen.tufts(mask, dice.randint(5, 120), dice.normal(2) * 14, dice.uniform(1, 6))
    pen.stroke(outline)
    if keep is None:
        return mask
    np.copyto(pen.ink, before, where=keep)
    return mask & ~keep


def hat(sitter: Sitter, pen: Pen, skull: Array) -> Array:
    """`skull` (N, 2) holds places on the head above the brows."""
    dice = pen.dice
    (left, top), (right, brow) = skull.min(0), skull.max(0)
    centre = np.array([(left + right) / 2, brow - dice.uniform(2, 28)])
    across = np.array([1, dice.gauss(0, 0.1)]) * (right - left) * dice.uniform(0.52, 0.62)
    crown = arc(centre, across, (top - centre[1]) * dice.uniform(1, 1.7) * DOWN, 0, 0.5, dice.uniform(0.3, 1))
    mask = _cloth(pen, np.r_[crown, crown[:1]])
    if dice.chance(0.7):
        peak = sitter.turn * dice.uniform(0, 35) * ACROSS
        mask |= _cloth(pen, arc(centre + peak - 8 * DOWN, across * dice.uniform(1, 1.7), dice.uniform(6, 20) * DOWN))
    return mask


def beard(sitter: Sitter, pen: Pen) -> Array:
    dice, points = pen.dice, sitter.points[:, :2]
    kind = dice.pick({"full": 5, "goatee": 2, "moustache": 2})
    mask = np.zeros(pen.ink.shape, bool)
    if kind != "moustache":
        first = dice.randint(1, 3) if kind == "full" else 6
        jaw = points[first : 17 - first].copy()
        jaw[:, 1] += np.sin(np.linspace(0, np.pi, len(jaw))) ** 2 * dice.pick({3.0: 2, dice.uniform(8, 60): 2})
        under_lip = [points[54] + 4 * ACROSS, points[57] + 4 * DOWN, points[48] - 4 * ACROSS]
        mask |= polygon_mask(mask.shape, np.r_[jaw, under_lip])
    if kind == "moustache" or dice.chance(0.7):
        bushy = dice.choice((1, 1, 3))
        droop, wide = dice.uniform(0, 9 * bushy) * DOWN, dice.uniform(0, 9 * bushy) * ACROSS
        low = points[dice.choice((51, 51, 62) if bushy == 1 else (62, 57))]
        corners = [points[48] - wide + droop, points[31], points[33], points[35], points[54] + wide + droop, low]
        mask |= polygon_mask(mask.shape, np.array(corners))
    style = dice.pick({"stubble": 3, "hairs": 5, "curls": 2, "solid": 1.5, "ticks": 3, "outline": 2})
    if style != "stubble" and dice.chance(0.7):
        pen.ink[mask] = 255 * dice.uniform(0.5, 1) if style == "solid" else 0
    count = int(mask.sum() / dice.scale(12, 90)) + 4
    if style == "outline":
        pen.ink[mask] = 0
        for contour in cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
            pen.stroke(contour[::4, 0].astype(np.float32))
        pen.tufts(mask, dice.randint(1, 12), 14 * DOWN, 5)
    elif style == "ticks":
        length, slant, middle = dice.uniform(5, 14), dice.gauss(0.4, 0.5), int(points[51, 0])
        for side, half in ((-1, np.arange(PAGE) < middle), (1, np.arange(PAGE) >= middle)):
            pen.tufts(mask & half, dice.randint(4, 25), length * (DOWN + side * slant * ACROSS), length / 9, 1)
    elif style == "curls":
        pen.scribble(mask, count // 4 + 2, dice.scale(2.5, 14))
    else:
        length = 2 if style == "stubble" else dice.uniform(6, 18)
        pen.tufts(mask, count, length * DOWN, length / 3)
    return mask


def glasses(sitter: Sitter, pen: Pen) -> Array:
    dice, points = pen.dice, sitter.points[:, :2]
    before = pen.ink.copy()
    eyes = [points[eye].mean(0) + 10 * sitter.turn * ACROSS for eye in (landmarks.RIGHT_EYE, landmarks.LEFT_EYE)]
    across = ACROSS * max(abs(eyes[1][0] - eyes[0][0]) * dice.uniform(0.36, 0.46), 3)
    down, boxy, weight = dice.uniform(11, 21) * DOWN, dice.uniform(0.35, 1), dice.scale(0.8, 2.4)
    dark = dice.chance(0.1)
    for eye, ear, side in zip(eyes, points[[72, 78]], (-1, 1), strict=True):
        rim = arc(eye + 2 * DOWN, across, down, boxy=boxy)
        if dark:
            pen.fill(rim)
        pen.stroke(rim, weight)
        if side * sitter.turn < 0.2:
            pen.stroke(np.array([eye + side * across - 3 * DOWN, ear]), weight)
    pen.stroke(curve_through([eyes[0] + across, (eyes[0] + eyes[1]) / 2 - 4 * DOWN, eyes[1] - across]), weight)
    return pen.ink != before


def shoulders(sitter: Sitter, pen: Pen, face: Array) -> Array:
    """A collar and shoulders, behind the `face` mask."""
    dice = pen.dice
    neck = sitter.pixels[sitter.model.members["neck_edge"], :2]
    left, right = (neck[pick(neck[:, 0])] - dice.uniform(0, 25) * DOWN for pick in (np.argmin, np.argmax))
    reach, drop = dice.uniform(50, 130) * (1.2 - abs(sitter.turn)), dice.uniform(15, 50)
    collar = curve_through([left, (left + right) / 2 + dice.uniform(8, 50) * DOWN, right], dice.choice((3, 12)))
    sides = [
        curve_through([start, start + np.array([side * reach, drop]), (start[0] + side * reach * 1.4, PAGE + 30)])
        for start, side in ((left, -1), (right, 1))
    ]
    return _cloth(pen, np.r_[sides[0][::-1], collar, sides[1]], face)


def construction_lines(sitter: Sitter, pen: Pen, skull: Array) -> None:
    dice, points = pen.dice, sitter.points[:, :2]
    tone, radius = dice.uniform(0.25, 0.8), np.ptp(skull[:, 0]) / 2
    top = skull[skull[:, 1].argmin()]
    pen.stroke(curve_through([top, points[27], points[8] + 12 * DOWN]), 0.6, tone)
    for level in (39, 33, 62, 21)[: dice.randint(1, 4)]:
        ends = np.array([(top[0] - radius - 10, points[level, 1]), (top[0] + radius + 10, points[level, 1])])
        pen.stroke(ends, 0.6, tone)
    if dice.chance(0.6):
        pen.stroke(arc(top + radius * DOWN, radius * ACROSS, radius * DOWN), 0.6, tone)


def loose_strokes(sitter: Sitter, pen: Pen) -> None:
    """Patches of hatching, and stray hairs that fall across the face."""
    dice, points = pen.dice, sitter.points[:, :2]
    angle = dice.uniform(0, np.pi)
    along, across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    for _ in range(dice.randint(1, 5)):
        count = dice.randint(4, 14)
        steps = np.arange(count)[:, None] - count / 2
        place = points[list(dice.choice(((2, 5, 70), (14, 11, 71), dice.sample(range(68), 2))))].mean(0)
        middles = place + dice.normal(2) * 3 + steps * across * dice.scale(1.3, 4.5)
        reach = (along + steps * across * dice.gauss(0, 0.07)) * dice.uniform(4, 14) * dice.between(0.8, 1.2, count, 1)
        pen.lines(np.stack([middles - reach, middles + reach], axis=1), dice.uniform(0.3, 0.8), dice.uniform(0.2, 0.9))
    root, sweep = points[27] - dice.uniform(60, 85) * DOWN, dice.gauss(0, 25)
    for _ in range(dice.choice((0, 0, 3, 9))):
        fall = np.array([sweep + dice.gauss(0, 20), dice.uniform(35, 85)])
        pen.stroke(
            curve_through(root + dice.gauss(0, 14) * ACROSS + np.array([(0, 0), (0.7, 0.45), (1, 1)]) * fall), 0.7
        )
