"""Work out what each change to a drawing means: a new shape, a mark on the skin, or more or less hair."""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.editing.difference import Difference
from sketchhead.editing.growth import beard_shapes, beard_under, hatching, new_hairstyle, redrawn_hair, wiped_out
from sketchhead.editing.masks import (
    border_of,
    distance_to,
    hulls_of,
    nearest_to,
    share_of,
    tidied,
    whole_strokes,
    widened,
    without_specks,
)
from sketchhead.editing.old_picture import GAP, OldPicture
from sketchhead.editing.outline import arches
from sketchhead.head.head import Head
from sketchhead.render.lines import Lines

KINDS = ("auto", "shape", "surface", "hair")
REACH = 0.035  # metres between a line and the stroke that replaces it, at most
MOST_STROKES = 24  # that are each tried as a new line


@dataclass(frozen=True)
class Intent:
    """Flags (H, W) over the drawing."""

    replaced: Array  # lines of the skin that are to move
    targets: Array  # and the strokes that they move to
    marks: Array  # strokes that become wrinkles, scars and moles
    smoothed: Array  # creases that go
    hair: Array  # where there is now to be hair
    beard: Array
    afresh: bool = False  # nothing of the old hair stays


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


def _drawn_over(strokes: Array, old: OldPicture, scale: float) -> Array:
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
    old, free, nothing = OldPicture.of(head, lines), difference.added.copy(), np.zeros_like(difference.added)
    erased = {name: drawn & widened(difference.erased, 2) & difference.gone for name, drawn in old.lines.items()}
    kept = old.lines["skin"] & ~difference.gone | border_of(old.hair) | border_of(old.beard)
    if kind == "surface":
        return Intent(nothing, nothing, free, erased["crease"], old.hair, old.beard)
    hair, beard, replaced = old.hair, old.beard, erased["skin"] & (kind != "hair")
    near = {name: distance_to(erased[name]) for name in ("skin", "hair", "beard")}
    to_erased = np.minimum.reduce(list(near.values()))
    may_grow = head.groom is not None and kind != "shape"

    afresh = may_grow and (not old.hair.any() or wiped_out(old, erased["hair"]))
    if afresh:
        drawn = arches(free, old.scalp, (near["skin"] < GAP) & ~old.hair.any(), old.eyes)
        afresh = bool(drawn.any() or (old.hair.any() and not free.any()))
    if afresh:
        hair = new_hairstyle(drawn, old, scale)
        # Other strokes there are its strands, or ears that the old hair hid.
        free &= ~drawn & ~whole_strokes(free, widened(hair | old.hair, 6))
        replaced &= ~widened(hair | old.hair, 3)

    if may_grow and free.any():
        # Hatching is hair or beard, by where it lies.
        hatched = free & (to_erased > 0.012 * scale)
        # The strands of a fringe are drawn farther apart than a beard's.
        patches = hatching(hatched, scale) | hatching(whole_strokes(hatched, widened(old.hair, 4), 0), 2 * scale)
        if patches.any():
            labels = cv2.connectedComponents(patches.astype(np.uint8))[1]
            on_scalp, on_jaw = (
                share_of(labels, widened(zone, 6)) for zone in (old.scalp | old.hair, old.jaw | old.beard)
            )
            hair = hair | ((on_scalp > 0.25) & (on_scalp >= on_jaw))[labels]
            beard = beard | ((on_jaw > 0.25) & (on_jaw > on_scalp))[labels]
            free &= ~widened((hair & ~old.hair) | (beard & ~old.beard), 2)
        # Where a stroke runs along an old line, it looks unchanged.
        whole = difference.ink & (distance_to(free) < GAP) | old.lines["outline"] & hulls_of(free, GAP)
        loops = beard_shapes(whole & ~whole_strokes(whole, to_erased < GAP, 0), old, scale)
        if not (loops.any() or replaced.any()):
            loops = beard_under(free, old, scale)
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
            # A scar that crosses an eye closes spaces too, but with little of its length.
            along = distance_to(whole_strokes(free, widened(gone_over, 3), 0.4)) < REACH * scale
            replaced |= old.lines["skin"] & widened(gone_over, 2) & ~difference.added & along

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
    # So is one that crosses the forehead from hair to hair.
    meetings = cv2.connectedComponents(widened(free & widened(old.hair, GAP), GAP).astype(np.uint8))[1]
    pairs = np.unique(np.c_[strokes[free], meetings[free]][meetings[free] > 0], axis=0)
    above = np.arange(len(free))[:, None] < old.eyes[1]
    fringe = (np.bincount(pairs[:, 0], minlength=count) > 1) & (share_of(strokes, above & ~old.hair, free) > 0.7)
    owner = np.where((owner == -1) & (beside | fringe)[strokes], 1, owner)
    if may_grow:
        if not afresh:
            hair = redrawn_hair(old, "hair", free & (owner == 1), erased["hair"]) | (hair & ~old.hair)
        beard = redrawn_hair(old, "beard", free & (owner == 2), erased["beard"]) | (beard & ~old.beard)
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
        afresh,
    )
