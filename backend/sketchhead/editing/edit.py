"""From a changed drawing to a changed head."""

from dataclasses import replace

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.editing.barber import carried
from sketchhead.editing.difference import Difference
from sketchhead.editing.features import Sign, read_signs
from sketchhead.editing.intent import KINDS, Intent, read_intent
from sketchhead.editing.masks import distance_to, widened, with_inside, within
from sketchhead.editing.repaint import repaint
from sketchhead.editing.reshape import Redrawn, reshape
from sketchhead.editing.restyle import recoloured, restyle, with_new_brow
from sketchhead.editing.same_view import refuse_other_views
from sketchhead.errors import UnreadableError
from sketchhead.fit.basis import ibug_landmarks
from sketchhead.geometry import smoothstep, unit
from sketchhead.head import landmarks
from sketchhead.head.head import Head
from sketchhead.look.dress import HAIR_GAIN
from sketchhead.look.reference import read_reference
from sketchhead.look.shot import Shot
from sketchhead.options import Picture
from sketchhead.render.camera import Camera
from sketchhead.render.lines import Lines, lines_of
from sketchhead.sketch.frame import Frame, transform
from sketchhead.sketch.page import Page
from sketchhead.threads import one_blas_thread
from sketchhead_export import to_linear

MARGIN = 0.1  # of the face's height, from the eyes to the chin, that a change may spread past its strokes


def face_height(head: Head) -> float:
    points = head.model.anchors["points"].on(head.vertices)
    return float(points[landmarks.EYES, 1].mean() - points[landmarks.CHIN, 1])


def _freedom(changed: Array, margin: float) -> Array:
    """1 in what `changed` encloses, and 0 short of `margin`, since a moved vertex turns the normals beside it."""
    return smoothstep(0.85 * margin, 0.1 * margin, distance_to(with_inside(changed, margin))).astype(np.float32)


def _shot(head: Head, camera: Camera, drawing: Array) -> Shot:
    """The drawing, laid over the head. Perspective is taken as it is at the middle of the head."""
    middle = head.framing[:3]
    *centre, depth = camera.project(middle)
    linear = camera.view_from_head[:, :3] * [[1], [1], [-1]] * camera.magnification(np.array(-depth))
    page_from_head = np.c_[linear, np.r_[centre, 0] - linear @ middle]
    up = unit(linear[:2, 1])
    frame = Frame(np.array(centre), 1.1 * head.framing[3] * np.linalg.norm(linear[0]), float(np.arctan2(up[0], -up[1])))
    points = transform(page_from_head, head.model.anchors["points"].on(head.vertices))[:, :2]
    return Shot(Page(drawing), frame, head.model, head.vertices, page_from_head, points)


def _reshaped(
    old: Head, lines: Lines, intent: Intent, signs: list[Sign], ink: Array, margin: float, mirror: bool, kind: str
) -> Head:
    """Changes of shape that are far apart are made one by one."""
    if not (intent.replaced.any() or signs):
        return old
    head, changed = old, np.any([intent.replaced, intent.targets, *(sign.area for sign in signs)], axis=0)
    count, groups = cv2.connectedComponents(within(changed, 1.5 * margin).astype(np.uint8))
    for own in (groups == number for number in range(1, count)):
        redrawn = Redrawn(intent.replaced & own, intent.targets & own, ink, [s for s in signs if own[s.area].any()])
        freedom = _freedom(changed & own, margin)
        head = carried(
            head, reshape(head, lines, redrawn, freedom, mirror, kind == "auto"), lines.camera, freedom, mirror
        )
    rotation = unit(head.pixels_from_head[:, :3]) * [[1], [-1], [1]]
    moved = ibug_landmarks(head.model, head.vertices, rotation) - ibug_landmarks(head.model, old.vertices, rotation)
    return replace(head, landmarks=head.landmarks + moved)


def apply_changes(
    head: Head, camera: Camera, before: Array, after: Array, kind: str, mirror: bool, photograph: Picture | None
) -> Head:
    """`before` and `after` are grey drawings at the size of `lines_of`."""
    if kind not in KINDS:
        raise ValueError(f"The kind of edit is one of {', '.join(KINDS)}, not {kind!r}.")
    difference = Difference.of(before, after)
    if not difference.changed.any():
        return head
    lines = lines_of(head, camera)
    camera = lines.camera
    scale = float(camera.magnification(camera.in_view(head.framing[:3])[2:])[0])
    margin, shot = MARGIN * face_height(head) * scale, _shot(head, camera, after)

    if photograph is not None:
        if head.skin is None:
            raise UnreadableError("This head is clay, so it cannot take a look from a photo.")
        reference, lasso = read_reference(head.model, photograph), with_inside(difference.added, margin)
        head = repaint(head, camera, shot, np.zeros_like(lasso), lasso, reference, mirror)
        return (
            head
            if reference.colours.hair is None
            else recoloured(head, lines, lasso, HAIR_GAIN * to_linear(reference.colours.hair))
        )

    signs = [] if kind == "surface" else read_signs(head, lines, difference, scale)
    signs = [sign for sign in signs if sign.brow or kind != "hair"]
    for sign in signs:
        difference = difference.without(widened(sign.area, 3))
    intent = read_intent(head, lines, difference, kind, scale)
    if intent.marks.any() or intent.smoothed.any():
        head = repaint(head, camera, shot, intent.marks, within(intent.smoothed, 0.003 * scale), None, mirror)
    for name, was, wanted in (("hair", lines.hair, intent.hair), ("beard", lines.beard, intent.beard)):
        was = cv2.resize(was, wanted.shape[::-1]) > 0.5
        afresh = intent.afresh and name == "hair"
        if (changed := was | wanted if afresh else was != wanted).any():
            head = restyle(
                head, lines, shot, name, was & (not afresh), wanted, _freedom(changed, margin), mirror, afresh
            )
    for sign in (sign for sign in signs if sign.brow):
        head = with_new_brow(head, lines, sign, mirror)
    return _reshaped(head, lines, intent, [s for s in signs if not s.brow], difference.ink, margin, mirror, kind)


@one_blas_thread
def edit(
    head: Head,
    drawing: Picture,
    camera: Camera,
    *,
    kind: str = "auto",
    mirror: bool = False,
    reference: Picture | None = None,
) -> Head:
    """`head`, changed as `drawing` was since it was rendered in lines with `camera`.

    If nothing changes, it is `head` itself. With a `reference` photograph, what the new strokes enclose takes
    its look.
    """
    grey = Page.of(drawing).grey
    if grey.shape != (camera.height, camera.width):
        raise UnreadableError(
            f"The drawing is {grey.shape[1]} x {grey.shape[0]} pixels, "
            f"but this view is {camera.width} x {camera.height}. "
            "Draw on the rendered lines without resizing them, or give the size that they were rendered at."
        )
    if kind == "hair" and head.groom is None:
        raise UnreadableError("This head is clay, so it cannot have hair. Make it again with a look.")
    lines = lines_of(head, camera)
    size = lines.camera.width, lines.camera.height
    before, after = (cv2.resize(g, size, interpolation=cv2.INTER_AREA) for g in (lines.drawn(max(grey.shape)), grey))
    refuse_other_views(head, camera, after)
    return apply_changes(head, camera, before, after, kind, mirror, reference)
