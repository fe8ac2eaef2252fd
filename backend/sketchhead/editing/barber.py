"""Cut strands, bend them and fit new ones in, as seen from one camera."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.editing.masks import distance_to, within
from sketchhead.geometry import lengths, smoothstep, turns, unit
from sketchhead.hair.paths import at, share_before
from sketchhead.hair.strands import Strands
from sketchhead.head import landmarks
from sketchhead.head.head import Head
from sketchhead.head.texels import sample
from sketchhead.look.maps import blurred
from sketchhead.render.camera import Camera
from sketchhead.render.lines import Lines, coverage, in_front

LONG = 0.14  # metres from root to tip
OVERSHOOT = 1.15  # stretched hair is thinner at its edge


def _with_points(head: Head, strands: Strands, points: Array) -> Strands:
    """`strands` with these `points` on the head as drawn."""
    turn = turns(head.vertices[strands.hinge], head.neutral[strands.hinge]).astype(np.float32)
    return replace(strands, offsets=(points - strands.roots.on(head.vertices)[:, None].astype(np.float32)) @ turn.T)


def _with_some(head: Head, strands: Strands, chosen: Array, points: Array) -> Strands:
    offsets = strands.offsets.copy()
    offsets[chosen] = _with_points(head, strands[chosen], points).offsets
    return replace(strands, offsets=offsets)


def _slope(picture: Array) -> Array:
    return cv2.merge([cv2.Sobel(picture, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1))])


def _trimmed(points: Array, first: Array, last: Array) -> Array:
    """Points before the share `first` of each strand gather at that place, and those after `last` at that one."""
    count = points.shape[1]
    position = (
        np.clip(np.arange(count), first[:, None] * (count - 1), last[:, None] * (count - 1))
        .clip(0, count - 1)
        .astype(np.float32)
    )
    return at(points, np.arange(len(points))[:, None], position)


def carried(old: Head, new: Head, camera: Camera, freedom: Array, mirror: bool) -> Head:
    """`new`, whose skin has moved, with long hair that follows it only within the edit."""
    if new.groom is None or "scalp" not in new.groom.strands:
        return new
    strands = new.groom.strands["scalp"]
    moved = np.flatnonzero(lengths(strands.roots.on(new.vertices - old.vertices)) > 1e-6)
    if (
        np.abs(
            turns(old.vertices[strands.hinge], new.vertices[strands.hinge])
            - turns(old.neutral[strands.hinge], new.neutral[strands.hinge])
        ).max()
        > 1e-5
    ):
        moved = np.arange(len(strands))
    if not len(moved):
        return new
    own = strands[moved]
    before = own.points(old.neutral, old.vertices)
    share = np.max(
        [sample(freedom, camera.project(before * floats([x, 1, 1]))[..., :2]) for x in (1, -1)[: 1 + mirror]],
        axis=0,
    )
    points = before + smoothstep(0, 0.3, share)[..., None] * own.roots.on(new.vertices - old.vertices)[:, None]
    return replace(
        new, groom=replace(new.groom, strands=new.groom.strands | {"scalp": _with_some(new, strands, moved, points)})
    )


@dataclass(frozen=True)
class Change:
    lines: Lines
    wanted: Array  # flags over the picture
    added: Array
    removed: Array
    freedom: Array

    def behind_the_head(self) -> Array:
        """Hair that is out of sight goes too, in rows where it has gone on each side that had any."""
        head = self.lines.on_head
        return head & ((self.removed & ~head).sum(1) > 6 * self.wanted.sum(1))[:, None]


def cut(head: Head, strands: Strands, change: Change, flip: Array) -> Strands:
    camera, points = change.lines.camera, strands.points(head.neutral, head.vertices).astype(np.float32)
    places = camera.project(points * flip)
    # Stray hairs just past the old outline go with the rest.
    gone = (within(change.removed, 7) & ~change.wanted).astype(np.float32)
    touched = np.flatnonzero((sample(np.maximum(gone, change.behind_the_head()), places[..., :2]) > 0.2).any(1))
    if not len(touched):
        return strands
    places, points = places[touched], points[touched]
    seen = in_front(places, change.lines.raster)
    blocked: Array = np.where(
        seen,
        sample(blurred(gone, 2), places[..., :2]),
        sample(change.behind_the_head().astype(np.float32), places[..., :2]),
    )
    # Ends are cut off. A strand that only passes through is pushed aside, since the rest of it is not to change.
    staying = (blocked < 0.5) & (sample(change.freedom, places[..., :2]) < 0.3) & seen
    count = np.arange(points.shape[1])
    anchored = staying.any(1)
    after = (count >= np.where(anchored, len(count) - staying[:, ::-1].argmax(1), 0)[:, None]) & (
        (blocked < 0.5).cumsum(1) > 0
    )
    last = share_before(blocked * after) - 0.02 * strands.quirks[touched] * (blocked * after > 0.5).any(1)
    first = np.where(blocked[:, 0] > 0.5, share_before(1 - blocked), 0)
    points = _trimmed(points, first, np.maximum(last, first))

    places = camera.project(points * flip)
    depth = blurred(distance_to(gone == 0), 1.5)
    slope = _slope(blurred(distance_to(change.wanted), 2))
    push = (
        -sample(slope, places[..., :2])
        * (sample(distance_to(change.wanted) * (depth > 0.3), places[..., :2]) * in_front(places, change.lines.raster))[
            ..., None
        ]
    )
    push *= 1 + 2 * (strands.quirks[touched, None, None] * 7 % 1) / (lengths(push)[..., None] + 1)
    points += (push / camera.magnification(-places[..., 2:]) @ camera.view_from_head[:2, :3] * flip).astype(np.float32)
    return _with_some(head, strands, touched, points)[np.delete(np.arange(len(strands)), touched[last - first < 0.02])]


def stretched(
    head: Head, strands: Strands, lines: Lines, old: Array, new: Array, freedom: Array, flip: Array
) -> Strands:
    """`strands`, bent so that their outline moves from that of `old` to that of `new`."""
    before, after = (blurred(distance_to(~mask) - distance_to(mask), 2) for mask in (old, new))
    inwards = _slope(blurred(np.minimum(before, after), 4))
    # Hair is pressed no farther than the skin.
    camera, room = lines.camera, np.maximum(distance_to(lines.on_head) - 2, 0) * 0.85 / OVERSHOOT
    field = unit(inwards) * np.minimum((before - after) * freedom, room)[..., None]
    points = strands.points(head.neutral, head.vertices)
    places = camera.project(points * flip)
    moves = sample(field, places[..., :2])
    touched = np.flatnonzero(moves[..., 0].any(1))
    points, places, moves = points[touched], places[touched], moves[touched]
    # Long strands that rose as steeply as short ones would stand up in tufts at the parting.
    from_root = lengths(points - points[:, :1])
    share = smoothstep(0.001, np.maximum(0.012, 0.15 * from_root[:, -1:]), from_root) * OVERSHOOT
    offsets = (
        moves * share[..., None] / camera.magnification(-places[..., 2:]) @ camera.view_from_head[:2, :3] * flip
    ).astype(np.float32)
    # Pieces of the strands that go outwards are repeated part of the way, to fill the space that they leave.
    far = (lengths(offsets) > 0.002) & (sample(after - before, places[..., :2]) > 0)
    again, far = np.flatnonzero(far.any(1)), far[far.any(1)].astype(np.float32)
    halfway = points[again] + offsets[again] * (0.35 + 0.5 * strands.quirks[touched][again, None, None])
    filling = _with_points(
        head, strands[touched][again], _trimmed(halfway, share_before(far) - 0.02, 1.02 - share_before(far[:, ::-1]))
    )
    return _with_some(head, strands, touched, points + offsets) + filling


def shaped_to(head: Head, strands: Strands, change: Change) -> Strands:
    """A whole new head of hair, bent to its outline. As it grows, it sinks at the parting."""
    lines = change.lines
    # Long hair that was raised on both sides of its parting would leave a slot.
    if np.percentile(lengths(strands.offsets[:, -1]), 90) > LONG:
        return strands
    shown = cv2.resize(coverage(head, [strands], lines.camera, lines.raster)[0], change.wanted.shape[::-1]) > 0.5
    # Following every corner would kink the strands.
    old, new = (blurred(floats(mask | lines.on_head), 6) > 0.5 for mask in (shown, change.wanted))
    eyes, chin = lines.camera.project(head.landmarks[[landmarks.EYES.start, landmarks.CHIN]])[:, 1]
    # Ends that hang are left to hang.
    freedom = smoothstep(0, 12, distance_to(lines.on_head)) * smoothstep(chin, eyes, np.arange(len(old))[:, None])
    return stretched(head, strands, lines, old, new, floats(freedom), floats([1, 1, 1]))


def fitted_in(head: Head, strands: Strands, change: Change) -> Strands:
    """The parts of new `strands` that lie in the added area. Those that begin away from the scalp are extensions."""
    points = strands.points(head.neutral, head.vertices).astype(np.float32)
    places = change.lines.camera.project(points)
    seen = in_front(places, change.lines.raster)
    needed = (sample(change.added.astype(np.float32), places[..., :2]) > 0.5) & seen
    beside = change.added & ~change.lines.on_head
    across = (beside[:, : beside.shape[1] // 2].any(1) & beside[:, beside.shape[1] // 2 :].any(1))[:, None].repeat(
        beside.shape[1], 1
    )
    behind = (sample(across.astype(np.float32), places[..., :2]) > 0.5) & ~seen
    # From behind, hair beside the neck could as well hang in front of the ears, where it would look stuck on.
    at_the_back = points[..., 2] < head.vertices[head.model.members["ears"], 2].mean()
    needed, behind = needed & (at_the_back | (change.lines.camera.view_from_head[2, 2] < 0.5)), behind & at_the_back
    used = np.flatnonzero((needed | behind).any(1))
    points, places, seen, behind, entry = (
        points[used],
        places[used],
        seen[used],
        behind[used],
        (needed | behind)[used].argmax(1),
    )
    margin = 0.1 + 0.7 * strands.quirks[used, None]
    outside = np.where(behind, 0, np.clip(0.5 + margin - sample(change.freedom, places[..., :2]), 0, 1))
    count = np.arange(points.shape[1])
    unwanted = np.maximum(outside, (1 - sample(blurred(change.wanted.astype(np.float32), 1.5), places[..., :2])) * seen)
    last = share_before(unwanted * (count > entry[:, None]))
    first = 1 - share_before((outside * (count < entry[:, None]))[:, ::-1])
    return _with_points(head, strands[used], _trimmed(points, first, last))
