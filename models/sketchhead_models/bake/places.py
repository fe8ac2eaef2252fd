"""Name the places on the skin: feature curves, landmarks and the encoder's other points."""

import cv2
import numpy as np
from scipy.spatial import cKDTree

from sketchhead.arrays import Array
from sketchhead.geometry import triangulate
from sketchhead.head import landmarks
from sketchhead.head.anchors import Anchors
from sketchhead.render.raster import rasterise
from sketchhead_models.bake.skin import Skin

LID_EDGE, LID_CREASE = (13352, 13353), (6874, 6873)
LIP_SEAM, UPPER_LIP_EDGE, LOWER_LIP_EDGE = (474, 7229), (466, 7222), (455, 7214)
NOSE_BRIDGE = (133, 134, 135, 131, 5063, 164, 201, 291, 5134, 294, 5054)
NOSE_BASE = (343, 7077, 7119)
NOSE_WING_TIP = 11673
EAR_RIM, EAR_LOBE = (12014, 12012), 12329
CHAINS = {
    "nose_wing": (11708, 7052, 11685, 11669, 7057, 7119, 7121),
    "nostril": (7068, 7064, 7043, 7124, 7084, 7085, 7088),
    "nose_underside": (312, 7074, 7092, 7149, 7141, 7108, 7088, 7080, 7099),
    "nose_side": (6942, 6941, 6975, 7048, 7050, 11708),
    "ear_fold": (12069, 12080, 12078, 12081, 12211, 12088, 12194, 12118, 12181, 12311),
    "ear_bowl": (12133, 12175, 12141, 12105, 12122, 12129, 12107, 12197, 12184, 12179),
}
# From under the jaw, over the face and crown, to the nape; None stands for the crown's vertices.
MIDLINE = (809, 797, 783, 5162, 724, 237, 5243, None, None, None, 5389, 941, 855, 857)
BROW = ((0.012, 0.015), (0.022, 0.0185), (0.034, 0.020), (0.045, 0.019), (0.054, 0.014))
# iBUG marks the upper edge of a high brow, where the encoder reads the middle of the drawn one.
IBUG_BROW = ((0.012, 0.024), (0.025, 0.0265), (0.039, 0.027), (0.05, 0.025), (0.058, 0.018))
JAW_INSETS = np.array([0.8, 1.6, 3, 5, 7.5, 10.5, 14, 18, 22, 27, 32, 37]) / 1000
# From ear to chin, the inset at the jawbone's edge. Artists draw that, not the flesh further under it.
JAWBONE = (0, 0, 1, 1, 2, 3, 4, 4, 4)
CURVE_POINTS = 13


class FrontView:
    """Finds the skin that lies behind places (x, y) of a front view."""

    PIXELS_PER_METRE, SIZE = 5000, 1800

    def __init__(self, vertices: Array, quads: Array) -> None:
        self.origin = np.array([0, vertices[:, 1].mean(), 0]) - self.SIZE / 2 / self.PIXELS_PER_METRE
        self.triangles = triangulate(quads)
        pixels = (vertices - self.origin) * self.PIXELS_PER_METRE
        self.raster = rasterise(pixels, self.triangles, self.SIZE, self.SIZE)

    def at(self, places: Array) -> Anchors:
        x, y = np.moveaxis(np.rint((places - self.origin[:2]) * self.PIXELS_PER_METRE), -1, 0)
        pixel = y.astype(int), x.astype(int)
        assert (self.raster.triangle[pixel] >= 0).all()
        return Anchors(self.triangles[self.raster.triangle[pixel]], self.raster.weights[pixel])

    def outline(self) -> Array:
        covered = (self.raster.triangle >= 0).astype(np.uint8)
        contour = max(cv2.findContours(covered, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)
        return contour[:, 0] / self.PIXELS_PER_METRE + self.origin[:2]


def halves(vertices: Array, loop: Array) -> tuple[Array, Array]:
    """The upper and lower arc of a loop, each running towards +x."""
    loop = np.roll(loop, -vertices[loop, 0].argmin())
    corner = vertices[loop, 0].argmax()
    arcs = loop[: corner + 1], np.r_[loop[0], loop[: corner - 1 : -1]]
    lower, upper = sorted(arcs, key=lambda arc: vertices[arc, 1].mean())
    return upper, lower


def lip_arcs(skin: Skin) -> dict[str, Array]:
    """Four chains of vertices across the mouth, right to left."""
    inner_upper, inner_lower = halves(skin.vertices, skin.loop(*LIP_SEAM))
    outer_upper = halves(skin.vertices, skin.loop(*UPPER_LIP_EDGE))[0]
    outer_lower = halves(skin.vertices, skin.loop(*LOWER_LIP_EDGE))[1]
    outer_lower[[0, -1]] = outer_upper[[0, -1]]
    return {"outer_upper_lip": outer_upper, "outer_lower_lip": outer_lower,
            "inner_upper_lip": inner_upper, "inner_lower_lip": inner_lower}  # fmt: skip


def _jaw_rows(skin: Skin, vertices: Array, eye_level: float) -> Anchors:
    """For each of the 17 jaw points, candidates from the frontal outline inwards."""
    ear, throat = vertices[skin.index[[12011, 783]]]
    centres = vertices[skin.outer_quads].mean(1)
    limit = np.interp(centres[:, 1], [throat[1], ear[1] - 0.055], [throat[2] - 0.004, ear[2] + 0.006])
    view = FrontView(vertices, skin.outer_quads[centres[:, 2] > limit])
    outline = view.outline()
    outline = outline[(outline[:, 0] >= 0) & (outline[:, 1] < eye_level - 0.003)]
    outline = outline[np.argsort(np.arctan2(outline[:, 0], eye_level - outline[:, 1]))]
    outline = outline[np.linspace(0, len(outline) - 1, 25).astype(int)]
    edge = Anchors.along(outline, np.arange(25), np.linspace(0, 1, 9)).on(outline)
    outward = landmarks.JAW_OUTWARD[8:] * (1, -1)
    # Rows stop short of the nose and lips, whose outline is not the jaw's.
    length = np.array([0.25, 0.3, 0.4, 0.55, 0.75, 0.9, 1, 1, 0.75])[:, None]
    insets = JAW_INSETS[0] + (JAW_INSETS - JAW_INSETS[0]) * length
    left = view.at(edge[:, None] - insets[..., None] * outward[:, None])
    return Anchors.join([left.renumbered(skin.twins)[:0:-1], left])


def _spread(skin: Skin, vertices: Array, taken: Array, ears: Array, count: int) -> Anchors:
    """Vertices of the left half, each as far as can be from all points so far."""
    free = skin.is_outer & (vertices[:, 0] > 0.012) & (skin.rings_from(skin.neck_edge()) > 0)
    free = np.flatnonzero(free & ~ears)
    distance = cKDTree(taken).query(vertices[free])[0]
    # The face gets them closer together than the skull.
    density = np.where(vertices[free, 2] > vertices[ears, 2].max(), 1.6, 1)
    chosen = []
    for _ in range(count):
        chosen.append(free[(distance * density).argmax()])
        distance = np.minimum(distance, np.linalg.norm(vertices[free] - vertices[chosen[-1]], axis=1))
    return Anchors.at_vertices(chosen)


def name_places(skin: Skin, vertices: Array, ears: Array, irises: Anchors) -> dict[str, Anchors]:
    """The anchors of a HeadModel, for `skin` in the shape `vertices`."""

    def along(chain: Array, fractions: Array) -> Anchors:
        return Anchors.along(vertices, chain, fractions)

    def twin(anchors: Anchors) -> Anchors:
        return anchors.renumbered(skin.twins)

    def numbered(numbers: tuple[int, ...]) -> Anchors:
        return Anchors.at_vertices(skin.index[list(numbers)])

    upper_lid, lower_lid = halves(skin.vertices, skin.loop(*LID_EDGE))
    eye_level = vertices[upper_lid[[0, -1]], 1].mean()
    chains = {name: skin.index[list(chain)] for name, chain in CHAINS.items()}
    chains |= {"upper_lid": upper_lid, "lower_lid": lower_lid}
    rim = skin.loop(*EAR_RIM)
    chains["ear_rim"] = rim[: np.linalg.norm(vertices[rim] - vertices[skin.index[EAR_LOBE]], axis=1).argmin() + 1]
    chains["lid_crease"] = halves(skin.vertices, skin.loop(*LID_CREASE))[0]
    left = {name: along(chain, np.linspace(0, 1, CURVE_POINTS)) for name, chain in chains.items()}
    lips = lip_arcs(skin)
    anchors = {name: along(arc, np.linspace(0, 1, 21)) for name, arc in lips.items()}
    anchors |= {f"left_{name}": curve for name, curve in left.items()}
    anchors |= {f"right_{name}": twin(curve) for name, curve in left.items()}
    rows = anchors["outline_rows"] = _jaw_rows(skin, vertices, eye_level)
    first = np.r_[JAWBONE, JAWBONE[-2::-1]]
    anchors["jaw_rows"] = rows[np.arange(17)[:, None], np.maximum(np.arange(len(JAW_INSETS)), first[:, None])]

    front = FrontView(vertices, skin.outer_quads)
    brow, ibug_brow = (front.at(np.array(line) + np.array([0, eye_level])) for line in (BROW, IBUG_BROW))
    anchors["ibug_brows"] = Anchors.join([twin(ibug_brow)[::-1], ibug_brow])
    eye = Anchors.join([left["upper_lid"][::4], left["lower_lid"][[8, 4]]])
    nose_base, wing, ear = numbered(NOSE_BASE), numbered((NOSE_WING_TIP,)), left["ear_rim"][[0, 2, 4, 7, 10, 12]]
    middle = np.flatnonzero(skin.is_outer & (skin.twins == np.arange(len(vertices))))
    bearing = np.arctan2(vertices[middle, 2] - vertices[ears, 2].mean(), vertices[middle, 1] - eye_level)
    crown = iter(middle[np.abs(bearing - np.radians([[25], [-8], [-45]])).argmin(1)])
    points = Anchors.join([
        rows[:, 0], twin(brow)[::-1], brow,
        along(skin.index[list(NOSE_BRIDGE)], np.linspace(0, 1, 4)), twin(nose_base)[:0:-1], nose_base,
        twin(eye)[[3, 2, 1, 0, 5, 4]], eye,
        *(along(lips[name], fractions) for name, fractions in landmarks.LIP_FRACTIONS.items()),
        irises, twin(wing), wing, twin(ear), ear,
        Anchors.at_vertices([skin.index[n] if n else next(crown) for n in MIDLINE]),
    ])  # fmt: skip
    on_skin = points[(points.corners < len(vertices)).all(1)]
    spread = _spread(skin, vertices, on_skin.on(vertices), ears, (landmarks.COUNT - len(points)) // 2)
    return anchors | {"points": Anchors.join([points, twin(spread), spread])}
