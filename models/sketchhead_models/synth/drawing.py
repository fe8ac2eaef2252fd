"""Draw a random head, and label the page."""

from functools import cache

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import quad_normals, unit, vertex_normals
from sketchhead.head import landmarks
from sketchhead.head.anchors import Anchors
from sketchhead.head.flame import ROOT
from sketchhead.head.model import HeadModel
from sketchhead.look import parts
from sketchhead.render.lines import solid_triangles
from sketchhead.render.raster import Raster, rasterise
from sketchhead_models.data.page import BARE, COVERED, Face, Page
from sketchhead_models.synth import extras
from sketchhead_models.synth.creases import draw_creases
from sketchhead_models.synth.dice import Dice
from sketchhead_models.synth.features import Features
from sketchhead_models.synth.hair import Hair
from sketchhead_models.synth.pen import Pen, curve_through, polygon_mask
from sketchhead_models.synth.sitter import PAGE, Sitter, random_sitter

MANNER_ODDS = {"true": 4.6, "loose": 4.2, "doodle": 1.2}


@cache
def _head_alone(model: HeadModel) -> Array:
    """Skin vertices apart from the neck, ears and nose."""
    template = model.flame.template
    points = model.anchors["points"].on(template)
    (_, chin_y, chin_z), (_, ear_y, ear_z) = points[landmarks.CHIN], points[landmarks.EARS][-1]
    above_jaw = template[:, 1] > np.interp(
        template[:, 2], [ear_z, ear_z + 0.015, chin_z], [ear_y, chin_y + 0.03, chin_y - 0.004]
    )
    nose = np.linalg.norm(template - points[landmarks.NOSE_TIP], axis=1) < 0.03
    outer = np.isin(np.arange(len(template)), model.outer_quads)
    return np.flatnonzero(outer & above_jaw & ~nose & ~model.regions["ears"])


def _contours(sitter: Sitter, raster: Raster, pen: Pen) -> None:
    """Where the surface turns away from the viewer, and the line of the jaw."""
    dice, model = pen.dice, sitter.model
    edges, beside = model.outer_edges
    facing = quad_normals(sitter.pixels, model.outer_quads)[:, 2] < 0
    edges = edges[facing[beside[:, 0]] != facing[beside[:, 1]]]
    segments = sitter.pixels[edges]
    drawn = raster.sees(segments.mean(1), 3)
    clutter = model.regions["left_lid_hug"] + model.regions["right_lid_hug"] + model.regions["ears"] * dice.chance(0.6)
    drawn &= clutter[edges[:, 0]] < 0.3
    drawn &= model.flame.skin_weights[edges[:, 0], ROOT] < dice.pick({0.03: 2, 0.6: 3, 1.1: 4})
    if dice.chance(0.08):
        drawn &= segments[:, 0, 1] > sitter.points[landmarks.BROWS, 1].min() - dice.uniform(0, 30)
    segments = segments[drawn, :, :2]
    for attempt in range(dice.randint(1, pen.passes)):
        phase = segments @ (dice.normal(2, 2) * 0.035) + dice.between(0, 6.3, 2)
        kept = np.sin(phase[:, 0].sum(1) * 2) < dice.choice((1, 1, 0.9, 0.6))
        pen.lines((segments + np.sin(phase) * pen.shake * (1 + attempt))[kept])
    jaw = sitter.points[landmarks.JAW, :2]
    if dice.chance(0.4):
        # Artists differ on just where the jaw turns under.
        inward = np.rint(np.interp(np.abs(np.arange(17) - 8), (0, 4, 8), dice.between(0, 1, 3) * (7, 5, 2))).astype(int)
        jaw = sitter.curve("outline_rows")[np.arange(17), inward, :2]
    near_side = (jaw if sitter.turn > 0 else jaw[::-1])[dice.randint(2, 5) : 9]
    jaw = near_side if abs(sitter.turn) > 0.3 else jaw[3:14]
    if dice.chance(0.9 if abs(sitter.turn) < 0.7 else 0.6):
        pen.stroke(curve_through(jaw, 24))


def _oval(outline: Array, pen: Pen) -> None:
    """The whole head in one stroke, which may not close."""
    dice = pen.dice
    closed = np.r_[outline, outline[:1]]
    outline = Anchors.along(closed, range(len(closed)), np.arange(40) / 40).on(closed)
    for _ in range(dice.randint(0, 3)):
        outline = (np.roll(outline, 1, axis=0) + outline + np.roll(outline, -1, axis=0)) / 3
    outline = closed.mean(0) + (outline - closed.mean(0)) * 1.015
    lap = np.roll(outline, dice.randrange(len(outline)), axis=0)
    pen.stroke(np.r_[lap, lap[:4]][: len(lap) + dice.choice((1, 1, 3, -2, -5))])


def _tones(sitter: Sitter, raster: Raster, dice: Dice) -> Array:
    """Darkness (H, W) under a random light."""
    model = sitter.model
    light = unit(np.array([dice.gauss(0, 0.6), dice.gauss(0.4, 0.3), 0.8]))
    lit = vertex_normals(sitter.pixels * (1, -1, 1), model.outer_quads) @ light
    dark = np.clip(dice.uniform(0.6, 1.1) - lit, 0, 1) * dice.uniform(0.4, 1) + model.regions["lips"] * dice.uniform(
        0, 0.3
    )
    dark += (model.regions["left_lid_hug"] + model.regions["right_lid_hug"]) * dice.uniform(0, 0.25)
    dark = (dark + dice.choice((0, 0, 0.15, 0.3))) * model.regions["skin"]
    return raster.interpolate(solid_triangles(model, lined=False), dark[:, None])[..., 0]


def draw_head(model: HeadModel, dice: Dice, manner: str | None = None, creased: float = 0.3) -> Page:
    """`creased` is the share of heads with wrinkles. Beards and hatching, which look like them, go with it."""
    manner = manner or dice.pick(MANNER_ODDS)
    sitter = random_sitter(model, dice, manner)
    raster = rasterise(sitter.pixels, solid_triangles(model, lined=False), PAGE, PAGE)
    doodle = manner == "doodle"
    symbolic = dice.chance({"true": 0, "loose": 0.1, "doodle": 0.85}[manner])
    bold = dice.chance(0.35 if symbolic else 0.1)
    width = dice.uniform(2.5, 5.5) if bold else dice.scale(0.7, 2.4)
    shake = dice.scale(0.15, 0.6) if manner == "true" else dice.scale(0.3, 1.2)
    pen = Pen(dice, PAGE, width, shake, 1 if bold else dice.choice((1, 1, 1, 2, 3)))
    features = Features(sitter, raster, pen, symbolic)

    head = sitter.pixels[_head_alone(model), :2]
    hull = cv2.convexHull(head)[:, 0]
    face = polygon_mask(pen.ink.shape, hull)
    skin = face.copy() if doodle else raster.triangle >= 0
    plain = doodle and abs(sitter.turn) < 0.1 and dice.chance(0.15)
    if not doodle:
        _contours(sitter, raster, pen)
        if dice.chance(0.22):
            pen.shade(_tones(sitter, raster, dice))
    elif dice.chance(0.93):
        _oval(hull, pen)
    if not plain and dice.chance(0.85):
        features.ears()
    features.draw()
    relief = (
        draw_creases(sitter, raster, pen) if dice.chance(creased / (1 + doodle)) else np.zeros(skin.shape, np.float32)
    )
    if not symbolic and dice.chance(creased / 2):
        extras.loose_strokes(sitter, pen)

    shown = np.where(skin, parts.SKIN, parts.BACKGROUND).astype(np.uint8)
    skull = head[head[:, 1] <= max(sitter.points[landmarks.BROWS, 1].min(), head[:, 1].min() + 15)]
    if not plain and dice.chance(0.15 if doodle else 0.4):
        shown[extras.shoulders(sitter, pen, face)] = parts.WORN
    if dice.chance(creased * 0.47):
        shown[extras.beard(sitter, pen)] = parts.BEARD
    if not plain and dice.chance(0.68 if manner == "true" else 0.82):
        hair = Hair.grow(sitter, raster, dice)
        shown[hair.mask] = parts.CURLS if hair.draw(pen, bold) else parts.HAIR
    if not plain and dice.chance(0.1):
        shown[extras.hat(sitter, pen, skull)] = parts.WORN
    if not plain and dice.chance(0.1):
        shown[extras.glasses(sitter, pen)] = parts.GLASSES
    if dice.chance(0.06):
        extras.construction_lines(sitter, pen, skull)

    strength = dice.uniform(0.6, 1)
    if dice.chance(0.4):
        strength = strength * np.clip(0.75 + 0.25 * dice.field(skin.shape, dice.choice((4, 12, 90))), 0.15, 1)
    regions = np.where(shown > parts.SKIN, COVERED, np.where(skin, BARE, 0)).astype(np.uint8)
    truth = (sitter.shape, sitter.expression) if sitter.exact else (None, None)
    label = Face(sitter.points[:, :2], np.ones(landmarks.COUNT, bool), sitter.rotation, *truth)
    return Page(
        (255 - pen.ink * strength).astype(np.uint8), regions, label, relief=relief * (regions == BARE), parts=shown
    )
