"""Change the skin under a UV mask, through the generator's fusion at every layer."""

from dataclasses import replace

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.detail.maps import MAP_SIZE
from sketchhead.editing.masks import within
from sketchhead.editing.uv_mask import uv_mask
from sketchhead.geometry import smoothstep
from sketchhead.head import landmarks
from sketchhead.head.head import Head
from sketchhead.head.model import SIDES
from sketchhead.head.texels import SIZE, resized, texels
from sketchhead.look.dress import conditions_of, sure_of
from sketchhead.look.features import features_on_device
from sketchhead.look.generator import NO_FEATURES, UNSEEN, Conditions, condition_maps, generate, query_places
from sketchhead.look.interior import STRIP, paint_interior
from sketchhead.look.maps import FINE, blurred, from_logs, to_logs
from sketchhead.look.reference import Reference
from sketchhead.look.scan import Projection
from sketchhead.look.shot import Shot
from sketchhead.look.skin import PIGMENT, fine_grain
from sketchhead.look.statistics import lightness, skin_statistics
from sketchhead.options import Look
from sketchhead.render.camera import Camera
from sketchhead.threads import aside

GROOVE, MOLE = 0.0011, 0.0007  # metres deep; a mole is outlined by a groove too, so that it can be erased
LINE_MARK, MOLE_MARK = 1.1, 1.7
MASK_MARGIN = 0.006  # metres
LARGEST_MOLE = 0.007  # metres across


def _marks(strokes: Array, scale: float) -> Array:
    """A picture (H, W, 2) of the darkness and the depth that `strokes` stand for. Dots and small rings are moles."""
    _, labels, measures, _ = cv2.connectedComponentsWithStats(strokes.astype(np.uint8))
    dots = (strokes & (measures[:, 2:4].max(1) < LARGEST_MOLE * scale)[labels]).astype(np.uint8)
    cv2.drawContours(dots, cv2.findContours(dots, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, 1, cv2.FILLED)
    lines, dots = (strokes & (dots == 0)).astype(np.float32), dots.astype(np.float32)
    return cv2.merge(
        [
            blurred(LINE_MARK * lines + MOLE_MARK * dots, 0.6),
            np.minimum(1.5 * blurred(GROOVE * lines + MOLE * dots, 0.9), GROOVE),
        ]
    )


def _both_sides(picture: Array, mirror: bool) -> Array:
    return np.maximum(picture, picture[:, ::-1]) if mirror else picture


def _take_eyes(head: Head, camera: Camera, colour: Array, lasso: Array, reference: Reference, mirror: bool) -> None:
    """Give each eye in the `lasso` the reference's colour."""
    x, y = (
        np.rint(camera.project(head.model.anchors["points"][landmarks.IRISES].on(head.vertices))[:, :2]).astype(int).T
    )
    chosen = lasso[np.clip(y, 0, len(lasso) - 1), np.clip(x, 0, lasso.shape[1] - 1)]
    if reference.colours.eyes is None or not chosen.any() or camera.view_from_head[2, 2] > 0:
        return
    painted, everything = paint_interior(head.model, reference.colours.eyes, 0, False), texels(head.model, SIZE, False)
    for side in np.array(SIDES)[chosen | mirror]:
        own = (
            resized(head.model.regions[f"{side}_eye"][everything.anchors.corners[..., 0]].astype(np.float32), FINE)[
                STRIP
            ]
            > 0.5
        )
        colour[STRIP][own] = painted[own]


def repaint(
    head: Head,
    camera: Camera,
    shot: Shot,
    strokes: Array,
    wiped: Array,
    reference: Reference | None,
    mirror: bool,
) -> Head:
    """`strokes` (H, W) become marks. What is `wiped` (H, W) becomes plain skin, or takes the `reference`'s look."""
    features = aside(features_on_device, shot.colours) if head.skin else None
    mask = uv_mask(head, camera, within(strokes | wiped, MASK_MARGIN * shot.scale * shot.frame.size / SIZE))
    model, scale = head.model, shot.scale * shot.frame.size / SIZE
    places = texels(model).bake(camera.project(head.vertices)[:, :2], MAP_SIZE)
    pictures = np.dstack([_marks(strokes, scale), blurred(wiped.astype(np.float32), 0.002 * scale if reference else 1)])
    unwrapped = _both_sides(
        cv2.remap(pictures, places, None, cv2.INTER_LINEAR) * resized(mask, MAP_SIZE)[..., None], mirror
    )
    (marks, depth, share), mask = cv2.split(unwrapped), _both_sides(mask, mirror)
    displacement = np.zeros_like(depth) if head.displacement is None else head.displacement
    displacement = np.where(
        depth > 0, np.minimum(displacement * (1 - share), -depth), displacement * (1 - share * (reference is None))
    )
    if head.skin is None or features is None:
        return replace(head, displacement=displacement.astype(np.float32))

    # The head's own finished skin is the generator's reference, so new weights never change the rest of it.
    tone, small_marks, small_share = head.skin.tone, resized(marks, SIZE), resized(share, SIZE)
    small = to_logs(resized(head.skin.colour, SIZE))
    own = small - tone - skin_statistics().usual(tone)
    sketch = features.result(), query_places(Projection.of(shot))
    known, blank = texels(model).inside.astype(np.float32), np.zeros((SIZE, SIZE), np.float32)
    before, after = (
        Conditions(
            condition_maps(own, weight, blank, drawn), np.array([lightness(tone), 0]), *sketch, NO_FEATURES, UNSEEN
        )
        for weight, drawn in (
            (known, blank),
            (known * (1 - np.maximum(small_share, small_share[:, ::-1])), small_marks),
        )
    )
    (old, new), (_, trust) = generate(
        [before, conditions_of(tone, blank, small_marks, sketch, reference, 0) if reference else after], mask
    )
    change = new - old + small_share[..., None] * (old - own)
    change *= smoothstep(0, 0.1, blurred(np.maximum(small_marks, small_share), 1.5))[..., None]

    left, top, width, height = cv2.boundingRect(cv2.dilate((np.abs(change).max(2) > 1e-4).astype(np.uint8), None))
    step, colour = FINE // SIZE, head.skin.colour.copy()
    if width:
        box = slice(top * step, min((top + height) * step, STRIP.start)), slice(left * step, (left + width) * step)
        logs = to_logs(colour[box])
        # Marks are sharper than the generator's maps.
        detail = -0.35 * (resized(marks, FINE)[box] - resized(small_marks, FINE)[box])[..., None] * PIGMENT
        if share.any() and head.skin.pores.any():
            grain = fine_grain(model, sure_of(trust) * bool(reference), reference.scan if reference else None, Look())[
                0
            ]
            detail += resized(share, FINE)[box][..., None] * (
                grain[box][..., None] * PIGMENT - logs + resized(small, FINE)[box]
            )
        colour[box] = from_logs(logs + resized(change.astype(np.float32), FINE)[box] + detail)
    if reference:
        _take_eyes(head, camera, colour, wiped, reference, mirror)
    return replace(head, displacement=displacement.astype(np.float32), skin=replace(head.skin, colour=colour))
