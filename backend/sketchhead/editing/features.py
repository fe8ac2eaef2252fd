"""Read a mouth, an eye or a brow that was drawn again as a sign: one line, or one loop.

Such a stroke stands for several of the head's lines, and often lies on one of them, so neither the difference of the
drawings nor the nearest stroke says where each line should go.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.editing.difference import Difference
from sketchhead.editing.masks import hulls_of, share_of, whole_strokes, widened
from sketchhead.geometry import lengths, unit
from sketchhead.head.anchors import Anchors
from sketchhead.head.head import Head
from sketchhead.head.model import SIDES
from sketchhead.render.lines import Lines, brow_line, draw_lines, in_front

COLUMNS = 25  # across a feature
SAME_STROKE = 4  # pixels down a column
THICK = 0.004  # metres between the edges of a brow that was drawn with a body


@dataclass(frozen=True)
class Sign:
    """Places on the head, and the pixels that they are to move to."""

    anchors: Anchors
    goals: Array
    area: Array  # flags over its old lines and its new strokes
    brow: tuple[str, float] | None = None  # the strands to grow again, and their new thickness in metres


@dataclass(frozen=True)
class _Edges:
    """The top and the bottom of some strokes, from one end of a feature to the other."""

    top: Array  # (P, 2) pixels
    bottom: Array
    strokes: int  # that a column in the middle usually crosses
    width: float
    height: float

    @classmethod
    def of(cls, ink: Array, along: Array) -> "_Edges":
        axes = np.array([along, np.sign(along[0]) * along[::-1] * (-1, 1)])
        x, y = (np.argwhere(ink)[:, ::-1] @ axes.T).T
        column = np.rint((x - x.min()) / max(np.ptp(x), 1) * (COLUMNS - 1))
        found = []
        for own in (column == number for number in np.unique(column)):
            down = np.sort(y[own])
            runs = np.split(down, np.flatnonzero(np.diff(down) > SAME_STROKE) + 1)
            found.append((x[own].mean(), runs[0].mean(), runs[-1].mean(), len(runs), np.ptp(down)))
        x, top, bottom, counts, heights = np.array(found).T
        middle = slice(len(x) // 4, len(x) - len(x) // 4)
        strokes = int(np.median(counts[middle]))
        # A stray mark adds a stroke to a column, and an edge that lies on some other line takes one away.
        known = (counts > 1) == (strokes > 1)
        known[[0, -1]] = True
        top, bottom = (np.interp(x, x[known], edge[known]) for edge in (top, bottom if strokes > 1 else top))
        top[[0, -1]] = bottom[[0, -1]] = (top + bottom)[[0, -1]] / 2
        return cls(np.c_[x, top] @ axes, np.c_[x, bottom] @ axes, strokes, np.ptp(x), np.median(heights[middle]))


def _laid_on(old: Array, new: Array) -> Array:
    """The places on the line `new` that are as far along it as each of `old` is along that."""
    ours, theirs = (np.r_[0, lengths(np.diff(line, axis=0)).cumsum()] for line in (old, new))
    return np.stack([np.interp(ours / ours[-1], theirs / (theirs[-1] + 1e-6), axis) for axis in new.T], axis=1)


class _Feature:
    """Some of the head's lines, each running the same way, and what has happened to them."""

    def __init__(self, head: Head, lines: Lines, difference: Difference, curves: list[Anchors]) -> None:
        camera = lines.camera
        places = [camera.project(curve.on(head.vertices)) for curve in curves]
        self.curves, self.pixels, self.difference = curves, [own[:, :2] for own in places], difference
        self.ends = self.pixels[0][[0, -1]]
        self.width, self.along = float(lengths(self.ends[1] - self.ends[0])), unit(self.ends[1] - self.ends[0])
        self.faces_us = camera.view_from_head[2, 2] < -0.6 and in_front(places[0], lines.raster).mean() > 0.3
        self.drawn = [draw_lines([pixels], camera) < 150 for pixels in self.pixels]
        self.ink = np.any(self.drawn, axis=0)
        self.body = hulls_of(self.ink, 0)

    def erased(self, number: int | None = None) -> float:
        ink = self.ink if number is None else self.drawn[number]
        return float((ink & widened(self.difference.erased, 1)).sum() / max(ink.sum(), 1))

    def left_there(self) -> Array:
        """The strokes in its place, with the parts of them that happen to lie on its old lines."""
        ink = self.difference.added | self.difference.ink & widened(self.ink, 2)
        _, labels, measures, _ = cv2.connectedComponentsWithStats(widened(ink, 2).astype(np.uint8))
        # The eraser leaves slivers.
        meant = (share_of(labels, self.difference.added) > 0) | (measures[:, cv2.CC_STAT_WIDTH] > 0.8 * self.width)
        return whole_strokes(ink & meant[labels], widened(self.body, 8), 0.15)

    def edges(self, ink: Array) -> _Edges | None:
        """If `ink` is of a size to be this feature."""
        edges = _Edges.of(ink, self.along) if ink.any(0).sum() > max(self.width / 3, 4) else None
        return edges if edges and 0.5 < edges.width / self.width < 2 and edges.height < 1.3 * self.width else None

    def sign(self, goals: list[Array], ink: Array, brow: tuple[str, float] | None = None) -> Sign:
        return Sign(Anchors.join(self.curves[: len(goals)]), np.concatenate(goals), self.body | ink, brow)


def _mouth_strokes(mouth: _Feature) -> Array:
    added = mouth.difference.added
    if mouth.erased() > 0.4:
        # Until something is drawn, what is left is only half erased.
        ink = mouth.left_there()
        return ink & (added & ink).any()
    if mouth.erased() > 0.1:
        return np.zeros_like(added)
    if whole_strokes(added, ~widened(~mouth.body, 2), 0.25).any():
        return whole_strokes(added, widened(mouth.body, 6), 0.2)
    # A short tick that leaves a corner carries the lips' line on.
    corners = np.zeros(added.shape, np.uint8)
    for x, y in np.rint(mouth.ends).astype(int):
        cv2.circle(corners, (x, y), 5, 1, cv2.FILLED)
    ticks = whole_strokes(added, corners > 0, 0.05)
    rows = np.flatnonzero(ticks.any(1))
    level = len(rows) and np.ptp(rows) < min(0.3 * mouth.width, 2 * ticks.any(0).sum())
    return (ticks | mouth.drawn[0] | mouth.drawn[1]) & bool(level)


def _are_lips(edges: _Edges, mouth: _Feature) -> bool:
    """Three lines can also be a grin with its teeth, which is tall and has a flat or hollow top."""
    arch = edges.top[[0, -1], 1].mean() - edges.top[len(edges.top) // 2, 1]
    grin = arch < 0.02 * edges.width and edges.height > 1.1 * _Edges.of(mouth.ink, mouth.along).height
    return edges.strokes > 2 + grin


def _mouth(mouth: _Feature) -> Sign | None:
    ink = _mouth_strokes(mouth)
    edges = mouth.edges(ink)
    if not edges or edges.width < 0.6 * mouth.width or _are_lips(edges, mouth):
        return None
    inner = [_laid_on(old, new) for old, new in zip(mouth.pixels[:2], (edges.top, edges.bottom), strict=True)]
    # The lips keep their fullness, less what stretching takes.
    fullness = np.clip(1.1 * (mouth.width / edges.width) ** 1.5, 0.65, 1)
    outer = [
        _laid_on(rim, new) + fullness * (rim - _laid_on(rim, old))
        for rim, old, new in zip(mouth.pixels[2:], mouth.pixels[:2], inner, strict=True)
    ]
    return mouth.sign(inner + outer, ink)


def _shut_eye(eye: _Feature) -> Sign | None:
    ink = eye.left_there()
    iris = eye.difference.ink & eye.body & ~widened(ink, 2)
    edges = eye.edges(ink) if eye.erased() > 0.2 and iris.sum() < eye.width / 4 else None
    if not edges or edges.strokes > 1 or edges.width < 0.7 * eye.width:
        return None
    return eye.sign([_laid_on(lid, edges.top) for lid in eye.pixels], ink)


def _brow(brow: _Feature, name: str, scale: float) -> Sign | None:
    """One that was drawn over without erasing, or drawn with a body."""
    added = brow.difference.added
    ink = whole_strokes(added, widened(brow.ink, round(0.006 * scale)), 0.3)
    edges = brow.edges(ink)
    if not edges or edges.width < 0.7 * brow.width or edges.height > 4 * THICK * scale:
        return None
    thick = edges.height > THICK * scale
    if brow.erased() > 0.4 and not thick:
        return None
    middle = _laid_on(brow.pixels[0], (edges.top + edges.bottom) / 2)
    return brow.sign([middle], ink, (name, edges.height / scale + THICK) if thick else None)


def read_signs(head: Head, lines: Lines, difference: Difference, scale: float) -> list[Sign]:
    """`scale` is pixels to a metre."""
    anchors, changed = head.model.anchors, np.argwhere(difference.changed)[:, ::-1]

    def changed_feature(*curves: Anchors) -> _Feature | None:
        pixels = lines.camera.project(Anchors.join(curves).on(head.vertices))[:, :2]
        if not ((changed > pixels.min(0) - 5) & (changed < pixels.max(0) + 5)).all(1).any():
            return None
        feature = _Feature(head, lines, difference, list(curves))
        return feature if feature.faces_us and feature.ink.any() else None

    lips = (anchors[f"{edge}_{lip}_lip"] for edge in ("inner", "outer") for lip in ("upper", "lower"))
    signs = [_mouth(mouth) if (mouth := changed_feature(*lips)) else None]
    for side in SIDES:
        if eye := changed_feature(anchors[f"{side}_upper_lid"], anchors[f"{side}_lower_lid"]):
            signs.append(_shut_eye(eye))
        strands = head.groom and head.groom.strands.get(f"{side}_brow")
        if strands and (brow := changed_feature(brow_line(head, strands))):
            signs.append(_brow(brow, f"{side}_brow", scale))
    return [sign for sign in signs if sign]
