"""Where hair is to be, once its outline has been drawn, or part of it drawn again.

Seen from between the eyes, hair has an inner edge and an outer one. Each ray from there is settled by itself, so gaps
between strokes, and slivers that the eraser missed, do no harm.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.editing.masks import distance_to, share_of, widened
from sketchhead.look.maps import blurred

RAYS = 540
INNER, OUTER = 1, -1  # how the hair changes at an edge, going outwards
SAME_STROKE = 7  # pixels along a ray
THINNEST = 3  # pixels of hair that stay over the skull, however closely it is drawn
WIDEST_GAP = 14  # rays between two strokes that are bridged
ARCH = 210  # the fewest rays that an outline or hairline of a whole head of hair crosses; a wrinkle crosses fewer
RECEDING = 22  # pixels from the lowest place that roots can be to the usual hairline
JOINED = 6  # pixels round strokes that count as one


@dataclass(frozen=True)
class _Fan:
    """Pictures with a row for each ray, and a column for each pixel along it."""

    centre: tuple[float, float]
    shape: tuple[int, int]

    def _warp(self, picture: Array, size: tuple[int, int], flags: int) -> Array:
        flags |= cv2.INTER_NEAREST | cv2.WARP_FILL_OUTLIERS
        return cv2.warpPolar(picture.astype(np.uint8), size, self.centre, max(self.shape), flags)

    def unrolled(self, mask: Array, grown: int = 0) -> Array:
        return self._warp(cv2.dilate(mask.astype(np.uint8), None, iterations=grown), (max(self.shape), RAYS), 0) > 0

    def numbered(self, labels: Array) -> Array:
        return self._warp(np.where(labels < 256, labels, 0), (max(self.shape), RAYS), 0)

    def rolled(self, rays: Array) -> Array:
        return self._warp(rays, self.shape[::-1], cv2.WARP_INVERSE_MAP) > 0


def _nearest_ray(flags: Array) -> tuple[Array, Array]:
    """For each ray, the nearest one that is flagged, and how many rays away it is."""
    flagged = np.flatnonzero(flags)
    if not len(flagged):
        return np.arange(RAYS), np.full(RAYS, RAYS)
    apart = np.abs((np.arange(RAYS)[:, None] - flagged + RAYS // 2) % RAYS - RAYS // 2)
    return flagged[apart.argmin(1)], apart.min(1)


def _move_edge(hair: Array, head: Array, skull: Array, edges: Array, kind: int, to: int) -> None:
    """On one ray, whose old `edges` are INNER, OUTER or 0 at each pixel."""
    own = np.flatnonzero(edges == kind)
    edge = own[np.abs(own - to).argmin()] if len(own) else None
    if kind == INNER:
        if edge is not None:
            hair[min(edge, to) : max(edge, to)] = to < edge
    elif edge is None or (to > edge and not head[edge]):
        # Hair that hangs beside the head passes behind it.
        hair[edge or 0 : to] |= ~head[edge or 0 : to]
    else:
        closest = np.flatnonzero(skull[:edge] & hair[:edge]).max(initial=0) + THINNEST
        to = to if head[edge] else max(to, min(closest, edge))
        hair[min(edge, to) : max(edge, to)] = to > edge


def _held_by_its_outline(removed: Array, head: Array, edges: Array, erased: Array) -> Array:
    """Stretches on the `head` whose outer edge is still drawn: a ray through a sideburn goes on to the nape."""
    stretches = np.diff(removed, prepend=False).cumsum().reshape(removed.shape) * removed
    held = np.isin(stretches, stretches[np.roll((edges == OUTER) & ~erased, -1, axis=1)])
    return removed & held & (share_of(stretches, head) > 0.5)[stretches]


def refilled(old: Array, head: Array, skull: Array, strokes: Array, erased: Array, centre: Array) -> Array:
    """Flags (H, W) of the hair, which was `old`. `centre` is the pixel between the eyes."""
    fan = _Fan((float(centre[0]), float(centre[1])), old.shape)
    was, skin, ink, gone = fan.unrolled(old), fan.unrolled(head), fan.unrolled(strokes, 1), fan.unrolled(erased, 3)
    bone = fan.unrolled(skull)
    edges, hair, crossed = np.diff(was.astype(np.int8), prepend=was[:, :1]), was.copy(), ink.any(1)
    if not crossed.any():
        return old
    first, last = ink.argmax(1), ink.shape[1] - 1 - ink[:, ::-1].argmax(1)
    twice = last - first > ink.sum(1) + SAME_STROKE
    # A stroke stands for the nearest erased edge on its ray or, failing that, for what it does on a ray nearby.
    apart = np.where(gone & (edges != 0), np.abs(np.arange(ink.shape[1]) - last[:, None]), np.inf)
    rays, rubbed = np.arange(RAYS), np.isfinite(apart).any(1)
    kinds = edges[rays, apart.argmin(1)]
    kinds = (
        kinds[_nearest_ray(rubbed & crossed)[0]]
        if (rubbed & crossed).any()
        else np.where(was[rays, last], OUTER, INNER)
    )
    kinds = np.where(skin[rays, last], kinds, np.where(was[rays, last], kinds, OUTER))
    nearest, away = _nearest_ray(crossed)
    bridged = _nearest_ray(away > WIDEST_GAP // 2)[1] > WIDEST_GAP // 2

    for ray in np.flatnonzero(crossed | bridged | (_nearest_ray(rubbed)[1] < WIDEST_GAP) & (away < RAYS / 8)):
        own, near, far = (hair[ray], skin[ray], bone[ray], edges[ray]), first[nearest[ray]] + 2, last[nearest[ray]] - 1
        if not (crossed[ray] or bridged[ray]):
            # Past the end of a cut, an erased lock goes too.
            hair[ray, far:] &= not (kinds[nearest[ray]] == OUTER and was[nearest[ray], far + SAME_STROKE :].any())
        elif twice[nearest[ray]]:
            hair[ray, near:far] = True
            for kind, to in ((INNER, near), (OUTER, far)):
                if (gone[ray] & (edges[ray] == kind)).any():
                    _move_edge(*own, kind, to)
        else:
            _move_edge(*own, kinds[nearest[ray]], (near + far) // 2)
    hair |= _held_by_its_outline(was & ~hair, skin, edges, fan.unrolled(erased, WIDEST_GAP))
    return (old | fan.rolled(hair & ~was)) & ~fan.rolled(was & ~hair)


def arches(strokes: Array, scalp: Array, reshaped: Array, centre: Array) -> Array:
    """Those of `strokes` that sweep over the `scalp`. One alone, where the skull is `reshaped`, is a new skull."""
    fan = _Fan((float(centre[0]), float(centre[1])), strokes.shape)
    count, labels = cv2.connectedComponents(widened(strokes, JOINED).astype(np.uint8))
    rays, over_scalp = fan.numbered(labels), fan.unrolled(scalp).any(1)
    crossed = np.zeros((count, RAYS), bool)
    crossed[rays, np.arange(RAYS)[:, None]] = True
    wide = (crossed.sum(1) > ARCH) & ((crossed & over_scalp).sum(1) > min(ARCH, over_scalp.sum()) / 2)
    found = strokes & wide[labels]
    layers = np.diff(fan.unrolled(found, 2).astype(np.int8)).clip(0).sum(1)
    return found & ((layers > 1).sum() > ARCH / 2 or not (found & reshaped).any())


def first_hair(strokes: Array, head: Array, scalp: Array, centre: Array) -> Array:
    """Flags (H, W) of the hair that `strokes` give a bald head. They need not be closed, or have both edges."""
    fan = _Fan((float(centre[0]), float(centre[1])), head.shape)
    nearest, away = _nearest_ray(fan.unrolled(strokes, 1).any(1))
    hairline = fan.unrolled(strokes & head, 1)[nearest]
    usual = fan.unrolled(blurred(distance_to(head & ~scalp), 6) > RECEDING)
    on_head = np.where(hairline.any(1)[:, None], hairline.cumsum(1) > 1, usual)
    above_the_ends = strokes.any(1)[::-1].cumsum()[::-1, None] > 0
    on_head = head & (scalp | above_the_ends) & fan.rolled(on_head & (away <= WIDEST_GAP)[:, None])
    # Beside the head, each row is filled from its outermost strokes to the middle.
    bounds, middle = cv2.dilate(strokes.astype(np.uint8), np.ones((JOINED, 1), np.uint8)), head.shape[1] // 2
    left, right = bounds.cumsum(1) > 0, bounds[:, ::-1].cumsum(1)[:, ::-1] > 0
    beside = np.where(np.arange(head.shape[1]) < middle, left, right)
    return on_head | (beside | widened(on_head, THINNEST)) & ~head
