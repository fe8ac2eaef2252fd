"""A line drawing of a head, in which each line knows what it stands for."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.fit.basis import points_in_view
from sketchhead.geometry import lengths, triangulate
from sketchhead.hair.strands import Strands
from sketchhead.head import landmarks
from sketchhead.head.anchors import Anchors
from sketchhead.head.head import Head
from sketchhead.head.model import MATERIALS, SIDES, HeadModel
from sketchhead.head.texels import sample, texels, vertex_uv
from sketchhead.look.maps import blurred
from sketchhead.render.camera import Camera
from sketchhead.render.raster import Raster, rasterise
from sketchhead.render.silhouette import silhouettes

SIZE = 512  # pixels across the longer side of the picture that lines are found in; masks have half as many
WIDTH = 2  # of a line, in those pixels
OUTLINE, FEATURE, CREASE, HAIR, BEARD, STRAND = "outline", "feature", "crease", "hair", "beard", "strand"
JAW = "jaw"
CURVES = (
    *(
        f"{side}_{part}"
        for side in SIDES
        for part in ("upper_lid", "lower_lid", "nose_wing", "nose_underside", "ear_bowl")
    ),
    "outer_upper_lip",
    "inner_upper_lip",
    "inner_lower_lip",
    "outer_lower_lip",
)
CLEAR_FOLD, CLEAR_CREASE = 0.007, 0.0006  # metres of depth that make an outline, or a wrinkle, worth drawing
SHORTEST = 7  # pixels
SMALLEST_PATCH = 120  # pixels of hair that get an outline
STRANDS_DRAWN = 45


@dataclass(frozen=True)
class Line:
    kind: str
    pixels: Array  # (P, 2)
    anchors: Anchors | None = None  # (P,) for a line on the skin or the eyes


@dataclass(frozen=True)
class Lines:
    camera: Camera  # the one asked for, at SIZE
    lines: list[Line]
    raster: Raster  # at half that size
    hair: Array  # where it shows, from 0 to 1, at half that size
    beard: Array

    def drawn(self, size: int = SIZE, kinds: tuple[str, ...] | None = None) -> Array:
        return draw_lines(
            [line.pixels for line in self.lines if kinds is None or line.kind in kinds], self.camera, size
        )

    @cached_property
    def on_head(self) -> Array:
        """Flags at full size."""
        return cv2.resize((self.raster.triangle >= 0).astype(np.float32), (self.camera.width, self.camera.height)) > 0.5

    def at(self, picture: Array, pixels: Array) -> Array:
        return sample(picture, pixels[..., :2] / 2 - 0.25)


def draw_lines(polylines: list[Array], camera: Camera, size: int = SIZE) -> Array:
    """Black on white, `size` pixels across, for lines in the pixels of a `camera` of SIZE."""
    larger = camera.resized(size / SIZE)
    page = np.full((larger.height, larger.width), 255, np.uint8)
    fixed = [np.rint(16 * ((line + 0.5) * size / SIZE - 0.5)).astype(np.int32) for line in polylines]
    for dot in (line[0] for line in fixed if np.ptp(line, axis=0).max() < 32):
        cv2.circle(page, dot.tolist(), 16 * WIDTH * size // SIZE, 0, cv2.FILLED, cv2.LINE_AA, 4)
    return cv2.polylines(page, fixed, False, 0, max(1, round(WIDTH * size / SIZE) - 1), cv2.LINE_AA, 4)


def at_line_size(camera: Camera) -> Camera:
    return camera.resized(SIZE / max(camera.width, camera.height))


@cache
def solid_triangles(model: HeadModel, lined: bool = True) -> Array:
    """The skin and eyeballs and, if it is to be `lined`, what keeps the far side from showing through the mouth."""
    eyes = (model.regions["left_eye"] | model.regions["right_eye"])[model.quads[:, 0]]
    return triangulate(
        np.r_[model.outer_quads, model.quads[eyes | lined & (model.quad_materials == MATERIALS.index("mouth"))]]
    )


@cache
def _irises(model: HeadModel) -> list[Anchors]:
    rim = np.intersect1d(*(model.quads[model.quad_materials == MATERIALS.index(name)] for name in ("iris", "sclera")))
    rings = []
    for side in SIDES:
        ring = rim[model.regions[f"{side}_eye"][rim]]
        x, y, _ = (model.flame.template[ring] - model.flame.template[ring].mean(0)).T
        rings.append(Anchors.at_vertices(np.resize(ring[np.argsort(np.arctan2(y, x))], len(ring) + 1)))
    return rings


def brow_line(head: Head, brow: Strands) -> Anchors:
    """The line through the middle of its roots."""
    places = brow.roots.on(head.vertices)
    groups = np.array_split(np.argsort(np.abs(places[:, 0])), min(9, len(places)))
    return brow.roots[[group[lengths(places[group] - places[group].mean(0)).argmin()] for group in groups]]


def _jaw(head: Head, camera: Camera) -> Anchors:
    """From the front its whole edge, and from the side the near half."""
    facing = -camera.view_from_head[2, :3]
    knots = points_in_view(head.model, head.vertices, np.eye(3), "outline_rows" if abs(facing[0]) < 0.3 else "jaw_rows")
    first, last = (4, 12) if abs(facing[0]) < 0.3 else (8, 14) if facing[0] > 0 else (2, 8)
    uv = knots[landmarks.JAW].on(vertex_uv(head.model))
    return texels(head.model).at(
        np.stack([np.interp(np.linspace(first, last, 60), np.arange(len(uv)), axis) for axis in uv.T], axis=1)
    )


def _creases(head: Head) -> list[Anchors]:
    if head.displacement is None:
        return []
    deep = (head.displacement < -CLEAR_CREASE).astype(np.uint8)
    contours = [c[:, 0] for c in cv2.findContours(deep, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0] if len(c) > 5]
    uv = [(np.r_[contour[::2], contour[:1]] + 0.5) / len(deep) * (1, -1) + (0, 1) for contour in contours]
    return [texels(head.model).at(line) for line in uv]


def in_front(places: Array, raster: Raster) -> Array:
    """Which `places` (..., 3), in the pixels of SIZE, the head does not hide."""
    return places[..., 2] > sample(np.maximum(raster.depth, -1e3), places[..., :2] / 2 - 0.25) - 0.002


def coverage(head: Head, hair: list[Strands], camera: Camera, raster: Raster) -> tuple[Array, Array, list[Array]]:
    """Where these strands show, where they lie in front of the skin, and some of the outer ones."""
    height, width = raster.depth.shape
    area, shown = np.zeros(height * width), []
    for strands in hair:
        places = camera.project(strands.points(head.neutral, head.vertices))
        # Each segment counts at a place of its own along it, which evens out the gaps between points.
        steps = np.diff(places, axis=1)
        spots = places[:, :-1] + steps * strands.quirks[:, None, None]
        x, y = (np.rint(spots[..., n] / 2 - 0.25).astype(np.int32) for n in range(2))
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        cell = np.where(inside, y * width + x, 0)
        seen = inside & (spots[..., 2] > raster.depth.take(cell) - 0.002)
        thickness = strands.radii[:, None] * camera.magnification(-places[:, :1, 2])
        area += np.bincount(cell.ravel(), (seen * lengths(steps[..., :2]) * thickness).ravel(), len(area))
        outer = np.flatnonzero((strands.exposure[:, strands.exposure.shape[1] // 2] > 0.55) & (strands.quirks < 0.012))
        shown += [piece for n in outer[:STRANDS_DRAWN] for piece in _pieces(places[n, :-1, :2], seen[n], 40)[0]]
    area, skin = (
        area.reshape(height, width).astype(np.float32),
        cv2.erode((raster.triangle >= 0).astype(np.float32), None),
    )
    cover, over = (
        1 - np.exp(-2.2 * a) for a in (blurred(area, 0.9), blurred(area * skin, 1.5) / (blurred(skin, 1.5) + 1e-3))
    )
    return cv2.morphologyEx(cover, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))), over, shown


def _pieces(pixels: Array, shown: Array, shortest: float = SHORTEST) -> tuple[list[Array], list[slice]]:
    """The runs of a line that are `shown` and long enough to draw."""
    ends = np.flatnonzero(np.diff(shown, prepend=False, append=False)).reshape(-1, 2)
    along = np.r_[0, lengths(np.diff(pixels, axis=0)).cumsum()]
    runs = [slice(first, last) for first, last in ends if along[last - 1] - along[first] >= shortest]
    return [pixels[run] for run in runs], runs


def _edges(cover: Array, kind: str, taken: Array) -> list[Line]:
    """The outline of `cover`, but for where it runs along a line that is `taken` by the skin."""
    fine = (cv2.resize(blurred(cover, 1.3), taken.shape[::-1]) > 0.5).astype(np.uint8)
    lines = []
    for contour in cv2.findContours(fine, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        if cv2.contourArea(contour) > SMALLEST_PATCH:
            contour = np.roll(contour, -contour[:, 0, 1].argmax(), axis=0)  # so that it starts and ends at the bottom
            loop = np.r_[contour[-4:, 0], contour[:, 0], contour[:7, 0]].astype(np.float32)
            pixels = cv2.blur(loop, (1, 7))[4:-4:3]
            lines += [Line(kind, piece) for piece in _pieces(pixels, sample(taken, pixels) < 0.5, 2 * SHORTEST)[0]]
    return lines


def skin_lines(head: Head, camera: Camera, raster: Raster, cover: Array) -> list[Line]:
    """The lines of skin and eyes that neither the head nor hair's `cover` hides."""
    model, vertices = head.model, head.vertices
    features = [model.anchors[name] for name in CURVES] + _irises(model)
    brows = [head.groom.strands.get(f"{side}_brow") for side in SIDES] if head.groom else []
    features += (
        [brow_line(head, brow) for brow in brows if brow]
        if head.groom
        else [model.anchors["points"][own] for own in (landmarks.RIGHT_BROW, landmarks.LEFT_BROW)]
    )
    chains = [(OUTLINE, chain) for chain in silhouettes(model, vertices, camera)]
    chains += (
        [(FEATURE, chain) for chain in features]
        + [(CREASE, chain) for chain in _creases(head)]
        + [(JAW, _jaw(head, camera))]
    )
    everything, farthest = Anchors.join([chain for _, chain in chains]), cv2.erode(np.maximum(raster.depth, -1e3), None)
    places = camera.project(everything.on(vertices))
    x, y = np.clip(np.rint(places[:, :2] / 2 - 0.25), 0, np.array(farthest.shape[::-1]) - 1).astype(int).T
    steps, folds, bare = (
        places[:, 2] - farthest[y, x],
        places[:, 2] - cv2.erode(farthest, None)[y, x],
        cover[y, x] < 0.8,
    )
    # Lids and lips have lines of their own.
    clutter = (
        everything.on(np.c_[model.regions["left_lid_hug"] + model.regions["right_lid_hug"] + model.regions["rims"]])[
            :, 0
        ]
        > 0.3
    )
    lines, start = list[Line](), 0
    for kind, chain in chains:
        own = slice(start, start := start + len(chain))
        shown = (
            (folds[own] > CLEAR_FOLD) & (steps[own] > -0.001) & ~(clutter[own] & (steps[own] < 1))
            if kind == OUTLINE
            else steps[own] > -0.0003
        )
        if kind == JAW:
            # It stands in for the outline where chin and neck run together.
            outlines = draw_lines([line.pixels for line in lines if line.kind == OUTLINE], camera)
            kind, shown = FEATURE, shown & (sample(cv2.erode(outlines, None, iterations=5), places[own, :2]) > 128)
        pieces, runs = _pieces(places[own, :2], shown & bare[own], 3 if kind == CREASE else SHORTEST)
        lines += [Line(kind, piece, chain[run]) for piece, run in zip(pieces, runs, strict=True)]
    return lines


def depth_of(head: Head, camera: Camera) -> Raster:
    half = camera.resized(0.5)
    return rasterise(half.project(head.vertices), solid_triangles(head.model), half.height, half.width)


@lru_cache(maxsize=2)
def lines_of(head: Head, camera: Camera) -> Lines:
    camera = at_line_size(camera)
    raster = depth_of(head, camera)
    grown = head.groom.strands if head.groom else {}
    (hair, hair_over, strands), (beard, beard_over, _) = (
        coverage(head, [grown[name] for name in names if name in grown], camera, raster)
        for names in (("scalp",), ("beard", "moustache"))
    )
    lines = skin_lines(head, camera, raster, np.maximum(hair_over, beard_over))
    outlines = draw_lines([line.pixels for line in lines if line.kind == OUTLINE], camera)
    taken = cv2.dilate((outlines < 128).astype(np.float32), None, iterations=2)
    lines += _edges(hair, HAIR, taken) + _edges(beard, BEARD, taken) + [Line(STRAND, strand) for strand in strands]
    return Lines(camera, lines, raster, hair, beard)
