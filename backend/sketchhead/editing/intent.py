"""Work out what each change to a drawing means: a new shape, a mark on the skin, or more or less hair."""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.editing.difference import Difference
from sketchhead.editing.masks import (
    border_of,
    distance_to,
    hulls_of,
    nearest_to,
    share_of,
    tidied,
    whole_strokes,
    widened,
    with_inside,
    without_specks,
)
from sketchhead.editing.outline import arches, first_hair, refilled
from sketchhead.hair.roots import vertex_zones
from sketchhead.head import landmarks
from sketchhead.head.head import Head
from sketchhead.render import lines as kinds
from sketchhead.render.lines import Lines, in_front, solid_triangles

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
    nose: Array
    hair: Array
    beard: Array
    lines: dict[str, Array]
    eyes: Array  # the pixel just behind the bridge of the nose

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
        nose = np.zeros(size[::-1], np.uint8)
        tip = lines.camera.project(head.model.anchors["points"][[landmarks.NOSE_TIP - 1]].on(head.vertices))
        if in_front(tip, lines.raster).all():
            cv2.circle(nose, np.rint(tip[0, :2]).astype(int), 2, 1, cv2.FILLED)
        eyes = lines.camera.project(
            head.model.anchors["points"][landmarks.NAMES["nose_bridge"]].on(head.vertices) - (0, 0, 0.03)
        )[:2]
        drawn = {
            "skin": (kinds.OUTLINE, kinds.FEATURE),
            "outline": (kinds.OUTLINE,),
            "crease": (kinds.CREASE,),
            "hair": (kinds.HAIR,),
            "beard": (kinds.BEARD,),
        }
        ink = {name: lines.drawn(kinds=own) < 150 for name, own in drawn.items()}
        return cls(on_head, scalp, jaw, on_head & (nose > 0), hair, beard, ink, eyes)


def _cells(difference: Difference, kept: Array, zone: Array) -> tuple[Array, Array]:
    """A number for each space between lines in and round `zone`, spread over the lines; and which are closed."""
    # Where a stroke crosses old lines it looks unchanged, and it may stop a little short of them.
    strokes = difference.ink & (distance_to(difference.added) < GAP)
    walls = kept | strokes | (distance_to(strokes & ~widened(kept, 2)) + distance_to(kept) < GAP)
    around = cv2.dilate(zone.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0
    spaces = without_specks(around & ~widened(walls, 1), 6)
    _, labels = cv2.distanceTransformWithLabels((~spaces).astype(np.uint8), cv2.DIST_L2, 3)
    labels *= around
    return labels, np.bincount(labels[spaces & ~zone], minlength=labels.max() + 1) == 0


def _refilled(old: _Picture, name: str, strokes: Array, erased: Array) -> Array:
    """The hair or the beard, once part of its outline was `erased` and `strokes` were drawn for it."""
    was = getattr(old, name)
    if strokes.any():
        new = tidied(refilled(was, old.head, strokes, erased, old.eyes), was)
    elif erased.any():
        new = was & ~hulls_of(erased, GAP) & (erased.sum() < 0.45 * old.lines[name].sum())
    else:
        return was
    # A piece that is left with no outline goes with the lock beside it.
    labels, outline = (
        cv2.connectedComponents(new.astype(np.uint8))[1],
        strokes | old.lines[name] & ~widened(erased | old.lines["skin"], GAP),
    )
    lost = (share_of(labels, widened(outline, 3)) < 0.01) & (share_of(labels, widened(was & ~new, 2 * GAP)) > 0)
    return new & ~lost[labels]


def _beard_shapes(strokes: Array, old: _Picture, scale: float) -> Array:
    """Loops on the jaw or the lip, whatever lines they cross."""
    inside = without_specks(
        cv2.morphologyEx(with_inside(strokes, GAP / 2).astype(np.uint8), cv2.MORPH_OPEN, np.ones((6, 6))) > 0,
        round((0.009 * scale) ** 2),
    )
    labels = cv2.connectedComponents(inside.astype(np.uint8))[1]
    jaw = widened(old.jaw | old.beard, 3)
    large = share_of(labels, jaw) * np.bincount(labels.ravel()) > (0.035 * scale) ** 2
    return (((share_of(labels, jaw, old.head) > 0.5) | large) & (share_of(labels, old.hair) < 0.3))[labels]


def _hatching(strokes: Array, scale: float) -> Array:
    """Patches of many strokes, or of scribble."""
    gap = max(2, round(0.005 * scale))
    patches = widened(strokes, gap)
    count, labels = cv2.connectedComponents(patches.astype(np.uint8))
    pieces = cv2.connectedComponents(strokes.astype(np.uint8))[1]
    separate = np.bincount(labels[strokes][np.unique(pieces[strokes], return_index=True)[1]], minlength=count)
    filled = distance_to(~patches) > gap
    solid = np.bincount(labels[distance_to(~filled) > gap], minlength=count) > gap**2
    # Level strokes are wrinkles.
    across, down = (
        np.bincount(labels.ravel(), np.square(cv2.Sobel(strokes.astype(np.float32), -1, *order)).ravel())
        for order in ((1, 0), (0, 1))
    )
    return filled & (((separate >= FEWEST_HAIRS) | solid) & (down < 4 * across))[labels]


def _drawn_over(strokes: Array, old: _Picture, scale: float) -> Array:
    """The lines that `strokes` replace unerased: each stroke leaves one, stays close, and rejoins it."""
    count, labels = cv2.connectedComponents(widened(strokes, 2).astype(np.uint8))
    apart, replaced = distance_to(old.lines["skin"]), np.zeros_like(strokes)
    for own in (strokes & (labels == number) for number in range(1, min(count, MOST_STROKES))):
        meetings = cv2.connectedComponents(widened(own & (apart < 4), 2).astype(np.uint8))[0] - 1
        beyond = (own & ~old.head & ~old.hair).sum() > 0.7 * own.sum()
        if apart[own].max() < 0.4 * REACH * scale and (meetings == 2 or beyond):
            replaced |= old.lines["skin"] & hulls_of(own, 3 if meetings == 2 else GAP)
    return replaced


def read_intent(head: Head, lines: Lines, difference: Difference, kind: str, scale: float) -> Intent:
    """`scale` is pixels to a metre."""
    old, free, nothing = _Picture.of(head, lines), difference.added.copy(), np.zeros_like(difference.added)
    erased = {name: drawn & widened(difference.erased, 2) & difference.gone for name, drawn in old.lines.items()}
    kept = old.lines["skin"] & ~difference.gone | border_of(old.hair) | border_of(old.beard)
    if kind == "surface":
        return Intent(nothing, nothing, free, erased["crease"], old.hair, old.beard)
    hair, beard, replaced = old.hair, old.beard, erased["skin"] & (kind != "hair")
    near = {name: distance_to(erased[name]) for name in ("skin", "hair", "beard")}
    to_erased = np.minimum.reduce(list(near.values()))
    may_grow = head.groom is not None and kind != "shape"

    if may_grow and not old.hair.any() and (drawn := arches(free, old.scalp, near["skin"] < GAP, old.eyes)).any():
        hair, free = first_hair(drawn, old.head, old.scalp, old.eyes), free & ~drawn
        replaced &= ~widened(hair, 3)

    if may_grow and free.any():
        # Hatching is hair or beard, by where it lies.
        patches = _hatching(free & (to_erased > 0.012 * scale), scale)
        if patches.any():
            labels = cv2.connectedComponents(patches.astype(np.uint8))[1]
            on_scalp, on_jaw = (
                share_of(labels, widened(zone, 6)) for zone in (old.scalp | old.hair, old.jaw | old.beard)
            )
            hair = hair | ((on_scalp > 0.25) & (on_scalp >= on_jaw))[labels]
            beard = beard | ((on_jaw > 0.25) & (on_jaw > on_scalp))[labels]
            free &= ~widened((hair & ~old.hair) | (beard & ~old.beard), 2)
        # Where a stroke runs along an old line, it looks unchanged.
        whole = difference.ink & (distance_to(free) < GAP)
        loops = _beard_shapes(whole & ~whole_strokes(whole, to_erased < GAP, 0), old, scale)
        beard, free = beard | loops, free & ~whole_strokes(free, widened(loops, 3))

    redrawn = np.minimum(near["hair"], near["beard"]) < GAP
    if free.any() and not (redrawn & free).any():
        # A space that new strokes close in is hair if it lies on hair or scalp. Otherwise they go over a line.
        labels, closed = _cells(difference, kept, hulls_of(free, GAP))
        fresh = closed & (share_of(labels, widened(free, 2)) > 0) & (share_of(labels, old.hair | old.beard) < 0.5)
        # Long hair that meets the jaw closes in the face too.
        fresh &= share_of(labels, old.nose) == 0
        if fresh.any():
            hairy = share_of(labels, widened(old.scalp | (old.hair & ~widened(old.lines["skin"], 6)), 4)) > 0.03
            lone = share_of(labels, widened(kept, 3)) == 0
            on_jaw, by_beard = (share_of(labels, widened(mask, 4)) > 0.03 for mask in (old.jaw, old.beard))
            a_patch = lone & (np.bincount(labels.ravel()) > (0.012 * scale) ** 2)
            bearded = ~hairy & (by_beard | on_jaw & (a_patch | (kind == "hair")))
            large = np.bincount(labels.ravel()) > (0.008 * scale) ** 2
            grown = (fresh & may_grow & large & (hairy | bearded))[labels]
            hair, beard = (
                tidied(hair | (grown & hairy[labels]), hair),
                tidied(beard | (grown & bearded[labels]), beard),
            )
            free &= ~whole_strokes(free, widened(grown, 3))
            replaced &= ~widened(grown, 3)
            gone_over = (
                (fresh & ~lone & (share_of(labels, near["skin"] < GAP) == 0))[labels] & ~grown & (kind != "hair")
            )
            replaced |= (
                old.lines["skin"] & widened(gone_over, 2) & ~difference.added & (distance_to(free) < REACH * scale)
            )

    if kind != "hair":
        replaced |= _drawn_over(free & (to_erased > GAP), old, scale)
    near["skin"] = distance_to(replaced)
    if kind == "shape" and not replaced.any():
        replaced = old.lines["skin"] & (distance_to(free) < 0.012 * scale)
        near["skin"] = distance_to(replaced)
    # Each stroke belongs, whole, to the kind of erased line that it is nearest to.
    count, strokes = cv2.connectedComponents(widened(free, 2).astype(np.uint8))
    sizes = np.maximum(np.bincount(strokes[free], minlength=count), 1)
    apart = np.array(
        [np.bincount(strokes[free], near[name][free], count) / sizes for name in ("skin", "hair", "beard")]
    )
    owner = np.where(apart.min(0) < np.array([1, 4, 4])[apart.argmin(0)] * REACH * scale, apart.argmin(0), -1)[strokes]
    # A stroke that leaves the hair and runs on beside the head is a new outline, even with nothing erased.
    beside = (share_of(strokes, ~old.head & ~old.hair, free) > 0.6) & (
        share_of(strokes, widened(old.hair, GAP), free) > 0
    )
    owner = np.where((owner == -1) & beside[strokes], 1, owner)
    if may_grow:
        hair = _refilled(old, "hair", free & (owner == 1), erased["hair"]) | (hair & ~old.hair)
        beard = _refilled(old, "beard", free & (owner == 2), erased["beard"]) | (beard & ~old.beard)
    targets = free & (owner == 0)
    # An outline that a stroke runs outside of is replaced, even past where it was erased.
    replaced |= old.lines["outline"] & nearest_to(old.lines["outline"], targets & (distance_to(old.head) > 3))
    marks = free & (owner == -1) & old.head & ~hair & (kind == "auto")
    return Intent(
        replaced & (distance_to(targets) < 1.5 * REACH * scale),
        targets,
        marks,
        erased["crease"] & (kind == "auto"),
        hair,
        beard,
    )
