"""The lines that an artist would draw of a head from one side, and the ink nearest to them."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.fit.basis import points_in_view
from sketchhead.fit.solve import Cameras
from sketchhead.fit.view import SIZE, View
from sketchhead.geometry import unit
from sketchhead.head import landmarks
from sketchhead.head.anchors import Anchors
from sketchhead.head.flame import ROOT
from sketchhead.head.model import SIDES, HeadModel
from sketchhead.render.raster import rasterise

# For each feature curve: the samples that are followed, how often an artist draws that line, and
# the neighbour whose ink it must leave alone.
CURVES: dict[str, tuple[slice, float, str | None]] = {
    **{f"{side}_upper_lid": (slice(1, 12, 2), 1.0, f"{side}_lower_lid") for side in SIDES},
    **{f"{side}_lower_lid": (slice(3, 10, 3), 0.4, f"{side}_upper_lid") for side in SIDES},
    **{f"{side}_nose_wing": (slice(3, 10, 3), 0.5, None) for side in SIDES},
    **{f"{side}_ear_rim": (slice(1, 12, 2), 0.3, f"{side}_ear_bowl") for side in SIDES},
    "inner_upper_lip": (slice(2, 19, 2), 1.0, None),
    "inner_lower_lip": (slice(4, 17, 3), 0.7, None),
    "outer_upper_lip": (slice(4, 17, 2), 0.3, "inner_upper_lip"),
    "outer_lower_lip": (slice(4, 17, 3), 0.3, "inner_lower_lip"),
}
JAW_SAMPLES = np.arange(2, 15)
OUTLINE_SPACING = 7  # view pixels between samples of the silhouette
# Held tightly, lines that cross stray strokes or repeat each other would make lumps.
OUTLINE_SLACK, JAW_SLACK, DOUBTFUL_SLACK = 1.4, 0.45, 1.0
STUDIED_SLACK = 2.4  # for both of the first two, where the drawn jaw and the outline may be different lines
DEPTH_MAP = 128  # pixels across the picture that tells what is hidden
REACH = np.arange(-20, 21, dtype=np.float32)  # view pixels searched on either side of a line
ALONG, RUN = np.array([-1, 0, 1]), 3.0
CORNERS = [36, 39, 42, 45, 48, 54]
NO_LINE = 0.012  # the strength of ink at which a line is as likely there as not


@dataclass(frozen=True)
class Lines:
    anchors: Anchors  # (N,)
    normals: Array  # (N, 2) across each line, in the picture
    odds: Array  # (N,) that it is drawn
    slack: Array  # (N,) pixels that it may always miss by
    lengths: Array  # (N,) pixels that it runs on to either side; none at a corner
    neighbours: Array  # (N,) signed pixels along the normal to another line, or infinity


@dataclass(frozen=True)
class _Features:
    """Every sample of CURVES."""

    triples: Anchors  # (N, 3) between the places before and after it
    odds: Array
    neighbours: Anchors
    alone: Array


@cache
def _features(model: HeadModel) -> _Features:
    triples, odds, neighbours, alone = [], [], [], []
    for name, (samples, chance, neighbour) in CURVES.items():
        numbers = np.arange(len(model.anchors[name]))[samples]
        triples.append(model.anchors[name][numbers[:, None] + ALONG])
        neighbours.append(model.anchors[neighbour or name][numbers])
        odds += [chance] * len(numbers)
        alone += [not neighbour] * len(numbers)
    return _Features(Anchors.join(triples), np.array(odds), Anchors.join(neighbours), np.array(alone))


def _across(tangents: Array) -> Array:
    return unit(tangents[:, ::-1] * (1, -1))


@cache
def _outline_edges(model: HeadModel) -> tuple[Anchors, Array]:
    """The middles of all but those of the neck, lids and ears, and the quads (2, E) beside them."""
    (edges, beside), regions = model.outer_edges, model.regions
    apart = regions["left_lid_hug"] + regions["right_lid_hug"] + regions["ears"]
    kept = ((model.flame.skin_weights[:, ROOT] < 0.15) & (apart == 0))[edges[:, 0]]
    return Anchors(edges[kept][:, [0, 1, 0]], np.tile(floats([0.5, 0.5, 0]), (kept.sum(), 1))), beside[kept].T.copy()


def _silhouette(model: HeadModel, pixels: Array, facing: Array) -> tuple[Anchors, Array]:
    """The middle of each edge where the skin turns away, and its normal in the picture."""
    middles, beside = _outline_edges(model)
    middles = middles.take(np.flatnonzero(facing.take(beside[0]) != facing.take(beside[1])))
    ends = pixels.take(middles.corners, axis=0)
    return middles, _across(ends[:, 1, :2] - ends[:, 0, :2])


def drawn_lines(
    model: HeadModel, vertices: Array, points: Anchors, camera: Cameras, view: View, freehand: bool
) -> Lines:
    """The visible, uncovered lines of the head `vertices`, whose `points` are those in this view."""
    pixels = vertices @ (camera.scale * camera.rotation.T * (1, -1, 1))
    pixels[:, 0] += camera.shift[0]
    pixels[:, 1] += camera.shift[1]
    shrink = DEPTH_MAP / SIZE
    x, y = pixels.T[:2].take(model.outer_quads.T, axis=1)
    facing = (x[2] - x[0]) * (y[3] - y[1]) < (y[2] - y[0]) * (x[3] - x[1])
    triangles = model.outer_triangles.compress(facing.repeat(2), axis=0)
    farthest = cv2.erode(rasterise(pixels * shrink, triangles, DEPTH_MAP, DEPTH_MAP).depth, None)

    def behind(anchors: Anchors) -> tuple[Array, Array]:
        """How far each place lies in front of the deepest surface beside it, and its pixels."""
        places = anchors.on(pixels)
        cells = np.rint(places[..., :2] * shrink).clip(0, DEPTH_MAP - 1).astype(int)
        return places[..., 2] - farthest[cells[..., 1], cells[..., 0]] / shrink, places[..., :2]

    outline_slack, jaw_slack = (OUTLINE_SLACK, JAW_SLACK) if freehand else (STUDIED_SLACK, STUDIED_SLACK)
    outline, normals = _silhouette(model, pixels, facing)
    step, places = behind(outline)
    # Small folds inside the face have an outline too, but nobody draws it.
    clear = np.flatnonzero(step > 0.012 * camera.scale)
    cells = np.rint(places[clear] / OUTLINE_SPACING) @ (1, SIZE)
    chosen = clear[np.unique(cells, return_index=True)[1]]
    anchors = [outline[chosen]]
    columns: list[tuple[Array, ...]] = [
        (
            normals[chosen],
            np.ones(len(chosen)),
            np.full(len(chosen), outline_slack),
            np.full(len(chosen), RUN),
            np.full(len(chosen), np.inf),
        )
    ]

    # A freehand jaw from the front is the outline itself; a studied or turned one is the edge of the bone.
    turned = abs(camera.rotation[0, 2]) > 0.3
    jaw = points_in_view(model, vertices, camera.rotation, "outline_rows") if freehand and not turned else points
    features = _features(model)
    curves = Anchors.join([features.triples, jaw[JAW_SAMPLES[:, None] + ALONG]])
    step, places = behind(curves)
    normals = _across(places[:, 2] - places[:, 0])
    gaps = (
        (features.neighbours.on(pixels)[:, :2] - places[: len(features.odds), 1]) * normals[: len(features.odds)]
    ).sum(1)
    on_jaw, seen = np.ones(len(JAW_SAMPLES)), step[:, 1] > -0.002 * camera.scale
    anchors.append(curves[seen, 1])
    curve_columns = (
        normals,
        np.concatenate([features.odds, on_jaw * (0.3 if turned else 1)]),
        np.concatenate([DOUBTFUL_SLACK * (features.odds < 1), on_jaw * jaw_slack]),
        np.full(len(seen), RUN),
        np.concatenate([np.where(features.alone, np.inf, gaps), on_jaw * np.inf]),
    )
    columns.append(tuple(column[seen] for column in curve_columns))

    # Corners slide along the line that joins them.
    corners = model.anchors["points"][CORNERS]
    step, places = behind(corners)
    inwards = places[np.arange(len(CORNERS)) ^ 1] - places
    seen = (step > -0.002 * camera.scale) & (abs(camera.rotation[0, 2]) < 0.6)
    gaps = 0.3 * np.linalg.norm(inwards[seen], axis=1)
    anchors.append(corners[seen])
    columns.append((unit(inwards[seen]), np.ones(len(gaps)), 0 * gaps, 0 * gaps, gaps))

    joined, (normals, chances, slacks, lengths, gaps) = (
        Anchors.join(anchors),
        map(np.concatenate, zip(*columns, strict=True)),
    )
    return Lines(joined, normals, chances * _bare(view, joined.on(pixels)[:, :2]), slacks, lengths, gaps)


def _bare(view: View, places: Array) -> Array:
    """Hair ends at the jaw in many drawings, but it hides the skull and ears that it lies on."""
    below_eyes = places[:, 1] > view.points[landmarks.EYES, 1].mean() - 0.04 * SIZE
    limit = np.where(below_eyes, 0.9, 0.45)
    hidden = np.where(below_eyes | view.skull_is_drawn, view.covered(places), 1)
    return np.clip(2 * (1 - hidden / limit), 0, 1)


def nearest_ink(ink: Array, places: Array, lines: Lines, sigma: Array) -> tuple[Array, Array]:
    """How far (N,) along its normal each of `places` is from a drawn line, and how sure that is.

    `sigma` (N,) says how far off each is thought to be.
    """
    tangents = lines.normals[:, ::-1] * (-1, 1) * lines.lengths[:, None]
    middles = floats(places.T[:, :, None] + ALONG * tangents.T[:, :, None])
    x, y = (middles[..., None] + REACH * floats(lines.normals.T)[:, :, None, None]).reshape(2, -1, len(REACH))
    profiles = cv2.remap(ink, x, y, cv2.INTER_LINEAR)
    narrow, wide = (cv2.GaussianBlur(profiles, (4 * size + 1, 1), size) for size in (1, 4))
    ridges = np.maximum(narrow - wide, 0).reshape(len(places), len(ALONG), -1)
    # A line goes on to both sides; a dot or a crossing stroke does not.
    strength = 0.7 * ridges.min(1) + 0.3 * ridges.mean(1)
    strength /= max(np.sort(strength.max(1))[3 * (len(strength) - 1) // 4], 0.02)
    likelihood = strength * np.exp(-0.5 * np.square(REACH / sigma[:, None]))
    gaps = lines.neighbours[:, None]
    likelihood *= (np.sign(gaps) * REACH < 0.5 * np.abs(gaps)) | (np.abs(gaps) < 2)
    best = likelihood.argmax(1)
    near_best = np.abs(REACH - REACH[best, None]) <= 2
    own = (likelihood * near_best).sum(1)
    distance = (likelihood * near_best) @ REACH / (own + 1e-9)
    sureness = own * lines.odds / (likelihood.sum(1) * lines.odds + NO_LINE * 2.5 * sigma + 1e-9)
    return distance, sureness
