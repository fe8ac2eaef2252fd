"""Scripted edits: each erases and redraws part of a head's line drawing, as an artist would."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from sketchhead import Camera, Head
from sketchhead.arrays import Array
from sketchhead.geometry import lengths, unit
from sketchhead.head.landmarks import LEFT_EYE, LIPS
from sketchhead.render.lines import FEATURE, HAIR, OUTLINE, lines_of

SKIN = (OUTLINE, FEATURE)


@dataclass(frozen=True)
class Redrawn:
    drawing: Array
    strokes: list[Array]
    follows: tuple[str, ...]  # the kinds of line that should end up on the strokes, if any


def _stroke(page: Array, lines: list[Array], tone: int, width: int) -> Array:
    return cv2.polylines(
        page, [np.rint(16 * line).astype(np.int32) for line in lines], False, tone, width, cv2.LINE_AA, 4
    )


def _fine(line: Array) -> Array:
    along = np.r_[0, lengths(np.diff(line, axis=0)).cumsum()]
    steps = np.linspace(0, along[-1], int(along[-1]) + 2)
    return np.stack([np.interp(steps, along, axis) for axis in line.T], axis=1)


def place(head: Head, camera: Camera, point: int, offset: tuple[float, float, float] = (0, 0, 0)) -> Array:
    """The pixel of a numbered point, moved by `offset` millimetres."""
    return camera.project(head.model.anchors["points"][point].on(head.vertices) + np.array(offset) / 1000)[:2]


def bend(
    point: int,
    reach: float,
    move: tuple[float, float, float],
    head: Head,
    camera: Camera,
    *,
    kinds: tuple[str, ...] = SKIN,
    alone: bool = False,
    erase: bool = True,
    aside: float = 0,
) -> Redrawn:
    """Redraw the lines within `reach` millimetres of the nearest place to `point`, moved by up to `move`."""
    lines = lines_of(head, camera)
    near, fine = place(head, camera, point), [_fine(line.pixels) for line in lines.lines if line.kind in kinds]
    shift, near = place(head, camera, point, move) - near, near + np.array([aside * camera.focal / 1000, 0])
    nearest = min(fine, key=lambda line: lengths(line - near).min())
    centre = nearest[lengths(nearest - near).argmin()]
    old, new = [], []
    for line in [nearest] if alone else fine:
        apart = lengths(line - centre) / (reach * camera.focal / 1000)
        for first, last in np.flatnonzero(np.diff(apart < 1, prepend=False, append=False)).reshape(-1, 2):
            old.append(line[first:last])
            new.append(line[first:last] + shift * np.cos(np.pi / 2 * apart[first:last, None]) ** 1.5)
    page = _stroke(lines.drawn(), old, 255, 3) if erase else lines.drawn()
    return Redrawn(_stroke(page, new, 0, 1), new, kinds)


def sign(points: slice, sags: list[float], head: Head, camera: Camera) -> Redrawn:
    """Rub out the feature at `points`, and draw arcs between its corners that sag by shares of its width."""
    pixels = camera.project(head.landmarks[points])[:, :2]
    left, right = pixels[pixels[:, 0].argmin()], pixels[pixels[:, 0].argmax()]
    page = lines_of(head, camera).drawn()
    cv2.rectangle(page, (pixels.min(0) - 4).astype(int), (pixels.max(0) + 4).astype(int), 255, cv2.FILLED)
    along = np.linspace(0, 1, 40)[:, None]
    width = right[0] - left[0]
    arcs = [left + along * (right - left) + (4 * along * (1 - along) * sag - sags[0] / 2) * (0, width) for sag in sags]
    return Redrawn(_stroke(page, arcs, 0, 1), arcs, SKIN)


def scratch(point: int, knots: list[tuple[float, float]], head: Head, camera: Camera, *, width: int = 1) -> Redrawn:
    """One stroke through `knots`, in millimetres right and down from `point`."""
    line = place(head, camera, point) + np.array(knots) * camera.focal / 1000
    return Redrawn(_stroke(lines_of(head, camera).drawn(), [line], 0, width), [line], ())


def hatch(points: list[int], length: float, head: Head, camera: Camera) -> Redrawn:
    """Short downward strokes all over the polygon of `points`."""
    random, corners = np.random.default_rng(0), np.array([place(head, camera, point) for point in points])
    starts = random.dirichlet(np.full(len(points), 0.35), 70) @ corners
    lines = list(
        np.stack(
            [starts, starts + unit(random.normal((0, 1), 0.15, starts.shape)) * length * camera.focal / 1000], axis=1
        )
    )
    return Redrawn(_stroke(lines_of(head, camera).drawn(), lines, 0, 1), lines, ())


def crop_hair(point: int, head: Head, camera: Camera) -> Redrawn:
    """Erase the hair below `point`, and close it off there."""
    lines = lines_of(head, camera)
    level, page = int(place(head, camera, point)[1]), lines.drawn()
    page[level:] = lines.drawn(kinds=SKIN)[level:]
    ends = 2 * np.flatnonzero(np.diff(lines.hair[level // 2] > 0.5, prepend=False, append=False)).reshape(-1, 2)
    strokes = [np.array([[first, level], [last, level]], float) for first, last in ends if last - first > 6]
    return Redrawn(_stroke(page, strokes, 0, 1), [_fine(stroke) for stroke in strokes], (HAIR, OUTLINE))


def wig(head: Head, camera: Camera) -> Redrawn:
    """An outline of hair over a bald head, and a hairline."""
    left, right, crown = (place(head, camera, point) for point in (0, 16, 92))
    turn, middle, half = np.linspace(0, np.pi, 60), (left + right) / 2, (right[0] - left[0]) / 2
    arcs = [
        middle + np.c_[np.cos(turn) * half * wide, np.sin(turn) * (crown[1] - middle[1]) * high]
        for wide, high in ((1.28, 1.17), (0.88, 0.62))
    ]
    loop = np.r_[arcs[0], arcs[1][::-1], arcs[0][:1]]
    return Redrawn(_stroke(lines_of(head, camera).drawn(), [loop], 0, 1), arcs, (HAIR,))


Script = Callable[[Head, Camera], Redrawn]
hair = partial(bend, kinds=(HAIR,), alone=True)
# By name: whether the head is bald, the yaw, and the edit.
EDITS: dict[str, tuple[bool, float, Script]] = {
    "longer chin": (False, 0, partial(bend, 8, 32, (0, -7, 0), alone=True)),
    "shorter chin": (False, 0, partial(bend, 8, 30, (0, 5, 0), alone=True)),
    "wider jaw": (True, 0, partial(bend, 12, 35, (6, -2, 0), alone=True)),
    "hollow cheek": (True, 0, partial(bend, 3, 25, (4, 0, 0), alone=True)),
    "wider nose": (False, 0, partial(bend, 71, 10, (4, 0, 0))),
    "fuller lower lip": (False, 0, partial(bend, 57, 22, (0, -4, 0), alone=True)),
    "higher upper lip": (False, 0, partial(bend, 51, 18, (0, 3.5, 0), alone=True)),
    "smile": (False, 0, partial(bend, 54, 18, (3, 5, 0))),
    "smile in one line": (False, 0, partial(sign, LIPS, [0.14])),
    "grin in one loop": (False, 0, partial(sign, LIPS, [0.02, 0.25])),
    "shut eye": (False, 0, partial(sign, LEFT_EYE, [0.1])),
    "wider eye": (False, 0, partial(bend, 43, 13, (0, 3, 0), alone=True)),
    "raised brow": (False, 0, partial(bend, 24, 24, (0, 5, 0), alone=True)),
    "pointed ear": (True, 0, partial(bend, 79, 16, (6, 8, 0), alone=True)),
    "taller skull": (True, 0, partial(bend, 92, 60, (0, 10, 0), alone=True)),
    "cheekbone, turned": (True, 40, partial(bend, 1, 25, (-5, 0, 3), kinds=(OUTLINE,), alone=True)),
    "chin, turned": (False, 40, partial(bend, 8, 25, (0, -4, 6), alone=True)),
    "nose, turned": (False, 50, partial(bend, 30, 16, (0, 0, 6))),
    "lip, turned": (False, 35, partial(bend, 57, 16, (0, -3.5, 1), alone=True)),
    "back of skull, turned": (True, 45, partial(bend, 93, 50, (-5, 5, -5), kinds=(OUTLINE,), alone=True)),
    "longer nose": (False, 90, partial(bend, 30, 18, (0, 0, 8))),
    "hooked nose": (False, 90, partial(bend, 28, 18, (0, 2, 5), kinds=(OUTLINE,))),
    "snub nose": (False, 90, partial(bend, 30, 16, (0, 3, -4))),
    "nose drawn over": (False, 90, partial(bend, 29, 18, (0, 3, 6), kinds=(OUTLINE,), erase=False)),
    "jutting chin": (False, 90, partial(bend, 87, 20, (0, -1, 7), kinds=(OUTLINE,))),
    "heavy brow": (True, 90, partial(bend, 89, 28, (0, 0, 6), kinds=(OUTLINE,))),
    "flat occiput": (True, 90, partial(bend, 94, 55, (0, 0, 8), kinds=(OUTLINE,))),
    "double chin": (True, 90, partial(bend, 86, 22, (0, -6, 2), kinds=(OUTLINE,))),
    "bigger hair": (False, 0, partial(hair, 92, 55, (0, 14, 0))),
    "narrower hair": (False, 0, partial(hair, 81, 45, (-8, 0, 0), aside=40)),
    "fuller hair behind": (False, 90, partial(hair, 95, 50, (0, 0, -12), aside=-40)),
    "lower hairline": (False, 0, partial(hair, 90, 35, (0, -14, 0))),
    "higher hairline": (False, 0, partial(hair, 90, 35, (0, 10, 0))),
    "haircut": (False, 0, partial(crop_hair, 57)),
    "hair on a bald head": (True, 0, wig),
    "scar": (False, 0, partial(scratch, 41, [(-8, 12), (-3, 24), (-6, 38)])),
    "forehead line": (True, 30, partial(scratch, 89, [(-25, -6), (0, -9), (22, -6)])),
    "mole": (False, 0, partial(scratch, 54, [(9, -12), (9.3, -12)], width=3)),
    "goatee": (False, 0, partial(hatch, [6, 7, 8, 9, 10, 88], 7)),
}  # fmt: skip
