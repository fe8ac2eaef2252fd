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
    meetings,
    nearest_to,
    share_of,
    tidied,
    whole_strokes,
    widened,
    within,
    without_specks,
)
from sketchhead.editing.old_picture import GAP, OldPicture
from sketchhead.editing.outline import arches
from sketchhead.head.head import Head
from sketchhead.render.lines import Lines

KINDS = ("auto", "shape", "surface", "hair")
REACH = 0.035  # metres between a line and the stroke that replaces it, at most
OWNERS = "skin", "hair", "beard"  # the kinds of erased line that claim strokes
TOUCHING = 3  # pixels between a stroke and a line that it meets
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
    strokes = difference.ink & within(difference.added, GAP)
    walls = kept | strokes | (distance_to(strokes & ~widened(kept, 2)) + distance_to(kept) < GAP)
    around = cv2.dilate(zone.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0
    spaces = without_specks(around & ~widened(walls, 1), 6)
    _, labels = cv2.distanceTransformWithLabels((~spaces).astype(np.uint8), cv2.DIST_L2, 3)
    labels *= around
    return labels, np.bincount(labels[spaces & ~zone], minlength=labels.max() + 1) == 0


def _drawn_over(strokes: Array, old: OldPicture, scale: float) -> Array:
    """The lines that `strokes` replace unerased: each stroke leaves one, stays close, and rejoins it."""
    if not strokes.any():
        return strokes
    count, labels = cv2.connectedComponents(widened(strokes, 2).astype(np.uint8))
    apart, replaced = distance_to(old.lines["skin"]), np.zeros_like(strokes)
    for own in (strokes & (labels == number) for number in range(1, min(count, MOST_STROKES))):
        joins = meetings(own.astype(np.uint8), apart < TOUCHING, 2)[1:].sum()
        beyond = (own & ~old.head & ~old.hair).sum() > 0.7 * own.sum()
        if apart[own].max() < 0.4 * REACH * scale and (joins == 2 or beyond):
            replaced |= old.lines["skin"] & hulls_of(own, 3 if joins == 2 else GAP)
    return replaced


class _Reading:
    """Each step claims some of the `free` strokes, from the least doubtful meaning to the most."""

    def __init__(self, old: OldPicture, difference: Difference, kind: str, scale: float) -> None:
        self.old, self.difference, self.kind, self.scale = old, difference, kind, scale
        rubbed = widened(difference.erased, 2) & difference.gone
        self.erased = {name: drawn & rubbed for name, drawn in old.lines.items()}
        self.near = {name: distance_to(self.erased[name]) for name in OWNERS}
        self.to_erased = np.minimum.reduce(list(self.near.values()))
        self.free, self.replaced = difference.added.copy(), self.erased["skin"] & (kind != "hair")
        self.hair, self.beard, self.afresh, self.shaved = old.hair, old.beard, False, False

    def take_hairstyle(self) -> None:
        old, bald = self.old, not self.old.hair.any()
        if not (bald or wiped_out(old, self.erased["hair"])):
            return
        # Where it runs along the old hair's lines, a stroke looks unchanged.
        strokes = self.free | self.difference.ink & widened(old.hair, 3) & ~widened(old.lines["skin"], 2)
        drawn = arches(strokes & self.free.any(), old.scalp, (self.near["skin"] < GAP) & bald, old.eyes)
        self.afresh = bool(drawn.any() or not (bald or self.free.any()))
        if self.afresh:
            self.hair = new_hairstyle(drawn, old, self.scale)
            # Other strokes there are its strands, or ears that the old hair hid.
            self.free &= ~drawn & ~whole_strokes(self.free, widened(self.hair | old.hair, 6))
            self.replaced &= ~widened(self.hair | old.hair, 3)

    def take_shave(self) -> None:
        """With a beard's whole outline erased, strokes in its place are a new beard if they close, or else the jaw."""
        old = self.old
        self.shaved = old.beard.any() and self.erased["beard"].sum() > 0.7 * old.lines["beard"].sum()
        if self.shaved:
            self.beard = beard_shapes(self.free & ~old.lips, old, self.scale)
            self.free &= ~whole_strokes(self.free, widened(old.beard | self.beard, GAP))

    def take_hatching(self) -> None:
        """It is hair or beard, by where it lies."""
        old, strokes = self.old, self.free & (self.to_erased > 0.012 * self.scale)
        if not strokes.any():
            return
        # The strands of a fringe are drawn farther apart than a beard's.
        fringe = hatching(whole_strokes(strokes, widened(old.hair, 4), 0), 2 * self.scale)
        labels = cv2.connectedComponents((hatching(strokes, self.scale) | fringe).astype(np.uint8))[1]
        on_scalp, on_jaw = (share_of(labels, widened(zone, 6)) for zone in (old.scalp | old.hair, old.jaw | old.beard))
        self.hair = self.hair | ((on_scalp > 0.25) & (on_scalp >= on_jaw))[labels]
        self.beard = self.beard | ((on_jaw > 0.25) & (on_jaw > on_scalp))[labels]
        self.free &= ~widened((self.hair & ~old.hair) | (self.beard & ~old.beard), 2)

    def take_beard_outlines(self) -> None:
        old, free = self.old, self.free
        if not (free & (self.to_erased >= GAP)).any():
            return
        # Where a stroke runs along an old line, it looks unchanged.
        whole = self.difference.ink & within(free, GAP) | old.lines["outline"] & hulls_of(free, GAP)
        loops = beard_shapes(whole & ~whole_strokes(whole, self.to_erased < GAP, 0), old, self.scale)
        if not self.replaced.any() and (under := beard_under(free, old, self.scale)).sum() > 2 * loops.sum():
            loops = under
        self.beard, self.free = self.beard | loops, free & ~whole_strokes(free, widened(loops, 3))

    def take_spaces(self, may_grow: bool) -> None:
        """A space that new strokes close in is hair if it lies on hair or scalp. Otherwise they go over a line."""
        old, free, scale = self.old, self.free, self.scale
        if not free.any() or (free & (np.minimum(self.near["hair"], self.near["beard"]) < GAP)).any():
            return
        kept = old.lines["skin"] & ~self.difference.gone | border_of(old.hair) | border_of(old.beard)
        labels, closed = _cells(self.difference, kept, hulls_of(free, GAP))
        fresh = closed & (share_of(labels, widened(free, 2)) > 0) & (share_of(labels, old.hair | old.beard) < 0.5)
        # Long hair that meets the jaw closes in the face too.
        fresh &= share_of(labels, old.nose) == 0
        if not fresh.any():
            return
        hairy = share_of(labels, widened(old.scalp | (old.hair & ~widened(old.lines["skin"], 6)), 4)) > 0.03
        lone, areas = share_of(labels, widened(kept, 3)) == 0, np.bincount(labels.ravel()) / scale**2
        on_jaw, by_beard = (share_of(labels, widened(mask, 4)) > 0.03 for mask in (old.jaw, old.beard))
        bearded = ~hairy & (by_beard | on_jaw & (lone & (areas > 0.012**2) | (self.kind == "hair")))
        grown = (fresh & may_grow & (areas > 0.008**2) & (hairy | bearded))[labels]
        self.hair = tidied(self.hair | (grown & hairy[labels]), self.hair)
        self.beard = tidied(self.beard | (grown & bearded[labels]), self.beard)
        self.free = free & ~whole_strokes(free, widened(grown, 3))
        self.replaced &= ~widened(grown, 3)
        if self.kind != "hair":
            gone_over = (fresh & ~lone & (share_of(labels, self.near["skin"] < GAP) == 0))[labels] & ~grown
            # A scar that crosses an eye closes spaces too, but with little of its length.
            strokes = whole_strokes(self.free, widened(gone_over, 3), 0.4)
            # A bag under an eye comes close to the lid, and never meets it.
            along = within(whole_strokes(strokes, within(kept, TOUCHING - 1) | ~old.head, 0), REACH * scale)
            self.replaced |= old.lines["skin"] & widened(gone_over, 2) & ~self.difference.added & along

    def replace_unerased(self) -> None:
        if self.kind != "hair":
            self.replaced |= _drawn_over(self.free & (self.to_erased > GAP), self.old, self.scale)
        if self.kind == "shape" and not self.replaced.any():
            self.replaced = self.old.lines["skin"] & within(self.free, 0.012 * self.scale)

    def share_out(self) -> dict[str, Array]:
        """Each stroke that is left belongs, whole, to the kind of erased line that it is nearest to."""
        old, free, near = self.old, self.free, self.near | {"skin": distance_to(self.replaced)}
        count, strokes, measures, _ = cv2.connectedComponentsWithStats(widened(free, 2).astype(np.uint8))
        sizes = np.maximum(np.bincount(strokes[free], minlength=count), 1)
        apart = np.array([np.bincount(strokes[free], near[name][free], count) / sizes for name in OWNERS])
        # A mole or a scar is too small to be hair's new outline from far off.
        reach = np.clip(1.5 * measures[:, 2:4].max(1) / self.scale, REACH, 4 * REACH)
        reached = apart.min(0) < np.where(apart.argmin(0) == OWNERS.index("skin"), REACH, reach) * self.scale
        owner = np.where(reached, apart.argmin(0), -1)
        if not reached[1:].all():
            owner[~reached & _unerased_outlines(strokes, free, old)] = OWNERS.index("hair")
        owners = owner[strokes]
        return {name: free & (owners == number) for number, name in enumerate(("none", *OWNERS), -1)}


def _unerased_outlines(strokes: Array, ink: Array, old: OldPicture) -> Array:
    """Flags of the numbered `strokes` that leave the hair, and run on beside the head or across the forehead."""
    counts = meetings(strokes, ink & widened(old.hair, GAP), GAP)
    forehead = (np.arange(len(ink))[:, None] < old.eyes[1]) & ~old.hair
    beside, across = (share_of(strokes, area, ink) for area in (~old.head & ~old.hair, forehead))
    return (counts > 0) & (beside > 0.6) | (counts > 1) & (across > 0.7)


def read_intent(head: Head, lines: Lines, difference: Difference, kind: str, scale: float) -> Intent:
    """`scale` is pixels to a metre."""
    old, nothing = OldPicture.of(head, lines), np.zeros_like(difference.added)
    reading, may_grow = _Reading(old, difference, kind, scale), head.groom is not None and kind != "shape"
    if kind == "surface":
        return Intent(nothing, nothing, difference.added, reading.erased["crease"], old.hair, old.beard)
    if may_grow:
        reading.take_hairstyle()
        reading.take_shave()
        reading.take_hatching()
        reading.take_beard_outlines()
    reading.take_spaces(may_grow)
    reading.replace_unerased()
    strokes, grown = reading.share_out(), {"hair": reading.hair, "beard": reading.beard}
    for name in (name for name, done in (("hair", reading.afresh), ("beard", reading.shaved)) if may_grow and not done):
        more = grown[name] & ~getattr(old, name)
        grown[name] = more | redrawn_hair(old, name, strokes[name], reading.erased[name] & ~widened(more, GAP))
    # An outline that a stroke runs outside of is replaced, even past where it was erased.
    outgrown = nearest_to(old.lines["outline"], strokes["skin"] & ~within(old.head, 3))
    replaced = reading.replaced | old.lines["outline"] & outgrown
    return Intent(
        replaced & within(strokes["skin"], 1.5 * REACH * scale),
        strokes["skin"],
        strokes["none"] & old.head & ~grown["hair"] & (kind == "auto"),
        reading.erased["crease"] & (kind == "auto"),
        **grown,
        afresh=reading.afresh,
    )
