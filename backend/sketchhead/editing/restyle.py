"""Decide where hair is cut, stretched or grown, and leave every strand as it is outside the edit."""

from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.editing.barber import Change, cut, fitted_in, shaped_to, stretched
from sketchhead.editing.features import Sign
from sketchhead.editing.masks import deep_in, without_specks
from sketchhead.geometry import lengths, smoothstep, vertex_normals
from sketchhead.hair.beard import grow_beard
from sketchhead.hair.brows import grow_brow, uv_under
from sketchhead.hair.drawing import HairDrawing
from sketchhead.hair.groom import Groom, finished, lit
from sketchhead.hair.roots import vertex_zones
from sketchhead.hair.scalp import grow_scalp_hair
from sketchhead.hair.strands import Grown, Strands
from sketchhead.head import landmarks
from sketchhead.head.anchors import Anchors
from sketchhead.head.head import Head
from sketchhead.head.texels import sample, vertex_uv
from sketchhead.look import shot as shots
from sketchhead.look.shot import Shot
from sketchhead.render.lines import Lines, solid_triangles
from sketchhead.sketch.page import Page

SMALLEST_CHANGE = 25  # pixels of area
STRETCH = 0.022  # metres
USUAL_COLOUR = floats([0.05, 0.03, 0.02])
MOST_STRANDS = 40_000


def _slight(changed: Array, lowered: Array, lines: Lines, scale: float) -> Array:
    """The parts of `changed` beside the head that are narrow, or mostly `lowered`. They are stretched or pressed."""
    count, labels = cv2.connectedComponents(changed.astype(np.uint8))
    wide, hidden, on_top, areas = (
        np.bincount(labels[flags], minlength=count)
        for flags in (deep_in(changed, STRETCH * scale / 2), changed & lines.on_head, changed & lowered, changed)
    )
    return changed & (((wide == 0) | (on_top > 0.7 * areas)) & (hidden < 0.3 * areas))[labels]


def _mirror_image(head: Head, strands: Strands) -> Strands:
    roots = Anchors(head.model.twins[strands.roots.corners], strands.roots.weights)
    return replace(strands, roots=roots, offsets=strands.offsets * floats([-1, 1, 1]))


def _colour(groom: Groom) -> Array:
    for name in ("scalp", "beard", "moustache", "left_brow"):
        if groom.strands.get(name):
            return groom.strands[name].colours.mean(0)
    return USUAL_COLOUR


def _curl(strands: Strands | None) -> float:
    if not strands:
        return 0
    steps = np.diff(strands.offsets[:300], axis=1)
    turning = lengths(np.diff(steps, axis=1)).sum() / (lengths(steps).sum() + 1e-9)
    return float(smoothstep(0.25, 0.7, turning))


def _grown(
    head: Head, shot: Shot, kind: str, change: Change, strands: dict[str, Strands]
) -> Mapping[str, Grown | None]:
    wanted, added = (
        Page(255 * mask.astype(np.uint8)).crop(shot.frame.page_from_crop(shots.SIZE), shots.SIZE, shots.SIZE) / 255
        for mask in (change.wanted, change.added)
    )
    blank, seed, scalp = np.zeros_like(wanted), sum(map(len, strands.values())), strands.get("scalp")
    if kind != "hair":
        return grow_beard(
            head.model, head.vertices, HairDrawing(shot, blank, wanted, blank, np.maximum(shot.ink, 0.3), 0), seed
        )
    # Hair that is lengthened on both sides is lengthened behind the neck too.
    needed = cv2.dilate(added, np.ones((7, 7 if added.sum() < 1500 else shots.SIZE), np.uint8)) if scalp else None
    drawing = HairDrawing(shot, wanted, blank, blank, shot.ink, _curl(scalp))
    return {"scalp": grow_scalp_hair(head.model, head.vertices, [drawing], seed, needed)}


def restyle(
    head: Head,
    lines: Lines,
    shot: Shot,
    kind: str,
    old: Array,
    wanted: Array,
    freedom: Array,
    mirror: bool,
    afresh: bool,
) -> Head:
    """The hair or the beard of `head`, which showed at the flags `old`, so that it shows at `wanted`."""
    changed = without_specks(wanted != old, SMALLEST_CHANGE)
    if head.groom is None or not (changed.any() or afresh):
        return head
    model, strands = head.model, {n: own for n, own in head.groom.strands.items() if not (afresh and n == "scalp")}
    names = ("scalp",) if kind == "hair" else ("beard", "moustache")
    # Cutting the hair on top of the head would bare its roots.
    eye_level = lines.camera.project(model.anchors["points"][landmarks.EYES].on(head.vertices))[:, 1].mean()
    lowered = old & (np.arange(len(old))[:, None] < eye_level)
    slight = _slight(changed, lowered, lines, shot.scale * shot.frame.size / shots.SIZE) & old.any() & wanted.any()
    change = Change(lines, wanted, changed & ~slight & wanted, changed & ~slight & old, freedom)
    for name in (name for name in names if name in strands and slight.any()):
        for x in (1, -1)[: 1 + mirror]:
            strands[name] = stretched(head, strands[name], lines, old, old ^ slight, freedom, floats([x, 1, 1]))
    for name in (name for name in names if name in strands and change.removed.any()):
        for x in (1, -1)[: 1 + mirror]:
            strands[name] = cut(head, strands[name], change, floats([x, 1, 1]))
        if not wanted.any():
            del strands[name]

    fresh = {}
    if change.added.any():
        grown = _grown(head, shot, kind, change, strands)
        for name, own in ((name, own) for name, own in grown.items() if own):
            made = finished(model, name, own, head.vertices, head.neutral, _colour(head.groom), 0)
            # A bald head gets hair all round.
            made = (shaped_to if kind == "hair" and not strands.get(name) else fitted_in)(head, made, change)
            fresh[name] = made + _mirror_image(head, made) if mirror and strands.get(name) else made
    joined = strands | {name: strands[name] + own if name in strands else own for name, own in fresh.items()}
    fresh, shade = lit(model, head.neutral, joined, {name: own for name, own in fresh.items() if len(own)})
    strands |= {name: (strands[name] + own)[-MOST_STRANDS:] if name in strands else own for name, own in fresh.items()}

    share = sample(freedom, lines.camera.project(head.vertices)[:, :2])
    share = np.maximum(share, share[model.twins] * mirror)
    if afresh or ("scalp" in strands) != ("scalp" in head.groom.strands):
        share = np.maximum(share, vertex_zones(model)[:, 0])
    return replace(head, groom=Groom(strands, head.groom.shade + share * (shade - head.groom.shade)))


def with_new_brow(head: Head, lines: Lines, sign: Sign, mirror: bool) -> Head:
    assert head.groom and sign.brow
    (name, thickness), model, strands = sign.brow, head.model, dict(head.groom.strands)
    knots = np.linspace(0, len(sign.goals) - 1, 5).round().astype(int)
    was = sign.anchors[knots].on(vertex_uv(model))
    line = uv_under(model, lines.raster, solid_triangles(model), sign.goals[knots] / 2 - 0.25, was)
    normals, colour = vertex_normals(head.vertices, model.outer_quads), strands[name].colours.mean(0)
    twin = "left_brow" if name == "right_brow" else "right_brow"
    for own, uv in ((name, line), (twin, line * (-1, 1) + (1, 0)))[: 1 + mirror]:
        grown = grow_brow(model, head.vertices, normals, uv, thickness, np.random.default_rng(0))
        made = finished(model, own, grown, head.vertices, head.neutral, colour, 0)
        strands[own] = replace(made, colours=made.colours * colour / made.colours.mean(0))
    return replace(head, groom=replace(head.groom, strands=strands))


def recoloured(head: Head, lines: Lines, lasso: Array, colour: Array) -> Head:
    """The hair that shows mostly inside `lasso`, in another linear `colour`."""
    assert head.groom
    strands = dict(head.groom.strands)
    for name in strands.keys() & {"scalp", "beard", "moustache"}:
        own = strands[name]
        places = lines.camera.project(own.points(head.neutral, head.vertices))
        chosen = sample(lasso.astype(np.float32), places[..., :2]).mean(1) > 0.9
        if chosen.any():
            colours = np.where(
                chosen[:, None], own.colours * colour / (own.colours[chosen].mean(0) + 1e-4), own.colours
            )
            strands[name] = replace(own, colours=colours.clip(0, 0.9).astype(np.float32))
    return replace(head, groom=replace(head.groom, strands=strands))
