"""Put skin, inner parts, shape keys and rig together as a HeadModel."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from sketchhead.arrays import Array
from sketchhead.geometry import similarity, smoothstep, unit, vertex_normals
from sketchhead.head import flame, interior, landmarks
from sketchhead.head.anchors import Anchors
from sketchhead.head.model import MATERIALS, SIDES, HeadModel
from sketchhead.rotation import from_degrees
from sketchhead_models.bake import parts, places, prior, warps
from sketchhead_models.bake.makehuman import MakeHuman
from sketchhead_models.bake.parts import Part
from sketchhead_models.bake.skin import Skin
from sketchhead_models.bake.unwrap import BOTTOM, unwrap

EYE_RADIUS = 0.0148  # what MakeHuman's lids are shaped for
GAZE_DEGREES = {"Up": (0, -15), "Down": (0, 22), "Out": (28, 0), "In": (-28, 0)}  # left eye's yaw, pitch
UPPER_BITE, LOWER_BITE = (0, -0.0012, -0.0075), (0, 0.0004, -0.0102)  # from where the lips meet
# How much the prior trusts each source beside the scans, which hold adults only.
POPULATION_SPREAD, FEATURE_SPREAD = 0.6, 0.07


def bake_head(anny_data: Path, ict_path: Path) -> HeadModel:
    body = MakeHuman.load(anny_data)
    skin = Skin.cut(body)
    ears = body.painted("ears")[skin.source] > 0.5
    ears &= ears[skin.twins]
    face = np.flatnonzero(skin.is_outer & (skin.vertices[:, 2] > 0.1) & (skin.vertices[:, 1] < 0.79))
    shape, offsets = _learn_identity(body, skin, ears, face, ict_path)
    shape -= shape[skin.neck_edge()].mean(0)
    importance = np.where(ears | ~skin.is_outer, 0.25, 1)
    modes, coefficients = prior.principal_modes(offsets, shape, face, importance)
    scanned = coefficients[: prior.SCAN_MODES]

    named = _build_parts(body, skin, shape, ears)
    whole = Part.join(list(named.values()))
    owner = np.repeat(list(named), [len(part.vertices) for part in named.values()])
    template = whole.vertices
    irises = Anchors.at_vertices([np.flatnonzero(owner == f"{side}_eye")[0] for side in SIDES])
    anchors = places.name_places(skin, shape, ears, irises)
    regions = _regions(body, skin, template, owner, anchors, ears)
    names, keys = _shape_keys(body, skin, template, owner)
    regressor, weights = _rig(skin, template, owner, keys[names.index("jawOpen")], ears)
    uv, uv_quads = np.unique(whole.uv.reshape(-1, 2).round(6), axis=0, return_inverse=True)
    twins = np.r_[
        skin.twins, len(shape) + cKDTree(template[len(shape) :]).query(template[len(shape) :] * (-1, 1, 1))[1]
    ]
    modes = np.pad(modes, ((0, 0), (0, len(template) - len(shape)), (0, 0)))
    decoder = flame.Flame(template, modes, keys, np.zeros((36, *template.shape)), regressor, weights)
    model = HeadModel(
        decoder, np.array(names), whole.quads, whole.materials, uv, uv_quads.reshape(-1, 4), twins,
        _fields(template, skin, anchors), scanned.T @ scanned, anchors, regions,
    )  # fmt: skip
    keys = interior.refit_keys(model, template)
    return replace(model, flame=replace(decoder, identity=interior.carry(model, modes), expression=keys))


def _fields(vertices: Array, skin: Skin, anchors: dict[str, Anchors]) -> Array:
    features = anchors["points"][np.r_[6:11, 27:68, 70:84]].on(vertices)
    half = np.flatnonzero(skin.is_outer & (skin.vertices[:, 0] >= 0))
    # One sample to a cell, or the dense ears would claim most of the modes.
    cells = np.unique(np.rint(vertices[half] / 0.003), axis=0, return_index=True)[1]
    return warps.smooth_fields(vertices, half[cells], features)


def _learn_identity(body: MakeHuman, skin: Skin, ears: Array, face: Array, ict_path: Path) -> tuple[Array, Array]:
    """The mean skin (V, 3), and offsets (K, V, 3) whose covariance is the prior's."""
    anchors = places.name_places(skin, skin.vertices, ears, Anchors.at_vertices([0, 0]))
    features = prior.feature_targets(body, skin)
    population = prior.population_offsets(body, skin, face)
    smooth = warps.symmetric_offsets(_fields(skin.vertices, skin, anchors))
    dictionary = np.r_[0.4 * features, 2 * population, smooth]
    trust = np.where(ears, 0.15, 1.0) * skin.is_outer
    for start in (places.LID_EDGE, places.LIP_SEAM):
        loop = skin.loop(*start)
        trust[skin.rings_from(np.r_[loop, skin.twins[loop]]) < 2] *= 0.3
    shape, scanned = prior.fit_scans(ict_path, skin, dictionary, anchors["points"], trust)
    offsets = np.r_[scanned, POPULATION_SPREAD * population, FEATURE_SPREAD * features]
    return _shut_lips(skin, shape, anchors), _shut_lips(skin, offsets, anchors)


def _shut_lips(skin: Skin, shapes: Array, anchors: dict[str, Anchors]) -> Array:
    """`shapes` (..., V, 3) with the lips touching: opening the mouth is for expressions."""
    upper, lower = anchors["inner_upper_lip"], anchors["inner_lower_lip"]
    arcs = places.lip_arcs(skin)
    from_upper, from_lower = (skin.rings_from(arcs[f"inner_{lip}_lip"]) for lip in ("upper", "lower"))
    share = np.sign(from_upper - from_lower) * smoothstep(6, 0, np.minimum(from_upper, from_lower)) / 2
    nearby = np.exp(-np.square((skin.vertices[:, :1] - upper.on(skin.vertices)[:, 0]) / 0.002)) + 1e-12
    gap = (upper.on(shapes) - lower.on(shapes))[..., 1]
    shut = shapes.copy()
    shut[..., 1] += share * (gap @ (nearby / nearby.sum(1, keepdims=True)).T)
    return shut


def _unit_square(uv: Array) -> Array:
    low, high = uv.min((0, 1)), uv.max((0, 1))
    return (uv - low) / (high - low)


def _tucked(points: Array, lips: Array) -> Array:
    """The back of the mouth made shallower and shorter, to stay inside a slim throat."""
    across, up, forward = (points - lips).T
    lift = 0.65 * np.maximum(-up - 0.006, 0) * smoothstep(-0.02, -0.05, forward)
    narrowing = 0.25 * across * smoothstep(-0.045, -0.08, forward)
    return points + np.c_[-narrowing, lift, 0.6 * np.maximum(-forward - 0.055, 0)]


def _build_parts(body: MakeHuman, skin: Skin, shape: Array, ears: Array) -> dict[str, Part]:
    lid = skin.loop(*places.LID_EDGE)
    scale = np.ptp(shape[lid, 0]) / np.ptp(skin.vertices[lid, 0])
    centre = body.vertices[body.group("joint-l-eye")].mean(0)
    centre = shape[lid].mean(0) + scale * (centre - skin.vertices[lid].mean(0))
    eye = parts.eyeball(centre, scale * EYE_RADIUS)

    uv = skin.body_uv.copy()
    uv[skin.lining == 0] = unwrap(skin, shape, centre * (0, 1, 1), ears)
    for lining, box in (
        (1, (0.34, 0, 0.14, BOTTOM)),
        (2, (0.48, 0, 0.07, BOTTOM / 2)),
        (3, (0.48, BOTTOM / 2, 0.07, BOTTOM / 2)),
    ):
        inside = skin.lining == lining
        uv[inside] = Part(shape, skin.quads, inside, _unit_square(uv[inside])).placed(*box).uv
    materials = np.where(skin.lining == 0, MATERIALS.index("skin"), MATERIALS.index("mouth"))

    lips = skin.index[[474, 493]]
    seam = shape[lips].mean(0)
    source, quads = np.unique(body.quads["helper-tongue"], return_inverse=True)
    tongue = Part(
        (body.vertices[source] - skin.vertices[lips].mean(0)) * (0.86, 0.9, 0.92) + seam - (0, 0.001, 0.004),
        quads.reshape(-1, 4),
        np.full(quads.size // 4, MATERIALS.index("tongue")),
        _unit_square(body.uv[body.uv_quads["helper-tongue"]]),
    )
    shape = shape.copy()
    mouth, right, left = (np.setdiff1d(skin.quads[skin.lining == n], skin.outer_quads) for n in (1, 2, 3))
    shape[mouth] = _tucked(shape[mouth], seam)
    # A socket's lining hides inside its eyeball, where a thin lid cannot reach it.
    for socket, middle in ((right, centre * (-1, 1, 1)), (left, centre)):
        shape[socket] = middle + 0.9 * scale * EYE_RADIUS * unit(shape[socket] - middle)
    tongue = replace(tongue, vertices=_tucked(tongue.vertices, seam))
    return {
        "skin": Part(shape, skin.quads, materials, uv),
        "right_eye": eye.mirrored().placed(0, 0, BOTTOM, BOTTOM),
        "left_eye": eye.placed(BOTTOM, 0, BOTTOM, BOTTOM),
        "upper_teeth": parts.jaw_set(seam + UPPER_BITE, upper=True).placed(0.55, BOTTOM / 2, 0.33, BOTTOM / 2),
        "lower_teeth": parts.jaw_set(seam + LOWER_BITE, upper=False).placed(0.55, 0, 0.33, BOTTOM / 2),
        "tongue": tongue.placed(0.88, 0, 0.12, BOTTOM),
    }


def _regions(
    body: MakeHuman, skin: Skin, template: Array, owner: Array, anchors: dict[str, Anchors], ears: Array
) -> dict[str, Array]:
    shape, points = template[owner == "skin"], anchors["points"].on(template)
    from_lid = skin.rings_from(skin.loop(*places.LID_EDGE))
    from_seam = skin.rings_from(skin.loop(*places.LIP_SEAM))
    in_socket = np.isin(np.arange(len(shape)), skin.quads[skin.lining == 3])
    left = {"lid_edge": from_lid == 0, "lids": (from_lid < 10) | in_socket}
    left["lid_hug"] = np.where(in_socket, 1, smoothstep(8, 1, from_lid))
    from_teeth = cKDTree(template[np.isin(owner, ["upper_teeth", "lower_teeth"])]).query(shape)[0]
    forward = vertex_normals(shape, skin.outer_quads)[:, 2] > -0.1
    below_nose = shape[:, 1] < points[landmarks.NOSE_BASE, 1] - 0.002
    on_skin = {f"left_{name}": weights for name, weights in left.items()}
    on_skin |= {f"right_{name}": weights[skin.twins] for name, weights in left.items()}
    on_skin |= {
        "skin": np.ones(len(shape), bool),
        "ears": ears,
        "lips": body.painted("lips")[skin.source] * (from_seam < 8),
        "rims": (from_seam <= 1) | (np.minimum(from_lid, from_lid[skin.twins]) <= 1),
        "creases": _creases(shape, points, np.minimum(from_lid, from_lid[skin.twins]), from_seam)
        * skin.is_outer
        * ~ears,
        "lining": smoothstep(2, 6, from_seam) * np.isin(np.arange(len(shape)), skin.quads[skin.lining == 1]),
        "neck_edge": skin.rings_from(skin.neck_edge()) == 0,
        "around_mouth": skin.is_outer & (from_seam >= 1) & (from_seam <= 8),
        "over_teeth": skin.is_outer & (from_seam >= 2) & (from_teeth < 0.024) & forward & below_nose,
    }
    regions = {name: np.pad(weights, (0, len(template) - len(shape))) for name, weights in on_skin.items()}
    regions |= {name: owner == name for name in ("left_eye", "right_eye")}
    return regions | {"dentition": np.isin(owner, ["upper_teeth", "lower_teeth", "tongue"])}


def _creases(shape: Array, points: Array, from_lid: Array, from_seam: Array) -> Array:
    """Where drawn wrinkles may be carved: the face, but not the rims of its lids and lips."""
    forward = smoothstep(0.01, 0.03, shape[:, 2] - points[landmarks.EARS, 2].max())
    below_hair = smoothstep(0.075, 0.06, shape[:, 1] - points[landmarks.BROWS, 1].mean())
    above_neck = smoothstep(-0.012, 0, shape[:, 1] - points[landmarks.CHIN, 1])
    return forward * below_hair * above_neck * smoothstep(2, 5, from_lid) * smoothstep(3, 6, from_seam)


def _shape_keys(body: MakeHuman, skin: Skin, template: Array, owner: Array) -> tuple[list[str], Array]:
    targets = body.targets("faceunits01/targets/faceunits/*.target")
    keys = np.zeros((len(targets), *template.shape))
    helper = body.group("helper-lower-teeth")
    teeth = template[owner == "lower_teeth"]
    to_body = body.vertices[helper].mean(0) - teeth.mean(0)
    for key, (name, offsets) in zip(keys, targets.items(), strict=True):
        key[owner == "skin"] = offsets[skin.source]
        key[owner == "tongue"] = offsets[body.group("helper-tongue")]
        _, turn, _ = similarity(body.vertices[helper], body.vertices[helper] + offsets[helper])
        arms = teeth + to_body - body.vertices[helper].mean(0)
        key[owner == "lower_teeth"] = arms @ turn.T - arms + offsets[helper].mean(0)
        for side, sign in (("Left", 1), ("Right", -1)):
            for way, (yaw, pitch) in GAZE_DEGREES.items():
                if name == f"eyeLook{way}{side}":
                    ball = owner == f"{side.lower()}_eye"
                    arms = template[ball] - template[ball][parts.eyeball_equator()].mean(0)
                    key[ball] = arms @ from_degrees(sign * yaw, pitch).T - arms
    keys[:, skin.neck_edge()] = 0
    return list(targets), np.where(np.abs(keys) < 1e-6, 0, keys)


def _rig(skin: Skin, template: Array, owner: Array, jaw_open: Array, ears: Array) -> tuple[Array, Array]:
    """The joint regressor (5, V) and the skin weights (V, 5)."""
    # The jaw's hinge and weights are those that best imitate the jawOpen shape.
    teeth = owner == "lower_teeth"
    _, turn, _ = similarity(template[teeth], template[teeth] + jaw_open[teeth])
    shift = (template[teeth] + jaw_open[teeth] - template[teeth] @ turn.T).mean(0)
    hinge = np.r_[0, np.linalg.solve((np.eye(3) - turn)[1:, 1:], shift[1:])]
    swing = template @ turn.T + shift - template
    jaw = np.clip((jaw_open * swing).sum(1) / (np.square(swing).sum(1) + 0.003**2), 0, 1)
    jaw[teeth | (owner == "tongue")] = 1

    outer = np.flatnonzero(skin.is_outer & ~ears)
    nape = template[np.flatnonzero(ears)].mean(0) - (0, 0.035, 0.012)
    regressor = np.zeros((5, len(template)))
    regressor[flame.ROOT, skin.neck_edge()] = 1 / len(skin.neck_edge())
    for joint, place in ((flame.NECK, nape), (flame.JAW, hinge)):
        near = outer[np.abs(template[outer, 1] - place[1]) < 0.02]
        regressor[joint, near] = np.linalg.lstsq(np.c_[template[near], np.ones(len(near))].T, np.r_[place, 1])[0]

    head = np.ones(len(template))
    head[owner == "skin"] = smoothstep(0, 6, skin.rings_from(skin.neck_edge()))
    weights = np.zeros((len(template), 5))
    weights[:, flame.JAW] = jaw
    weights[:, flame.NECK], weights[:, flame.ROOT] = (1 - jaw) * head, (1 - jaw) * (1 - head)
    for joint, name in ((flame.LEFT_EYE, "left_eye"), (flame.RIGHT_EYE, "right_eye")):
        ball = np.flatnonzero(owner == name)
        weights[ball] = np.eye(5)[joint]
        regressor[joint, ball[parts.eyeball_equator()]] = 1 / parts.EYE_SEGMENTS
    return regressor, weights
