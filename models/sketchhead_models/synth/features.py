"""Eyes, brows, noses, mouths and ears, in the conventions that people draw them in."""

import numpy as np

from sketchhead.arrays import Array
from sketchhead.head import landmarks
from sketchhead.head.model import SIDES
from sketchhead.render.raster import Raster
from sketchhead_models.synth.pen import Pen, arc, curve_through, polygon_mask
from sketchhead_models.synth.sitter import Sitter

ACROSS, DOWN = np.eye(2)


class Features:
    """Draws one sitter's features; `symbolic` swaps observed forms for signs, such as dot eyes."""

    def __init__(self, sitter: Sitter, raster: Raster, pen: Pen, symbolic: bool) -> None:
        self.sitter, self.raster, self.pen, self.symbolic = sitter, raster, pen, symbolic
        self.dice, self.points = pen.dice, sitter.points[:, :2]

    def seen(self, line: Array, tolerance: float = 4) -> Array:
        return line[self.raster.sees(line, tolerance), :2]

    def trace(self, name: str, weight: float = 1, tone: float = 1, part: slice = slice(None)) -> None:
        self.pen.stroke(self.seen(self.sitter.curve(name)[part]), weight, tone)

    def draw(self) -> None:
        self.eyes()
        self.brows()
        self.nose()
        self.mouth()

    def eyes(self) -> None:
        dice, pen = self.dice, self.pen
        odds = {"dot": 4, "bar": 2, "ring": 4, "dash": 1.2, "arch": 1, "almond": 3, "lidded dot": 2}
        kind = dice.pick(odds) if self.symbolic else dice.pick({"almond": 12, "manga": 1, "lidded dot": 0.7})
        lower_tone = dice.pick({1.0: 5, 0.5: 2, 0.0: 1.3})
        lash, crease, size = dice.scale(1, 2.2), dice.chance(0.55), dice.uniform(0.6, 1.25)
        iris_tone, pupil, ringed = dice.choice((0, 0, 0.4, 0.7, 1, 1)), dice.chance(0.7), dice.chance(0.93)
        tall, lashes = dice.uniform(1, 2.6), dice.chance(0.15)
        staring = not self.sitter.exact and dice.chance(0.3)
        for side, iris in zip(SIDES, self.points[landmarks.IRISES], strict=True):
            upper, lower = (self.seen(self.sitter.curve(f"{side}_{lid}_lid"), 5) for lid in ("upper", "lower"))
            if min(len(upper), len(lower)) < 4:
                continue
            outline = np.r_[upper, lower[::-1]]
            centre, (width, height) = outline.mean(0), np.ptp(outline, axis=0) / 2
            if kind in ("dot", "lidded dot"):
                radius = max(1.3, width * 0.26 * size)
                pen.fill(arc(centre, radius * ACROSS, radius * min(tall, 2) * DOWN))
                if kind == "lidded dot":
                    pen.stroke(upper, lash)
            elif kind == "bar":
                pen.stroke(centre + np.outer(np.linspace(-1, 1, 5), (dice.gauss(0, 1), 5 * tall * size + height / 2)))
            elif kind == "ring":
                radius = width * size * 0.8
                pen.stroke(arc(centre, radius * ACROSS, radius * tall**0.4 * DOWN))
                if pupil:
                    pen.fill(arc(iris, radius * 0.3 * ACROSS, radius * 0.33 * DOWN))
            elif kind in ("dash", "arch"):
                pen.stroke(
                    (upper if iris_tone else lower) if kind == "arch" else curve_through([upper[0], centre, upper[-1]])
                )
            else:
                manga = kind == "manga"
                opening = polygon_mask(pen.ink.shape, outline)
                before = pen.ink.copy()
                radius = max(width * 0.45, 4.6) * (1.25 if manga else 0.62 if staring else size**0.4)
                axes = radius * np.sqrt(1.1 - self.sitter.turn**2) * ACROSS, max(radius, height * 0.85 * manga) * DOWN
                if ringed:
                    pen.fill(arc(iris, *axes), iris_tone)
                    pen.lines(arc(iris, *axes)[None], 0.8)
                if pupil:
                    pen.fill(arc(iris, axes[0] * 0.42, axes[1] * 0.42))
                if manga or iris_tone > 0.9 > size:
                    pen.fill(arc(iris - radius / 3, 1.5 * ACROSS, 1.5 * DOWN), 0)
                np.copyto(pen.ink, before, where=~opening)
                pen.stroke(upper, lash * (1.6 if manga else 1))
                if lower_tone:
                    pen.stroke(lower[2:-2] if manga else lower, 0.85, lower_tone)
                if crease:
                    self.trace(f"{side}_lid_crease", 0.7, 0.8, slice(2, -1))
                if lashes:
                    pen.lines(np.stack([upper, centre + (upper - centre) * 1.3 - 2 * DOWN], axis=1)[3:], 0.7)

    def brows(self) -> None:
        dice, pen = self.dice, self.pen
        if dice.chance(0.5 if self.symbolic else 0.05):
            return
        kind, thick = dice.pick({"line": 4, "solid": 2, "outline": 2, "hairs": 3}), dice.uniform(1.5, 4.2)
        for part, step in ((landmarks.RIGHT_BROW, -1), (landmarks.LEFT_BROW, 1)):
            line = self.seen(curve_through(self.sitter.points[part][::step]), 5)
            if len(line) < 4:
                continue
            half = np.outer(np.interp(np.linspace(0, 1, len(line)), [0, 0.1, 0.6, 1], [0.6, 1, 0.9, 0.1]), thick * DOWN)
            outline = np.r_[line - half, (line + half)[::-1], line[:1] - half[:1]]
            if kind == "line":
                pen.stroke(line, thick / 2)
            elif kind == "solid":
                pen.fill(outline, dice.uniform(0.5, 1))
            elif kind == "outline":
                pen.stroke(outline)
            else:
                pen.tufts(polygon_mask(pen.ink.shape, outline), dice.randint(10, 45), np.array([5 * step, -2]), 1.4)

    def nose(self) -> None:
        dice, pen, points, turn = self.dice, self.pen, self.points, self.sitter.turn
        if self.symbolic:
            way = np.sign(turn) if abs(turn) > 0.1 else dice.sign()
            base, top = points[33], points[dice.choice((27, 28, 29))]
            width = dice.uniform(5, 15) * ACROSS
            rise = (base - top) * 0.2
            kind = dice.pick(
                {
                    "none": 1 if abs(turn) > 0.1 else 5,
                    "hook": 3,
                    "angle": 2,
                    "cup": 2,
                    "ball": 1,
                    "bar": 0.7,
                    "dots": 0.7,
                }
            )
            if kind == "hook":
                pen.stroke(curve_through([top, (top + base) / 2 + way * width * 0.7, base - rise + way * width, base]))
            elif kind == "angle":
                pen.stroke(np.array([top, base + way * width, base - way * width / 2]))
            elif kind == "cup":
                pen.stroke(
                    curve_through(
                        [top - width * 0.6, base - rise - width, base, base - rise + width, top + width * 0.6]
                    )
                )
            elif kind == "ball":
                pen.stroke(arc(base - width[::-1] * 0.6, width * 0.7, width[::-1] * 0.6))
            elif kind == "bar":
                pen.stroke(np.array([top, base]))
            elif kind == "dots":
                for place in (base - width / 2, base + width / 2):
                    pen.fill(arc(place - 2 * DOWN, 1.6 * ACROSS, 1.6 * DOWN))
            return
        wings, nostrils, base = dice.chance(0.8), dice.pick({"line": 4, "dark": 3, "none": 2}), dice.chance(0.5)
        flanks = dice.pick({(): 4, SIDES: 2, ("left" if turn + dice.gauss(0, 0.1) > 0 else "right",): 4})
        if abs(turn) < 0.7 and dice.chance(0.25):
            pen.stroke(curve_through(points[[70, 31, 33, 35, 71]]))
        for side in SIDES:
            if wings:
                self.trace(f"{side}_nose_wing", part=slice(dice.randint(0, 3), dice.randint(10, 13)))
            if nostrils != "none":
                self.trace(f"{side}_nostril", 2 if nostrils == "dark" else 1)
            if base or not wings:
                self.trace(f"{side}_nose_underside", part=slice(0, dice.choice((5, 13)) if wings else 13))
            if side in flanks and abs(turn) < 0.5:
                self.trace(f"{side}_nose_side", 0.8, dice.uniform(0.5, 1), slice(dice.randint(0, 6), None))

    def mouth(self) -> None:
        dice, pen = self.dice, self.pen
        upper, lower = (self.sitter.curve(f"inner_{lip}_lip") for lip in ("upper", "lower"))
        gape = np.linalg.norm(upper[10, :2] - lower[10, :2])
        # Past three-quarters, only the near half of the lips shows.
        near = slice(None) if abs(self.sitter.turn) < 0.8 else slice(0, 12) if self.sitter.turn > 0 else slice(9, None)
        upper, lower = upper[near, :2], lower[near, :2]
        if self.symbolic:
            upper, lower = (curve_through(line[::5], 21) for line in (upper, lower))
        lips = dice.pick({"none": 6, "hint": 1.5, "both": 1} if self.symbolic else {"none": 0.6, "hint": 2, "both": 7})
        if lips == "both":
            edges = [self.sitter.curve(f"outer_{lip}_lip")[near, :2] for lip in ("upper", "lower")]
            tone, shaded = dice.choice((1, 1, 0.6)), dice.pick({0.0: 6, dice.uniform(0.2, 0.9): 2})
            for edge, line in zip(edges, (upper, lower), strict=True):
                if shaded:
                    pen.fill(np.r_[edge, line[::-1]], shaded * dice.uniform(0.6, 1))
                pen.stroke(edge, 0.85, tone)
        elif lips == "hint":
            self.trace("outer_lower_lip", part=slice(6, 15))
        if gape < 2.5:
            pen.stroke((upper + lower) / 2, dice.uniform(1, 1.5))
            return
        pen.fill(np.r_[upper, lower[::-1]], dice.choice((0, 0, 0.7, 1)))
        if dice.chance(0.6):
            bite = upper + (lower - upper) * min(1, dice.uniform(5, 9) / gape)
            pen.fill(np.r_[upper[2:-2], bite[2:-2][::-1]], 0)
            pen.lines(bite[None, 2:-2], 0.7)
            if dice.chance(0.5):
                pen.lines(np.stack([upper, dice.choice((bite, lower))], axis=1)[3:-3:2], 0.6)
        pen.stroke(upper)
        pen.stroke(lower)

    def ears(self) -> None:
        inner = [name for name in ("ear_fold", "ear_bowl") if self.dice.chance(0.25 if self.symbolic else 0.6)]
        for side in SIDES:
            for name in ("ear_rim", *inner):
                line = self.seen(self.sitter.curve(f"{side}_{name}"), 5)
                if len(line) > 5:
                    self.pen.stroke(line, 1 if name == "ear_rim" else 0.7)
