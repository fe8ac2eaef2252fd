"""Work out what each change to a drawing means: a new shape, a mark on the skin, or more or less hair."""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.editing.difference import Difference, distance_to, without_specks
from sketchhead.hair.roots import vertex_zones
from sketchhead.head.head import Head
from sketchhead.render import lines as kinds
from sketchhead.render.lines import Lines, solid_triangles

KINDS = ("auto", "shape", "surface", "hair")
GAP = 9  # pixels that a stroke may stop short of the line that it was meant to meet
REACH = 0.035  # metres between a line and the stroke that replaces it, at most
MOST_STROKES = 24  # that are each tried as a new line
FEWEST_HAIRS = 5  # separate strokes that read as hair


@dataclass(frozen=True)
class Intent:
    """Flags (H, W) over the drawing."""

    replaced: Array  # lines of the skin that are to move
    targets: Array  # and the strokes that they move to
    marks: Array  # strokes that become wrinkles, scars and moles
    smoothed: Array  # creases that go
    hair: Array  # where there is now to be hair
    beard: Array


@dataclass(frozen=True)
class _Picture:
    """What the old drawing showed at each pixel."""

    head: Array
    scalp: Array
    jaw: Array
    hair: Array
    beard: Array
    lines: dict[str, Array]

    @classmethod
    def of(cls, head: Head, lines: Lines) -> "_Picture":
        size = lines.camera.width, lines.camera.height
        zones = (
            vertex_zones(head.model)[solid_triangles(head.model)[:, 0]][lines.raster.triangle]
            & (lines.raster.triangle >= 0)[..., None]
        )
        on_head, scalp, jaw, hair, beard = (
            cv2.resize(m.astype(np.float32), size) > 0.5
            for m in (lines.raster.triangle >= 0, *zones.transpose(2, 0, 1), lines.hair, lines.beard)
        )
        drawn = {
            "skin": (kinds.OUTLINE, kinds.FEATURE),
            "crease": (kinds.CREASE,),
            "hair": (kinds.HAIR,),
            "beard": (kinds.BEARD,),
        }
        return cls(
            on_head, scalp, jaw, hair, beard, {name: lines.drawn(kinds=own) < 150 for name, own in drawn.items()}
        )


def _grown(mask: Array, pixels: int) -> Array:
    return cv2.dilate(mask.astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * pixels + 1,) * 2)) > 0


def _hulls(strokes: Array, gap: int) -> Array:
    """The convex hull of each group of strokes."""
    grown = cv2.dilate(strokes.astype(np.uint8), np.ones((2 * gap + 1,) * 2, np.uint8))
    hulls = [
        cv2.convexHull(contour) for contour in cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    ]
    for hull in hulls:
        cv2.fillConvexPoly(grown, hull, 1)
    return grown > 0


def _cells(difference: Difference, kept: Array, zone: Array) -> tuple[Array, Array]:
    """A number for each space between lines in and round `zone`, spread over the lines; and which are closed."""
    # Where a stroke crosses old lines it looks unchanged, and it may stop a little short of them.
    strokes = difference.ink & (distance_to(difference.added) < GAP)
    walls = kept | strokes | (distance_to(strokes & ~_grown(kept, 2)) + distance_to(kept) < GAP)
    around = cv2.dilate(zone.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0
    spaces = without_specks(around & ~_grown(walls, 1), 6)
    _, labels = cv2.distanceTransformWithLabels((~spaces).astype(np.uint8), cv2.DIST_L2, 3)
    labels *= around
    return labels, np.bincount(labels[spaces & ~zone], minlength=labels.max() + 1) == 0


def _share(labels: Array, mask: Array, within: Array | None = None) -> Array:
    """How much of each cell `mask` covers."""
    count, counted = labels.max() + 1, labels > 0 if within is None else within & (labels > 0)
    return np.bincount(labels[counted & mask], minlength=count) / np.maximum(
        np.bincount(labels[counted], minlength=count), 1
    )


def _border(mask: Array) -> Array:
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0


def _tidied(mask: Array, old: Array) -> Array:
    """Without the slivers that the width of the lines leaves where `old` has changed."""
    return np.where(_grown(mask != old, 6), cv2.medianBlur(mask.astype(np.uint8), 7) > 0, old)


def _whole_strokes(strokes: Array, touching: Array) -> Array:
    labels = cv2.connectedComponents(_grown(strokes, 3).astype(np.uint8))[1]
    return strokes & (_share(labels, touching, strokes) > 0.3)[labels]


def _refilled(old: Array, strokes: Array, erased: Array, outline: Array, difference: Difference) -> Array:
    """`old` hair, of whose `outline` a part was `erased` and drawn again. What lies between the two changes sides."""
    if not erased.any():
        return old
    if not strokes.any():
        return old & ~_hulls(erased, GAP) if erased.sum() < 0.6 * outline.sum() else np.zeros_like(old)
    zone = _hulls(strokes | erased, GAP)
    labels, closed = _cells(difference, _border(old), zone)
    along_new, along_old = (_share(labels, _grown(lines, 2)) for lines in (strokes, erased))
    hairy = _share(labels, old) > 0.5
    # A lock that was cut off may reach past the erased outline, along the neck.
    between = (closed | hairy & (along_old > _share(labels, ~zone))) & (along_new > 0.01) & (along_old > 0.01)
    # Where the two lines are too close to have a space between them, they lie on opposite sides.
    to_new, to_old = distance_to(strokes), distance_to(erased)
    facing = sum(cv2.Sobel(to_new, -1, *order) * cv2.Sobel(to_old, -1, *order) for order in ((1, 0), (0, 1))) < -25
    narrow = (to_new + to_old < 1.5 * GAP) & (facing | (to_old < 2) & (to_new > 2))
    outside = (
        cv2.blur((narrow & (to_old > 1.5) & ~old).astype(np.float32) - (narrow & (to_old > 1.5) & old), (15, 15)) > 0
    )
    new = _tidied(np.where(between[labels], ~hairy[labels], np.where(narrow, outside, old)), old)
    # A stray end that was too small to be drawn goes with the lock beside it.
    return np.where(_grown(old & ~new, 2 * GAP), without_specks(new, kinds.SMALLEST_PATCH), new)


def _hatching(strokes: Array, scale: float) -> Array:
    """Patches of many strokes, or of scribble."""
    gap = max(2, round(0.005 * scale))
    patches = _grown(strokes, gap)
    count, labels = cv2.connectedComponents(patches.astype(np.uint8))
    pieces = cv2.connectedComponents(strokes.astype(np.uint8))[1]
    separate = np.bincount(labels[strokes][np.unique(pieces[strokes], return_index=True)[1]], minlength=count)
    filled = distance_to(~patches) > gap
    solid = np.bincount(labels[distance_to(~filled) > gap], minlength=count) > gap**2
    return filled & ((separate >= FEWEST_HAIRS) | solid)[labels]


def _drawn_over(strokes: Array, old: _Picture, scale: float) -> Array:
    """The lines that `strokes` replace unerased: each stroke leaves one, stays close, and rejoins it."""
    count, labels = cv2.connectedComponents(_grown(strokes, 2).astype(np.uint8))
    apart, replaced = distance_to(old.lines["skin"]), np.zeros_like(strokes)
    for own in (strokes & (labels == number) for number in range(1, min(count, MOST_STROKES))):
        meetings = cv2.connectedComponents(_grown(own & (apart < 4), 2).astype(np.uint8))[0] - 1
        beyond = (own & ~old.head & ~old.hair).sum() > 0.7 * own.sum()
        if apart[own].max() < 0.4 * REACH * scale and (meetings == 2 or beyond):
            replaced |= old.lines["skin"] & _hulls(own, 3 if meetings == 2 else GAP)
    return replaced


def read_intent(head: Head, lines: Lines, difference: Difference, kind: str, scale: float) -> Intent:
    """`scale` is pixels to a metre."""
    old, free, nothing = _Picture.of(head, lines), difference.added.copy(), np.zeros_like(difference.added)
    erased = {name: drawn & _grown(difference.erased, 2) & difference.gone for name, drawn in old.lines.items()}
    kept = old.lines["skin"] & ~difference.gone | _border(old.hair) | _border(old.beard)
    if kind == "surface":
        return Intent(nothing, nothing, free, erased["crease"], old.hair, old.beard)
    hair, beard, replaced = old.hair, old.beard, erased["skin"] & (kind != "hair")
    near = {name: distance_to(erased[name]) for name in ("skin", "hair", "beard")}
    may_grow = head.groom is not None and kind != "shape"

    if may_grow and free.any():
        # Hatching is hair or beard, by where it lies.
        patches = _hatching(free & (np.minimum.reduce(list(near.values())) > 0.012 * scale), scale)
        if patches.any():
            labels = cv2.connectedComponents(patches.astype(np.uint8))[1]
            on_scalp, on_jaw = (_share(labels, _grown(zone, 6)) for zone in (old.scalp | old.hair, old.jaw | old.beard))
            hair = hair | ((on_scalp > 0.25) & (on_scalp >= on_jaw))[labels]
            beard = beard | ((on_jaw > 0.25) & (on_jaw > on_scalp))[labels]
            free &= ~_grown((hair & ~old.hair) | (beard & ~old.beard), 2)

    redrawn = np.minimum(near["hair"], near["beard"]) < GAP
    if free.any() and not (redrawn & free).any():
        # A space that new strokes close in is hair if it lies on hair or scalp. Otherwise they go over a line.
        labels, closed = _cells(difference, kept, _hulls(free, GAP))
        fresh = closed & (_share(labels, _grown(free, 2)) > 0) & (_share(labels, old.hair | old.beard) < 0.5)
        if fresh.any():
            hairy = _share(labels, _grown(old.scalp | (old.hair & ~_grown(old.lines["skin"], 6)), 4)) > 0.03
            lone = _share(labels, _grown(kept, 3)) == 0
            on_jaw, by_beard = (_share(labels, _grown(mask, 4)) > 0.03 for mask in (old.jaw, old.beard))
            a_patch = lone & (np.bincount(labels.ravel()) > (0.012 * scale) ** 2)
            bearded = ~hairy & (by_beard | on_jaw & (a_patch | (kind == "hair")))
            large = np.bincount(labels.ravel()) > (0.008 * scale) ** 2
            grown = (fresh & may_grow & large & (hairy | bearded))[labels]
            hair, beard = (
                _tidied(hair | (grown & hairy[labels]), hair),
                _tidied(beard | (grown & bearded[labels]), beard),
            )
            free &= ~_whole_strokes(free, _grown(grown, 3))
            replaced &= ~_grown(grown, 3)
            gone_over = (fresh & ~lone & (_share(labels, near["skin"] < GAP) == 0))[labels] & ~grown & (kind != "hair")
            replaced |= (
                old.lines["skin"] & _grown(gone_over, 2) & ~difference.added & (distance_to(free) < REACH * scale)
            )

    if kind != "hair":
        replaced |= _drawn_over(free & (np.minimum.reduce(list(near.values())) > GAP), old, scale)
    near["skin"] = distance_to(replaced)
    if kind == "shape" and not replaced.any():
        replaced = old.lines["skin"] & (distance_to(free) < 0.012 * scale)
        near["skin"] = distance_to(replaced)
    # Each stroke belongs, whole, to the kind of erased line that it is nearest to.
    count, strokes = cv2.connectedComponents(_grown(free, 2).astype(np.uint8))
    sizes = np.maximum(np.bincount(strokes[free], minlength=count), 1)
    apart = np.array(
        [np.bincount(strokes[free], near[name][free], count) / sizes for name in ("skin", "hair", "beard")]
    )
    owner = np.where(apart.min(0) < np.array([1, 4, 4])[apart.argmin(0)] * REACH * scale, apart.argmin(0), -1)[strokes]
    if may_grow:
        hair = _refilled(old.hair, free & (owner == 1), erased["hair"], old.lines["hair"], difference) | (
            hair & ~old.hair
        )
        beard = _refilled(old.beard, free & (owner == 2), erased["beard"], old.lines["beard"], difference) | (
            beard & ~old.beard
        )
    targets = free & (owner == 0)
    marks = free & (owner == -1) & old.head & ~hair & (kind == "auto")
    return Intent(
        replaced & (distance_to(targets) < 1.5 * REACH * scale),
        targets,
        marks,
        erased["crease"] & (kind == "auto"),
        hair,
        beard,
    )
