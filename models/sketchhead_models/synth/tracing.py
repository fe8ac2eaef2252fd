"""Draw a portrait in lines, as someone tracing it would: real hair styles in the manner of a line drawing."""

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.head import landmarks
from sketchhead.head.texels import sample
from sketchhead.look import parts
from sketchhead.sketch.grain import stroke_directions, stroke_tensor
from sketchhead_models.synth.dice import Dice
from sketchhead_models.synth.pen import Pen, arc, curve_through

ENLARGED = 2  # so that lines can be thinner than a pixel of the crop


def _outline(mask: Array, pen: Pen) -> None:
    dice = pen.dice
    smooth = cv2.stackBlur(mask.astype(np.uint8) * 255, (dice.choice((5, 11, 17)),) * 2) > 127
    for contour in cv2.findContours(smooth.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        line = contour[::6, 0].astype(np.float32)
        inside = (np.abs(line - len(mask) / 2) < len(mask) / 2 - 4).all(1)
        inside &= np.sin(np.arange(len(line)) * dice.uniform(0.1, 0.5)) < dice.choice((1, 1, 1, 0.9, 0.6))
        if len(line) > 10:
            for piece in np.split(line, np.flatnonzero(~inside)):
                pen.stroke(piece[1:])


def _strands(grey: Array, mask: Array, pen: Pen, count: int, tone: float) -> None:
    dice, places = pen.dice, np.argwhere(mask)[:, ::-1]
    if not len(places):
        return
    tensor = cv2.GaussianBlur(stroke_tensor(grey) * mask[..., None], (0, 0), dice.uniform(4, 12))
    path, heading = [places[dice.arrays.integers(len(places), size=count)].astype(np.float32)], dice.normal(count, 2)
    for _ in range(dice.randint(4, 22)):
        way = stroke_directions(sample(tensor, path[-1]))
        heading = way * np.sign((way * heading).sum(1, keepdims=True))
        path.append(path[-1] + 5 * heading * (sample(mask.astype(np.float32), path[-1] + 5 * heading) > 0.5)[:, None])
    pen.lines(np.stack(path, axis=1), dice.uniform(0.5, 1), tone)


def _hair(grey: Array, mask: Array, curly: bool, pen: Pen) -> None:
    dice, area = pen.dice, mask.sum() / 1000
    kind = dice.pick({"outline": 3, "few": 4, "strands": 5, "solid": 1.5, "tone": 2})
    if kind == "solid":
        pen.ink[cv2.stackBlur(mask.astype(np.uint8) * 255, (11, 11)) > 127] = 255
    if kind == "tone":
        pen.shade(mask * np.clip(dice.uniform(0.6, 1.1) - grey / 255, 0.15, 1))
    if kind in ("outline", "few") or dice.chance(0.4):
        _outline(mask, pen)
    if kind != "outline" and curly:
        pen.scribble(mask, int(area * dice.scale(0.5, 5)) + 3, dice.scale(3, 12))
    elif kind != "outline":
        count = area * (dice.scale(0.2, 1) if kind in ("few", "solid") else dice.scale(1.5, 12))
        _strands(grey, mask, pen, int(count) + 2, 0 if kind == "solid" else dice.uniform(0.6, 1))


def _features(points: Array, pen: Pen) -> None:
    dice = pen.dice
    for brow in (landmarks.RIGHT_BROW, landmarks.LEFT_BROW):
        pen.stroke(curve_through(points[brow]), dice.scale(1, 3))
    for eye, iris in zip((points[36:42], points[42:48]), points[landmarks.IRISES], strict=True):
        pen.stroke(curve_through(eye[:4]), 1.3)
        pen.stroke(curve_through(eye[[3, 4, 5, 0]]))
        radius = 0.2 * np.ptp(eye[:, 0])
        (pen.fill if dice.chance(0.5) else pen.stroke)(arc(iris, *radius * np.eye(2)))
    lines = (
        [70, 31, 33, 35, 71],
        range(60, 65),
        [64, 65, 66, 67, 60],
        range(48, 55),
        [*range(54, 60), 48],
        range(27, 31),
    )
    for line, odds in zip(lines, (1, 1, 0.8, 0.7, 0.7, 0.4), strict=True):
        if dice.chance(odds):
            pen.stroke(curve_through(points[list(line)]))
    pen.stroke(curve_through(points[3:14], 24))


def trace(grey: Array, shown: Array, points: Array, dice: Dice) -> Array:
    """A drawing of the portrait `grey` (S, S), whose parts are `shown`."""
    size = len(grey) * ENLARGED
    grey = cv2.resize(grey.astype(np.float32), (size, size))
    shown = cv2.resize(shown, (size, size), interpolation=cv2.INTER_NEAREST)
    pen = Pen(dice, size, dice.scale(0.8, 4), dice.scale(0.3, 1.5), dice.choice((1, 1, 1, 2, 3)))
    _features((points + 0.5) * ENLARGED - 0.5, pen)
    pen.ink[(shown != parts.SKIN) & (shown != parts.GLASSES) & (shown != parts.BEARD)] = 0
    _outline(np.isin(shown, (parts.SKIN, parts.GLASSES, parts.BEARD)), pen)
    _outline(shown == parts.GLASSES, pen)
    if dice.chance(0.75):
        _outline(shown == parts.WORN, pen)
    if dice.chance(0.35):
        _strands(grey, shown == parts.WORN, pen, dice.randint(2, 60), 1)
    hair = np.isin(shown, (parts.HAIR, parts.CURLS))
    _hair(grey, hair, (shown == parts.CURLS).sum() > 0.4 * hair.sum(), pen)
    if (shown == parts.BEARD).sum() > 300:
        _hair(grey, shown == parts.BEARD, False, pen)
    return 255 - cv2.resize(pen.ink, None, fx=1 / ENLARGED, fy=1 / ENLARGED, interpolation=cv2.INTER_AREA)
