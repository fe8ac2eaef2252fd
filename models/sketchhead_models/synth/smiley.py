"""Faces as drawn in seconds with a mouse or a finger: flat signs, placed any old how."""

from functools import cache

import numpy as np

from sketchhead.arrays import Array
from sketchhead.head import landmarks
from sketchhead.head.anchors import Anchors
from sketchhead.head.model import HeadModel
from sketchhead.look import parts
from sketchhead_models.data.page import BARE, Face, Page
from sketchhead_models.synth.dice import Dice
from sketchhead_models.synth.pen import Pen, arc, curve_through, polygon_mask, thin_plate
from sketchhead_models.synth.sitter import PAGE

ACROSS, DOWN = np.eye(2)
SKULL = np.arange(30, 43, 3)  # where on the outline, in 48ths of a turn
ALMOND = np.array([(-1, 0), (-0.35, -1), (0.35, -1), (1, 0), (0.35, 0.9), (-0.35, 0.9)])
GUIDES = [0, 3, 6, 8, 10, 13, 16, 19, 24, 27, 33, 51, 57, 68, 69, 70, 71]  # the unmarked points follow these
NOSE = np.array([(-0.78, -0.12), (-0.3, -0.03), (0, 0), (0.3, -0.03), (0.78, -0.12), (-1, -0.5), (1, -0.5)])
Marks = dict[int, Array]  # where some of the encoder's points go


@cache
def _front_view(model: HeadModel) -> tuple[Array, Array]:
    """The template's points, and the outline of its skull."""
    flat = model.flame.template[:, :2] * (850, -850)
    angles = SKULL * np.pi / 24
    skull = (flat[~model.regions["ears"]] @ np.array([np.cos(angles), np.sin(angles)])).argmax(0)
    return model.anchors["points"].on(flat), flat[~model.regions["ears"]][skull]


def _at(line: Array, fractions: Array) -> Array:
    return Anchors.along(line, range(len(line)), fractions).on(line)


class _Smiley:
    """Places are in the head's own measure, in which its outline is about the unit circle."""

    def __init__(self, dice: Dice) -> None:
        self.dice, self.wild = dice, dice.random() ** 0.7
        self.pen = Pen(dice, PAGE, dice.scale(0.9, 3.5), dice.scale(0.2, 1.3))
        self.corners = dice.choice((1, 1, 2, 3))  # a mouse leaves straight runs
        lean = dice.gauss(0, 0.12 * self.wild)
        self.axes = np.array([[dice.scale(66, 118), 0], [lean * 90, dice.uniform(78, 104)]])
        self.marks: Marks = {}

    def page(self, places: Array) -> Array:
        return np.asarray(places) @ self.axes + PAGE * np.array([0.5, 0.45])

    def stroke(self, places: Array) -> None:
        line = self.page(places)
        self.pen.stroke(np.r_[line[: -1 : self.corners], line[-1:]] if len(line) > 12 else line)

    def outline(self, drawn: bool) -> Array:
        dice, angles = self.dice, np.linspace(0, 2 * np.pi, 49)
        radius = np.ones(49)
        if drawn:
            for lobes, depth in ((2, 0.04), (3, 0.045), (4, 0.03), (5, 0.015)):
                radius += dice.gauss(0, depth * (0.3 + self.wild)) * np.cos(lobes * angles + dice.uniform(0, 6.3))
        ring = radius[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
        if drawn:
            lap = np.roll(ring[:-1], dice.randrange(48), axis=0)
            self.stroke(np.r_[lap, lap[:5] * dice.uniform(0.93, 1.07)][: 48 + dice.choice((1, 1, 3, 5, -2, -4))])
        self.marks |= dict(enumerate(_at(ring[np.r_[26:-1:-1, 47, 46]], np.linspace(0, 1, 17))))
        return ring

    def eyes(self, middle: float, level: float, apart: float) -> None:
        dice = self.dice
        kind = dice.pick(
            {"dot": 3, "bar": 3.5, "ring": 3, "pupil": 2.5, "dash": 1, "arch": 0.8, "almond": 2, "cross": 0.2}
        )
        size, browed = dice.scale(0.05, min(0.3, apart)), dice.chance(0.25)
        tall = dice.scale(0.08, 0.32) if kind == "bar" else size * dice.uniform(0.9, 1.45)
        for side, first, iris, brow in ((-1, 36, 68, 17), (1, 42, 69, 22)):
            centre = np.array([middle + side * apart, level]) + dice.normal(2) * 0.045 * self.wild
            grow = np.exp(dice.gauss(0, 0.2 * self.wild))
            across, down = grow * size * ACROSS, grow * tall * DOWN
            half = np.array([min(0.2, 0.58 * apart), 0.095])
            if kind == "dot":
                self.pen.fill(self.page(arc(centre, across / 3, down / 3)))
            elif kind == "bar":
                self.stroke(centre + np.outer((-1, 1), down + ACROSS * dice.gauss(0, 0.025)))
            elif kind == "cross":
                self.stroke(centre + np.outer((-0.07, 0.07), (1, 1)))
                self.stroke(centre + np.outer((-0.07, 0.07), (1, -1)))
            elif kind in ("dash", "arch"):
                self.stroke(
                    curve_through(
                        [centre - half[0] * ACROSS, centre - (kind == "arch") * 0.06 * DOWN, centre + half[0] * ACROSS]
                    )
                )
                half[1] = 0.04
            else:
                if kind == "almond":
                    across, down = max(grow * size, half[0]) * ACROSS, max(0.55 * grow * size, 0.07) * DOWN
                self.stroke(arc(centre, across, down, boxy=1.3 if kind == "almond" else 1))
                half = np.maximum(half, (min(across[0], 0.75 * apart), min(0.7 * down[1], 0.14)))
                if kind != "ring":
                    pupil = self.page(arc(centre, down[::-1] * 0.35, down * 0.35))
                    (self.pen.fill if browed or size < 0.12 else self.pen.stroke)(pupil)
            arch = (
                centre + np.c_[np.linspace(-1.2, 1.2, 5) * half[0], -half[1] - np.array([0.08, 0.12, 0.13, 0.12, 0.08])]
            )
            if browed and kind != "bar":
                self.stroke(curve_through(arch - DOWN * max(0, down[1] - half[1])))
            self.marks |= dict(enumerate(centre + ALMOND * half, first)) | dict(enumerate(arch, brow)) | {iris: centre}

    def mouth(self, middle: float, level: float, highest: float) -> float:
        """Draw it with its lowest point at `level`; return the height of its upper edge's middle."""
        dice = self.dice
        half = min(dice.uniform(0.16, 0.45 + 0.4 * self.wild), 0.92 - abs(middle))
        rise = min(
            half * dice.pick({dice.uniform(0.3, 1.15): 7, dice.gauss(0, 0.15): 2, -dice.uniform(0.2, 0.6): 0.8}),
            level - highest,
        )
        level += min(rise, 0)
        t = np.linspace(-1, 1, 25)
        bend = np.abs(t) ** dice.uniform(1.5, 3)
        lower = np.c_[middle + half * t, level - rise * bend + t * half * dice.gauss(0, 0.16 * self.wild)]
        kind = dice.pick({"line": 6.5, "open": 2.5, "lips": 1})
        gape = min(dice.uniform(0.08, 0.2 + max(rise, 0) * 0.6), level - highest - 0.05) * (kind == "open")
        upper = lower - np.outer(np.sqrt(1 - t * t) if rise < 0.15 else 1 - bend, max(gape, 0) * DOWN)
        thickness = np.outer(1 - t * t, (dice.uniform(0.06, 0.13) if kind == "lips" else 0.055) * DOWN)
        lines = dict(zip(landmarks.LIP_FRACTIONS, (upper - thickness, lower + thickness, upper, lower), strict=True))
        for line in {"line": [lower], "open": [upper, lower], "lips": list(lines.values())[:3]}[kind]:
            self.stroke(line)
        if kind == "open" and dice.chance(0.3):
            self.pen.lines(self.page(np.stack([upper, lower], axis=1)[4 : -3 : dice.randint(3, 5)]))
        self.marks |= dict(
            enumerate(np.concatenate([_at(lines[n], f) for n, f in landmarks.LIP_FRACTIONS.items()]), 48)
        )
        return float(upper[12, 1])

    def nose(self, middle: float, eyes: float, lip: float) -> None:
        dice = self.dice
        kind = dice.pick({"none": 5, "angle": 2.5, "cup": 2, "ball": 1, "bar": 0.7, "hook": 1.5, "triangle": 0.6})
        base = np.array([middle, eyes + (lip - eyes) * (0.56 if kind == "none" else dice.uniform(0.4, 0.8))])
        top = base - DOWN * (base[1] - eyes) * dice.uniform(0.3, 1.05)
        wide = ACROSS * dice.uniform(0.07, 0.2) * dice.sign()
        shapes = {
            "angle": [top, base + wide, base - wide * 0.7],
            "cup": curve_through(
                [
                    top - wide * dice.uniform(0.4, 1),
                    base - wide - 0.06 * DOWN,
                    base,
                    base + wide - 0.06 * DOWN,
                    top + wide * 0.7,
                ]
            ),
            "ball": arc(base - 0.08 * DOWN, wide * 0.7, 0.08 * DOWN),
            "bar": [top, base],
            "hook": curve_through([top, (top + base) / 2 + wide * 0.6, base + wide - 0.05 * DOWN, base - wide / 2]),
            "triangle": [top, base + wide, base - wide, top],
        }
        if kind in shapes:
            self.stroke(np.array(shapes[kind]))
        # A nose that is only hinted at is a small one.
        half = 0.12 if kind in ("none", "bar") else np.clip(abs(wide[0]), 0.11, 0.18)
        self.marks |= dict(enumerate(np.linspace((middle, eyes), base - 0.6 * half * DOWN, 4), 27))
        self.marks |= dict(zip((31, 32, 33, 34, 35, 70, 71), base + half * NOSE, strict=True))

    def trimmings(self, ring: Array, shown: Array) -> None:
        """Ears, hair, a beard and a neck, all stuck on outside the outline. Their parts go into `shown`."""
        dice, pen = self.dice, self.pen
        if dice.chance(0.35):
            size = dice.uniform(0.12, 0.3)
            for side, place in ((1, ring[0]), (-1, ring[24])):
                self.stroke(arc(place, side * size * dice.uniform(0.6, 1.1) * ACROSS, size * DOWN, -0.27, 0.27))
        for part, odds, reach in (
            (ring[dice.randint(25, 31) : dice.randint(41, 48)], 0.4, 0.4),
            (ring[dice.randint(2, 10) : dice.randint(15, 23)], 0.2, 0.9),
        ):
            if not dice.chance(odds):
                continue
            swell = np.sin(np.linspace(0.2, 2.94, len(part)))[:, None] ** dice.uniform(0.3, 3)
            beyond, within = (
                part * (1 + swell * reach * dice.uniform(0.2, 1)),
                part * (1 - swell * dice.uniform(0, 0.35 * (reach < 0.5) + 0.08)),
            )
            mask = polygon_mask(pen.ink.shape, self.page(np.r_[beyond, within[::-1]]))
            style = dice.pick({"shape": 2, "zigzag": 2, "spikes": 2, "loops": 1.5})
            shown[mask] = parts.BEARD if reach > 0.5 else parts.CURLS if style == "loops" else parts.HAIR
            if style == "shape":
                self.stroke(np.r_[beyond, within[::-1]] + dice.normal(2 * len(part), 2) * dice.choice((0, 0.04)))
            elif style == "loops":
                pen.scribble(mask, dice.randint(4, 30), dice.scale(6, 24))
            else:
                hairs = self.page(np.stack([within, beyond], axis=1).repeat(dice.randint(1, 3), axis=0))
                hairs += dice.normal(len(hairs), 2, 2) * 5
                pen.lines(hairs if style == "spikes" else hairs.reshape(1, -1, 2))
        if dice.chance(0.12):
            for place, side in ((ring[9], 1), (ring[15], -1)):
                self.stroke(np.array([place, place + 0.3 * DOWN, place + np.array([side * 0.6, 0.5])]))


def draw_smiley(model: HeadModel, dice: Dice) -> Page:
    smiley, outlined = _Smiley(dice), dice.chance(0.84)
    wild = smiley.wild if outlined else 0.25
    ring = smiley.outline(outlined)
    middle, eyes = (
        dice.gauss(0, 0.12 * wild),
        dice.uniform(-0.15 - 0.5 * wild, -0.05 - 0.15 * wild) - 0.15 * (not outlined),
    )
    smiley.eyes(middle, eyes, dice.uniform(0.19, 0.5))
    lip = smiley.mouth(
        middle + dice.gauss(0, 0.1 * wild),
        dice.uniform(max(0.5 - 0.4 * wild, eyes + 0.5), 0.55 + 0.3 * wild),
        eyes + 0.2,
    )
    smiley.nose(middle, eyes, lip)
    face = polygon_mask(smiley.pen.ink.shape, smiley.page(ring)).astype(np.uint8)
    shown = face * parts.SKIN
    if outlined:
        smiley.trimmings(ring, shown)

    template, skull = _front_view(model)
    guides = [smiley.marks[index] for index in GUIDES]
    points = thin_plate(np.r_[template[GUIDES], skull], smiley.page(np.r_[guides, ring[SKULL]]), template)
    points[list(smiley.marks)] = smiley.page(np.array(list(smiley.marks.values())))
    return Page(255 - smiley.pen.ink, face * BARE, Face(points, np.ones(landmarks.COUNT, bool), np.eye(3)), parts=shown)
