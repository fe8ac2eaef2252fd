"""The space that hair fills: between the head and a surface whose outline is the drawn one."""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import lengths, smoothstep, unit
from sketchhead.hair.capsule import BEARINGS, COLUMNS, DESCENTS, EQUATOR, LOWEST, ROWS, Capsule, outward, smoothed
from sketchhead.hair.drawing import HairDrawing
from sketchhead.hair.roots import scalp_roots
from sketchhead.head.model import HeadModel
from sketchhead.head.texels import texels
from sketchhead.look.maps import filled
from sketchhead.look.zones import zones

THINNEST, UNDER_A_HAT = 0.003, 0.009  # metres
TAPER = 0.3  # how fast hanging hair closes in under the skull
RAY = np.arange(0.02, 0.21, 0.0015, dtype=np.float32)
TEMPLES = (DESCENTS[:, 0] > 1.1) & (DESCENTS[:, 0] < 1.6)
TURNED = 0.3  # radians past which one side of a head is drawn better than the other


@dataclass(frozen=True)
class Hull:
    """Maps over a capsule. Distances are from its axis."""

    capsule: Capsule
    skin: Array  # without the ears
    inner: Array
    outer: Array
    cover: Array  # from 0 to 1, where there is hair
    scalp: Array  # where it can have roots

    def surface(self, distance: Array) -> Array:
        return self.capsule.place(BEARINGS, DESCENTS, distance)


def _cells(capsule: Capsule, places: Array) -> Array:
    bearing, descent = capsule.angles(places)
    row = np.minimum((descent * (ROWS / LOWEST)).astype(int), ROWS - 1)
    return row * COLUMNS + ((bearing / (2 * np.pi) + 0.5) * COLUMNS).astype(int) % COLUMNS


def _head_distances(model: HeadModel, vertices: Array, capsule: Capsule) -> tuple[Array, Array]:
    """Of the skin, and of the skin and ears."""
    inside = texels(model).inside
    places, ears = texels(model).bake(vertices)[inside], zones(model).ears[inside] > 0.2
    cells, reach = _cells(capsule, places), lengths(capsule.arms(places))
    counts, totals = (np.bincount(cells[~ears], w, ROWS * COLUMNS).reshape(ROWS, COLUMNS) for w in (None, reach[~ears]))
    skin = filled((totals / np.maximum(counts, 1))[..., None], np.minimum(counts, 1))[..., 0]
    with_ears = skin.flatten()
    np.maximum.at(with_ears, cells[ears], reach[ears])
    return smoothed(skin, 0.6), smoothed(cv2.dilate(with_ears.reshape(ROWS, COLUMNS), None), 1)


def _hanging(distance: Array, capsule: Capsule) -> Array:
    slack = np.maximum(DESCENTS - EQUATOR, 0) * TAPER * capsule.radius
    return np.where(
        DESCENTS > EQUATOR, np.maximum.accumulate((distance + slack) * (DESCENTS > EQUATOR - 0.1)) - slack, distance
    )


@dataclass(frozen=True)
class _Meridian:
    """A line from the crown down, on which a drawing shows the hair's outline."""

    bearing: float
    present: Array  # (ROWS,)
    thickness: Array  # (ROWS,) beyond hair that merely hangs


def _view_bearing(drawing: HairDrawing) -> float:
    return float(np.arctan2(*drawing.shot.towards_viewer[[0, 2]]))


def _meridians(drawing: HairDrawing, capsule: Capsule, skin: Array, hanging: Array) -> list[_Meridian]:
    found, facing = [], _view_bearing(drawing)
    for side in (-1, 1):
        bearing = (facing + side * np.pi / 2 + np.pi) % (2 * np.pi) - np.pi
        column = np.abs(BEARINGS - bearing).argmin()
        places = capsule.place(np.float32(bearing), DESCENTS, RAY)
        outside = skin[:, column, None] - 0.014 < RAY
        hair, hidden = (outside & (drawing.at(picture, places) > 0.5) for picture in (drawing.hair, drawing.hidden))
        last = len(RAY) - 1 - hair[:, ::-1].argmax(1)
        present, thickness = hair.sum(1) >= 2, RAY[last] - hanging[:, column]
        covered = ~present & ((hidden & (skin[:, column, None] + 0.008 > RAY)).sum(1) > 6) & (DESCENTS[:, 0] < EQUATOR)
        thickness = np.where(covered, UNDER_A_HAT, thickness)
        # Hair that runs off the page goes on a little.
        cut_off = present & hidden[np.arange(ROWS), np.minimum(last + 3, len(RAY) - 1)] & (DESCENTS[:, 0] < EQUATOR)
        thickness = np.where(cut_off, np.maximum(thickness, 1.5 * UNDER_A_HAT), thickness)
        present = (
            cv2.morphologyEx((present | covered).astype(np.uint8)[:, None], cv2.MORPH_CLOSE, np.ones((7, 1), np.uint8))[
                :, 0
            ]
            > 0
        )
        known = (hair.sum(1) >= 2) | covered
        thickness = (
            np.interp(np.arange(ROWS), np.flatnonzero(known), thickness[known]) if known.any() else 0 * thickness
        )
        found.append(_Meridian(bearing, present, thickness))
        if abs(facing) > TURNED:
            found.append(_Meridian(-bearing, present, thickness))
    return found


def _between(meridians: list[_Meridian]) -> tuple[Array, Array]:
    """Thickness and presence at every bearing."""
    nearness = np.array([np.exp(2.5 * (np.cos(BEARINGS - meridian.bearing) - 1)) for meridian in meridians])
    # A meridian through the face says nothing of the hair behind it.
    standing = np.array([np.where(DESCENTS[:, 0] > 1.1, 0.02 if abs(m.bearing) < 1.1 else 1, 1) for m in meridians])
    present, thickness = (
        np.array([getattr(meridian, name) for meridian in meridians]) for name in ("present", "thickness")
    )
    weights = ((present + 0.02) * standing).T
    thick = (weights * thickness.T) @ nearness / (weights @ nearness)
    unmeasured = (1 - nearness.max(0)) * smoothstep(0.2, 1.2, DESCENTS)
    thick *= 1 - (thick > 0) * unmeasured * np.where(np.abs(BEARINGS) < np.pi / 2, 0.6, 0.3)
    # Strands cannot follow a spike, and all bearings meet at the crown.
    thick = smoothed(np.minimum(thick, smoothed(thick, 3) + 0.006), 1)
    thick += smoothstep(0.45, 0, DESCENTS) * (thick.mean(1, keepdims=True) - thick)
    # The ends of long hair run smoothly from one side's length to the other's.
    ends = np.array([DESCENTS[meridian.present, 0].max(initial=0) for meridian in meridians])
    voices = standing[:, -1] * (0.3 + ends) ** 2
    loose = smoothstep(0.06, -0.06, DESCENTS - (voices * ends) @ nearness**0.7 / (voices @ nearness**0.7))
    loose = np.where(nearness.max(0) > 0.9, np.maximum(loose, present[nearness.argmax(0)].T), loose)
    on_skull = present.max(0)[:, None] * smoothstep(
        0, 0.3, present[:, DESCENTS[:, 0] < EQUATOR].mean(1) @ nearness / nearness.sum(0)
    )
    return thick, np.where(DESCENTS < EQUATOR, on_skull, loose)


def _carved(hull: Hull, drawing: HairDrawing) -> Array:
    """The outer surface, drawn in wherever it would show beyond the outline."""
    shares = np.linspace(1, 0, 9, dtype=np.float32)[:, None, None]
    steps = hull.skin + shares * (hull.outer - hull.skin)
    within = np.maximum(np.maximum(drawing.hair, drawing.hidden), drawing.shot.raster.triangle >= 0).astype(np.float32)
    fits = drawing.at(within, hull.surface(steps)) > 0.5
    return np.where(fits.any(0), np.take_along_axis(steps, fits.argmax(0)[None], 0)[0], hull.outer)


def _seen_cover(hull: Hull, drawing: HairDrawing) -> tuple[Array, Array]:
    """Where a drawing shows hair, and how well it shows each place."""
    places = hull.surface(np.array([hull.inner, (hull.inner + hull.outer) / 2, hull.outer]))
    value = drawing.at(drawing.hair, places).max(0)
    facing = unit(outward(BEARINGS, DESCENTS)) @ drawing.shot.towards_viewer
    weight = smoothstep(0.2, 0.55, facing) * (1 - drawing.at(drawing.hidden, places[1]) * (DESCENTS < EQUATOR + 0.3))
    if abs(_view_bearing(drawing)) > TURNED:
        borrowed = 0.9 * np.maximum(weight[:, ::-1] - weight, 0)
        value, weight = (value * weight + value[:, ::-1] * borrowed) / (weight + borrowed + 1e-6), weight + borrowed
    return value, weight


def hull_of(model: HeadModel, vertices: Array, drawings: list[HairDrawing]) -> Hull:
    capsule = Capsule.of(model, vertices)
    skin, with_ears = _head_distances(model, vertices, capsule)
    scalp = np.bincount(_cells(capsule, scalp_roots(model).anchors.on(vertices)), None, ROWS * COLUMNS).reshape(
        ROWS, COLUMNS
    )
    scalp = np.maximum(smoothstep(0.3, 0.6, smoothed(scalp > 0, 0.8)), DESCENTS < 0.7)
    hanging = _hanging(skin, capsule)
    meridians = [meridian for drawing in drawings for meridian in _meridians(drawing, capsule, skin, hanging)]
    thickness, present = _between(meridians)

    # Unseen hair is as long as its outline shows. If it reaches the temples, it goes on down to the nape.
    behind = smoothstep(1.0, 1.4, np.abs(BEARINGS))
    cropped = (
        scalp
        * (DESCENTS > 1.1)
        * smoothstep(0.4, 0.7, np.abs(BEARINGS))
        * smoothstep(0.2, 0.5, present[TEMPLES | (DESCENTS[:, 0] < 1.1)].mean(0) + present[TEMPLES].mean(0))
    )
    long = smoothstep(0.25, 0.55, present) * np.maximum(behind, scalp)
    expected = np.maximum(long, cropped)
    loose = smoothed(long * (DESCENTS > EQUATOR), 1.5)
    thickness = np.where(
        DESCENTS > EQUATOR,
        thickness * loose + (1 - loose) * np.clip(thickness, 0, 0.012) * smoothstep(2.7, 1.5, DESCENTS),
        thickness,
    )
    base = skin + (hanging - skin) * loose
    hull = Hull(capsule, skin, skin, np.maximum(base + thickness, skin + THINNEST), expected, scalp)

    outer = smoothed(np.min([_carved(hull, drawing) for drawing in drawings], axis=0), 0.8)
    outer = np.maximum(
        outer + (cv2.GaussianBlur(outer, (1, 13), 2.2) - outer) * smoothstep(0.012, 0.025, outer - skin),
        skin + THINNEST,
    )
    over_ears = smoothstep(-0.002, 0.003, smoothed(outer - with_ears, 1))
    inner = np.maximum(np.minimum(base, outer - 0.012), skin + over_ears * (with_ears - skin))
    inner = np.maximum(cv2.GaussianBlur(inner.astype(np.float32), (1, 13), 2.2) * loose + inner * (1 - loose), skin)
    hull = Hull(capsule, skin, np.minimum(inner, outer - THINNEST), outer, expected, scalp)
    values, weights = np.array([_seen_cover(hull, drawing) for drawing in drawings]).swapaxes(0, 1)
    # The top is seen edge-on, and a crest drawn there runs on over it.
    crest = drawings[0].at(drawings[0].hair, hull.surface(np.array([skin, (skin + outer) / 2]))).min(0)
    expected = np.maximum(expected, crest * smoothstep(1.0, 0.8, DESCENTS))
    doubt = np.maximum(1 - weights.sum(0), 0)
    cover = ((values * weights).sum(0) + doubt * expected) / (weights.sum(0) + doubt)
    return Hull(capsule, skin, hull.inner.astype(np.float32), outer, smoothed(cover, 0.6), scalp)
