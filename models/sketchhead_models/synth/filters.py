"""Make drawings of photographs, and put any drawing on real-looking paper."""

import string
from dataclasses import replace

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.head import landmarks
from sketchhead_models.data.page import Page
from sketchhead_models.synth.dice import Dice
from sketchhead_models.synth.pen import Pen


def _blur(picture: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(picture, (0, 0), sigma)


def _distort(page: Page, height: float, dice: Dice) -> Page:
    """Get the proportions a little wrong, as a hand does."""
    assert page.face is not None
    shape = page.grey.shape
    cells = max(3, round(shape[0] / height * dice.uniform(1.5, 3)))
    shift = np.stack([dice.field(shape, cells) for _ in range(2)], axis=2) * (height * dice.uniform(0.005, 0.03))
    source = shift + np.indices(shape, np.float32)[::-1].transpose(1, 2, 0)
    points = page.face.points
    for _ in range(4):
        x, y = np.clip(points.round(), 0, np.array(shape[::-1]) - 1).astype(int).T
        points = page.face.points - shift[y, x]
    grey, regions = (
        cv2.remap(layer, source, None, mode, borderMode=cv2.BORDER_REPLICATE)
        for layer, mode in ((page.grey, cv2.INTER_LINEAR), (page.regions, cv2.INTER_NEAREST))
    )
    return replace(page, grey=grey, regions=regions, face=replace(page.face, points=points))


def pencil(grey: Array, unit: float, dice: Dice) -> Array:
    """Darkness (H, W) from `grey` (0 to 1); `unit` is a hundredth of the face's height."""
    kind = dice.pick({"dodge": 4, "ink": 4, "edges": 2})
    sigma = max(0.5, unit * dice.uniform(0.35, 0.9))
    fine = _blur(grey, sigma)
    if kind == "edges":
        level = dice.uniform(25, 70) / sigma**0.7
        edges = cv2.Canny((255 * _blur(grey, sigma * 1.3)).astype(np.uint8), level, 2.2 * level)
        return np.minimum(_blur(edges / np.float32(255), dice.uniform(0.5, 0.9)) * 2, 1)
    if kind == "dodge":
        dark = (1 - (_blur(grey, sigma / 2) + 0.05) / (_blur(grey, unit * dice.uniform(1.5, 5)) + 0.05)) * dice.uniform(
            1.5, 4
        )
    else:
        valleys = (_blur(grey, sigma * 1.7) - fine) / (fine + 0.25)
        dark = (valleys / (valleys.std() + 1e-6) - dice.uniform(0.2, 1)) * dice.uniform(0.5, 2.5)
    pen = Pen(dice, len(grey), 1, 0)
    if dice.chance(0.6):
        shadows = np.clip(dice.uniform(0.25, 0.7) - fine, 0, 1) * dice.uniform(0.8, 2.5)
        pen.shade(cv2.resize(shadows, pen.ink.shape))
    return np.maximum(np.clip(dark, 0, 1), cv2.resize(pen.ink, grey.shape[::-1]) / np.float32(255))


def restyle(page: Page, dice: Dice) -> Page:
    """A portrait as it is, or as if drawn."""
    assert page.face is not None
    height = float(np.ptp(page.face.points[landmarks.IBUG, 1]))
    if dice.chance(0.75):
        page = _distort(page, height, dice)
    grey = cv2.pow(page.grey / np.float32(255), dice.scale(0.55, 1.4))
    if dice.chance(0.2):
        return replace(page, grey=(255 * grey).astype(np.uint8))
    dark = pencil(grey, height / 100, dice)
    if dice.chance(0.7):
        dark *= cv2.blur((page.regions > 0).astype(np.float32), (7, 7))
    return replace(page, grey=(255 - 255 * dark).astype(np.uint8), shaded=False)


def weather(grey: Array, dice: Dice) -> Array:
    """A crop (H, W), 0 to 255, with the faults of real pages: tint, grain, rules and captions."""
    size = len(grey)
    marks = np.zeros(grey.shape, np.uint8)
    if dice.chance(0.1):
        words = "".join(dice.choices(string.ascii_letters + "   ", k=dice.randint(4, 30)))
        place = dice.randrange(size // 2), dice.choice((dice.randint(5, 14), size - dice.randint(1, 12)))
        cv2.putText(
            marks,
            words,
            place,
            cv2.FONT_HERSHEY_SIMPLEX,
            dice.uniform(0.2, 0.45),
            dice.randint(80, 255),
            1,
            cv2.LINE_AA,
        )
    if dice.chance(0.05):
        pitch, tone = dice.randint(5, 18), dice.randint(15, 70)
        marks[dice.randrange(pitch) :: pitch] = tone
        if dice.chance(0.5):
            marks[:, dice.randrange(pitch) :: pitch] = tone
    if dice.chance(0.1):
        low, high = dice.between(-10, 20, 2), size - dice.between(-10, 20, 2)
        cv2.rectangle(marks, low.astype(int).tolist(), high.astype(int).tolist(), dice.randint(40, 255))
    ink = np.maximum(255 - grey, marks * (255 - grey.min()) / 255)
    if dice.chance(0.15):
        ink = _blur(ink, dice.uniform(0.4, 0.9))
    if dice.chance(0.6):
        return np.rint(255 - ink * dice.uniform(0.4, 1))
    contrast = float(ink.max()) / 255
    paper = dice.uniform(0.5, 1) * (
        1 + dice.field(grey.shape, dice.choice((2, 3, 9))) * dice.uniform(0, 0.09) * contrast
    )
    grain = dice.field(grey.shape, dice.choice((size, size, size // 2))) * dice.uniform(0, 9) * contrast
    return np.clip(np.rint((255 - ink * dice.uniform(0.5, 1)) * paper + grain), 0, 255)
