"""Read a mouth, an eye or a brow that was drawn again whole, often as a mere sign: one line, or one loop.

Such a stroke stands for several of the head's lines, and often lies on one of them, so neither the difference of the
drawings nor the nearest stroke says where each line should go.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.editing.difference import Difference
from sketchhead.editing.masks import hull_round, share_of, whole_strokes, widened
from sketchhead.geometry import lengths, unit
from sketchhead.head.anchors import Anchors
from sketchhead.head.head import Head
from sketchhead.head.model import SIDES
from sketchhead.render.lines import FEATURE, Lines, brow_line, draw_lines, in_front

COLUMNS = 25  # across a feature
SAME_STROKE = 2.5  # pixels down a column
BEARD_HOLE = 5  # pixels round a mouth, where the eraser takes a beard's inner edge too
THICK = 0.004  # metres between the edges of a brow that was drawn with a body


@dataclass(frozen=True)
class Sign:
    """Places on the head, and the pixels that they are to move to."""

    anchors: Anchors
    goals: Array
    area: Array  # flags over its old lines and its new strokes
    brow: tuple[str, float] | None = None  # the strands to grow again, and their new thickness in metres
    acted: bool = True  # an expression may do it


@dataclass(frozen=True)
class _Edges:
    """Strokes that run from one end of a feature to the other, as many as a column in its middle usually crosses."""

    lines: Array  # (L, P, 2) pixels, from the top down
    width: float
    height: float

    @classmethod
    def of(cls, ink: Array, along: Array) -> "_Edges":
        axes = np.array([along, np.sign(along[0]) * along[::-1] * (-1, 1)])
        x, y = (np.argwhere(ink)[:, ::-1] @ axes.T).T
        column = np.rint((x - x.min()) / max(np.ptp(x), 1) * (COLUMNS - 1))
        columns = [column == number for number in np.unique(column)]
        x, downs = np.array([x[own].mean() for own in columns]), [np.sort(y[own]) for own in columns]
        runs = [[run.mean() for run in np.split(d, np.flatnonzero(np.diff(d) > SAME_STROKE) + 1)] for d in downs]
        middle = slice(len(x) // 4, len(x) - len(x) // 4)
        count = int(np.percentile([len(own) for own in runs[middle]], 50, method="higher"))
        # Strokes meet in a corner at each end. A stray mark adds one to a column, and one that looks unchanged is lost.
        known = {n: own for n, own in enumerate(runs) if len(own) == count}
        known |= {n: [np.mean(runs[n])] * count for n in (0, len(x) - 1)}
        numbers = sorted(known)
        levels = [np.interp(x, x[numbers], line) for line in np.array([known[n] for n in numbers]).T]
        return cls(np.array([np.c_[x, y] for y in levels]) @ axes, np.ptp(x), np.median([*map(np.ptp, downs[middle])]))

    @property
    def top(self) -> Array:
        return self.lines[0]

    @property
    def bottom(self) -> Array:
        return self.lines[-1]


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
        self.shown = self.ink & (lines.drawn(kinds=(FEATURE,)) < 150)
        self.body = hull_round(self.ink)

    def erased(self) -> float:
        return float((self.shown & widened(self.difference.erased, 1)).sum() / self.shown.sum())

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


def _is_grin(edges: _Edges, mouth: _Feature) -> bool:
    """Three lines are lips, unless they are tall and have a flat or hollow top: then the middle one is teeth."""
    arch = edges.top[[0, -1], 1].mean() - edges.top[len(edges.top) // 2, 1]
    return arch < 0.02 * edges.width and edges.height > 1.15 * _Edges.of(mouth.ink, mouth.along).height


def _mouth(mouth: _Feature) -> Sign | None:
    ink = _mouth_strokes(mouth)
    edges = mouth.edges(ink)
    if not edges or edges.width < 0.6 * mouth.width:
        return None
    count, area = len(edges.lines), ink | widened(mouth.body, BEARD_HOLE)
    if count > 3 or (count == 3 and not _is_grin(edges, mouth)):
        lips = zip(mouth.pixels, edges.lines[[1, -2, 0, -1]], strict=True)
        return mouth.sign([_laid_on(old, new) for old, new in lips], area) if mouth.erased() > 0.6 else None
    inner = [_laid_on(old, new) for old, new in zip(mouth.pixels[:2], (edges.top, edges.bottom), strict=True)]
    # The lips keep their fullness, less what stretching takes.
    fullness = np.clip(1.1 * (mouth.width / edges.width) ** 1.5, 0.65, 1)
    outer = [
        _laid_on(rim, new) + fullness * (rim - _laid_on(rim, old))
        for rim, old, new in zip(mouth.pixels[2:], mouth.pixels[:2], inner, strict=True)
    ]
    return mouth.sign(inner + outer, area)


def _eye(eye: _Feature) -> Sign | None:
    """One that was drawn shut, or in another place."""
    ink = eye.left_there()
    iris = eye.difference.ink & eye.body & ~widened(ink, 2)
    edges = eye.edges(ink) if eye.erased() > 0.2 and iris.sum() < eye.width / 4 else None
    if not edges or edges.width < 0.7 * eye.width:
        return None
    lids = [_laid_on(lid, new) for lid, new in zip(eye.pixels, (edges.top, edges.bottom), strict=True)]
    if len(edges.lines) == 1:
        return eye.sign(lids, ink)
    moved = lengths(edges.top[[0, -1]].mean(0) - eye.ends.mean(0)) > 0.1 * eye.width
    return replace(eye.sign(lids, ink), acted=False) if moved else None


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
        return feature if feature.faces_us and feature.shown.any() else None

    lips = (anchors[f"{edge}_{lip}_lip"] for edge in ("inner", "outer") for lip in ("upper", "lower"))
    signs = [_mouth(mouth) if (mouth := changed_feature(*lips)) else None]
    for side in SIDES:
        if eye := changed_feature(anchors[f"{side}_upper_lid"], anchors[f"{side}_lower_lid"]):
            signs.append(_eye(eye))
        strands = head.groom and head.groom.strands.get(f"{side}_brow")
        if strands and (brow := changed_feature(brow_line(head, strands))):
            signs.append(_brow(brow, f"{side}_brow", scale))
    return [sign for sign in signs if sign]
