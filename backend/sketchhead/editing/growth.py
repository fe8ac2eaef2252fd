"""The ways of drawing hair and beards, each read as the flags of where it is to be."""

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.editing.masks import (
    border_of,
    deep_in,
    distance_to,
    hull_round,
    hulls_of,
    share_of,
    tidied,
    widened,
    with_inside,
    without_specks,
)
from sketchhead.editing.old_picture import GAP, OldPicture
from sketchhead.editing.outline import first_hair, refilled

FEWEST_HAIRS = 5  # separate strokes that read as hair
EARS = 30  # pixels below the eyes, down to which a haircut stops short of the skin
LOWEST_CHIN = 0.014  # metres under the old one that a line is still a new chin


def redrawn_hair(old: OldPicture, name: str, strokes: Array, erased: Array) -> Array:
    """The hair or the beard, once part of its outline was `erased` and `strokes` were drawn for it."""
    was = getattr(old, name)
    if strokes.any():
        skull = old.head & (np.arange(len(was))[:, None] < old.eyes[1] + EARS) & (name == "hair")
        new = tidied(refilled(was, old.head, skull, strokes, erased, old.eyes), was)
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


def beard_shapes(strokes: Array, old: OldPicture, scale: float) -> Array:
    """Loops on the jaw or the lip, whatever lines they cross."""
    inside = without_specks(
        cv2.morphologyEx(with_inside(strokes, GAP / 2).astype(np.uint8), cv2.MORPH_OPEN, np.ones((6, 6))) > 0,
        round((0.009 * scale) ** 2),
    )
    labels = cv2.connectedComponents(inside.astype(np.uint8))[1]
    jaw = widened(old.jaw | old.beard, 3)
    large = share_of(labels, jaw) * np.bincount(labels.ravel()) > (0.035 * scale) ** 2
    on_jaw = (share_of(labels, jaw, old.head) > 0.5) & (share_of(labels, old.head | old.beard) > 0.2)
    return ((on_jaw | large) & (share_of(labels, old.hair) < 0.3))[labels]


def hatching(strokes: Array, scale: float) -> Array:
    """Patches of many strokes, or of scribble."""
    if not strokes.any():
        return strokes
    gap = max(2, round(0.005 * scale))
    patches = widened(strokes, gap)
    count, labels = cv2.connectedComponents(patches.astype(np.uint8))
    pieces = cv2.connectedComponents(strokes.astype(np.uint8))[1]
    separate = np.bincount(labels[strokes][np.unique(pieces[strokes], return_index=True)[1]], minlength=count)
    filled = deep_in(patches, gap)
    solid = np.bincount(labels[deep_in(filled, gap)], minlength=count) > gap**2
    # Level strokes are wrinkles.
    across, down = (
        np.bincount(labels.ravel(), np.square(cv2.Sobel(strokes.astype(np.float32), -1, *order)).ravel())
        for order in ((1, 0), (0, 1))
    )
    # An outline falls into pieces too, where it crosses other lines, but it stays thin.
    broad = share_of(labels, deep_in(filled, 2.5), filled) > 0.4
    return filled & (((separate >= FEWEST_HAIRS) | solid) & broad & (down < 4 * across))[labels]


def wiped_out(old: OldPicture, erased: Array) -> bool:
    """Whether most of the hairline has gone, and most of the outline over the skull."""
    top = old.lines["hair"] & (np.arange(len(erased))[:, None] < old.eyes[1])
    return all(erased[top & side].sum() >= 0.65 * (top & side).sum() for side in (old.head, ~old.head)) and top.any()


def new_hairstyle(strokes: Array, old: OldPicture, scale: float) -> Array:
    """A line that takes the place of hair and hugs the skull is the skull."""
    to_skull = distance_to(border_of(old.head))[strokes]
    if not strokes.any() or (old.hair.any() and np.percentile(to_skull, 70) < 0.009 * scale):
        return np.zeros_like(strokes)
    return first_hair(strokes, old.head, old.scalp, old.eyes)


def beard_under(strokes: Array, old: OldPicture, scale: float) -> Array:
    """The beard that one U from cheek to cheek stands for, if it hangs too low to be a new chin."""
    hull, low = hull_round(strokes), np.arange(len(strokes))[:, None] > old.eyes[1]
    if old.beard.any() or (strokes & ~low).any() or (hull & old.jaw).sum() < 0.3 * old.jaw.sum():
        return np.zeros_like(strokes)
    under_the_chin = strokes[round(old.chin + LOWEST_CHIN * scale) :].any(0)
    hangs = under_the_chin.sum() > 0.02 * scale
    return hull & (widened(old.jaw, 3) | ~hull_round(old.jaw) & (old.jaw.cumsum(0) > 0) | ~old.head) & hangs
