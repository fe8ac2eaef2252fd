"""Hair as a shell round the skull, drawn as strands, curls, an outline or a solid shape."""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import smoothstep, triangulate
from sketchhead.head import landmarks
from sketchhead.render.raster import Raster, rasterise
from sketchhead_models.synth.dice import Dice
from sketchhead_models.synth.pen import Pen, curve_through
from sketchhead_models.synth.sitter import PAGE, Sitter

AROUND, ROWS = 49, 12
_GRID = np.arange(AROUND * ROWS).reshape(AROUND, ROWS)
_TRIANGLES = triangulate(np.stack([_GRID[:-1, :-1], _GRID[1:, :-1], _GRID[1:, 1:], _GRID[:-1, 1:]], 2).reshape(-1, 4))


@dataclass(frozen=True)
class Hair:
    shell: Array  # (AROUND, ROWS, 3) pixels, each row of it a strand from the crown
    raster: Raster
    mask: Array

    @classmethod
    def grow(cls, sitter: Sitter, head: Raster, dice: Dice) -> "Hair":
        points = sitter.model.anchors["points"].on(sitter.vertices)
        brow = points[landmarks.BROWS, 1].mean()
        skull = sitter.vertices[sitter.vertices[:, 1] > brow + 0.012]
        low, high = skull.min(0), skull.max(0)
        centre = np.array([0, brow, (low[2] + high[2]) / 2])
        radii = high - centre

        bearing = np.linspace(-np.pi, np.pi, AROUND)  # zero at the forehead
        away = np.abs(bearing)
        length = dice.pick({0.0: 5, dice.uniform(0.04, 0.2): 5})
        # Where each strand ends: radians from the crown, running straight down past a quarter turn.
        hairline = dice.pick({dice.uniform(0.8, 1.15): 6, dice.uniform(1.2, 1.62): 3, dice.uniform(0.3, 0.7): 1})
        opening = dice.uniform(0.7, 1.2)
        cropped = np.interp(away, [0.5, 1, 1.35, 1.6, 1.9, 2.4], [hairline, max(hairline, 1.2), 1.85, 1.62, 1.85, 2.3])
        end = cropped + smoothstep(opening, opening + dice.choice((0.3, 0.3, 0.9)), away) * length / radii[1]
        end += np.exp(-((bearing / 0.9) ** 2)) * (dice.gauss(0, 0.25) * bearing + dice.uniform(-0.1, 0.35) * away)
        end += dice.normal(AROUND) * dice.choice((0.01, 0.03, 0.1))
        polar = np.maximum(end, 0.1)[:, None] * np.linspace(0, 1, ROWS)
        thickness = dice.pick({dice.uniform(0.004, 0.02): 8, dice.uniform(0.02, 0.05): 2})
        lumps = cv2.resize(dice.normal(6, 3), (ROWS, AROUND), interpolation=cv2.INTER_CUBIC)
        swell = thickness * np.exp(0.3 * lumps) * (1 - np.linspace(0, 1, ROWS) ** 4 * (away < opening)[:, None] * 0.9)
        twist = bearing[:, None] + dice.gauss(0, 0.35) * np.linspace(1, 0, ROWS)
        ring = np.sin(np.minimum(polar, np.pi / 2)) ** 0.8
        height = np.where(polar < np.pi / 2, np.cos(polar), np.pi / 2 - polar)
        directions = np.stack([ring * np.sin(twist), height, ring * np.cos(twist)], axis=2)
        shell = sitter.project(centre + directions * (radii + 0.003 + swell[..., None]))
        shell[..., :2] = _follow_bend(sitter, shell[..., :2], brow)
        raster = rasterise(shell.reshape(-1, 3), _TRIANGLES, PAGE, PAGE)
        return cls(shell, raster, (raster.triangle >= 0) & (raster.depth > head.depth - 2))

    def draw(self, pen: Pen, bold: bool) -> bool:
        """Returns whether it was drawn curly."""
        dice = pen.dice
        kind = dice.pick(
            {"outline": 2.5, "strands": 5, "solid": 4 if bold else 1, "curls": 1.5, "tufts": 1.5, "tone": 1.5}
        )
        if dice.chance(0.88):
            pen.ink[self.mask] = 0
        if kind == "solid":
            pen.ink[self.mask] = 255 * dice.choice((1, 1, 0.75))
        if kind == "tone":
            pen.shade(self.mask * (dice.uniform(0.25, 0.8) + 0.15 * dice.field(self.mask.shape, 8)))
        if kind in ("outline", "solid") or dice.chance(0.4):
            for contour in cv2.findContours(self.mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
                line = contour[::4, 0].astype(np.float32)
                pen.stroke(line + dice.normal(len(line), 2) * dice.choice((0, 0, 0, 1.2, 2.5)))
        if kind == "curls":
            pen.scribble(self.mask, dice.randint(20, 160), dice.scale(2.5, 11))
        elif kind == "tufts":
            pen.tufts(self.mask, dice.randint(30, 400), dice.normal(2) * 7, dice.uniform(2, 6))
        elif kind != "solid" or dice.chance(0.4):
            count = dice.randint(4, 20) if kind in ("outline", "solid") else int(dice.scale(25, 260))
            self._strands(pen, count, 0 if kind == "solid" else dice.uniform(0.6, 1))
        return kind == "curls"

    def _strands(self, pen: Pen, count: int, tone: float) -> None:
        dice = pen.dice
        place = dice.between(0, AROUND - 1.001, count)
        first, part = place.astype(int), (place % 1)[:, None, None]
        strands = curve_through(self.shell[first] * (1 - part) + self.shell[first + 1] * part, 24)
        seen = self.raster.sees(strands.reshape(-1, 3), 10).reshape(count, 24)
        x, y = np.clip(strands[..., :2], 0, PAGE - 1).astype(int).T
        seen &= self.mask[y, x].T & (np.arange(24) > dice.between(-10, 14, count, 1))
        lines = strands[..., :2] + curve_through(dice.normal(count, dice.choice((3, 3, 9)), 2), 24) * dice.scale(0.5, 4)
        pen.lines(np.stack([lines[:, :-1], lines[:, 1:]], axis=2)[seen[:, :-1] & seen[:, 1:]], 0.75, tone)


def _follow_bend(sitter: Sitter, places: Array, brow: float) -> Array:
    """Move `places` (..., 2) as a doodle's bending moved the skull."""
    skull = np.flatnonzero(sitter.vertices[:, 1] > brow - 0.05)[::9]
    before = np.c_[sitter.project(sitter.vertices[skull])[:, :2], np.ones(len(skull))]
    affine = np.linalg.lstsq(before, sitter.pixels[skull, :2])[0]
    return places @ affine[:2] + affine[2]
