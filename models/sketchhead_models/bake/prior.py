"""Learn what real heads look like, by fitting MakeHuman's targets to ICT-FaceKit's scans."""

from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from sketchhead.arrays import Array
from sketchhead.geometry import similarity, vertex_normals
from sketchhead.head.anchors import Anchors
from sketchhead.head.flame import blend
from sketchhead.rotation import GENERATORS
from sketchhead_models.bake.makehuman import MakeHuman
from sketchhead_models.bake.skin import Skin

MODES, SCAN_MODES = 120, 100
FEATURE_FOLDERS = ("cheek", "chin", "ears", "eyebrows", "eyes", "forehead", "head", "mouth", "neck", "nose")
ICT_OUTER_VERTICES = 11248
# Landmarks that mean the same place in both meshes: nose, eyes and lips.
SHARED_LANDMARKS = np.r_[30, 33, 36:48, 48, 51, 54, 57, 62, 66]


def feature_targets(body: MakeHuman, skin: Skin) -> Array:
    """Mirror-symmetric offsets (K, V, 3) for each named target of the head."""
    offsets = []
    for folder in FEATURE_FOLDERS:
        for name, target in body.targets(f"mpfb2/targets/{folder}/*.target.gz").items():
            if not name.startswith(("r-", "head-trans", "head-angle", "neck-trans")):
                offset = target[skin.source]
                both = offset + offset[skin.twins] * (-1, 1, 1)
                offsets.append(both if name.startswith("l-") else both / 2)
    return np.array(offsets)


def _aligned(shapes: Array, reference: Array, face: Array) -> Array:
    placed = []
    for shape in shapes:
        scale, rotation, shift = similarity(shape[face], reference[face])
        placed.append(scale * shape @ rotation.T + shift)
    return np.array(placed)


def population_offsets(body: MakeHuman, skin: Skin, face: Array) -> Array:
    """Offsets (K, V, 3) for ancestry, sex, age and weight, at one common size."""
    people: dict[str, Array] = {}
    for pattern in ("[ac]*-*-*", "universal-*-young-averagemuscle-m*"):
        people |= body.targets(f"mpfb2/targets/macrodetails/{pattern}.target.gz")
    shapes = skin.vertices + np.array([offsets[skin.source] for offsets in people.values()])
    shapes = _aligned(shapes, skin.vertices, face)
    rarity = np.array([0.35 if "baby" in name else 1 for name in people])
    return (shapes - skin.vertices) * rarity[:, None, None] / np.sqrt(len(people))


def _ridge(design: Array, targets: Array) -> Array:
    return np.linalg.solve(design.T @ design + np.eye(design.shape[1]), design.T @ targets)


def fit_scans(path: Path, skin: Skin, dictionary: Array, points: Anchors, trust: Array) -> tuple[Array, Array]:
    """ICT's mean head (V, 3) and identity modes (100, V, 3), as `dictionary` (K, V, 3) makes them.

    `trust` (V,) says where a nearest point on the scan is likely to be the right one.
    """
    ict = np.load(path)
    quads = ict["faces"][(ict["faces"] >= 0).all(1) & (ict["faces"] < ICT_OUTER_VERTICES).all(1)]
    scan = ict["vertices"][:ICT_OUTER_VERTICES] / 100
    marks, points = ict["landmarks68"][SHARED_LANDMARKS], points[SHARED_LANDMARKS]
    used = np.flatnonzero(trust)
    shape, anchor, on_scan = skin.vertices, points.on(skin.vertices), scan[marks]
    for noise in np.geomspace(0.02, 0.002, 12):
        scale, rotation, shift = similarity(on_scan, anchor)
        placed = scale * scan @ rotation.T + shift
        scan_normals = vertex_normals(placed, quads)
        ours = np.c_[shape, 0.004 * vertex_normals(shape, skin.outer_quads)][used]
        nearest = cKDTree(np.c_[placed, 0.004 * scan_normals]).query(ours)[1]
        normals = scan_normals[nearest] * trust[used, None] / noise
        design = np.r_[
            np.einsum("kvi,vi->vk", dictionary[:, used], normals),
            points.on(dictionary).reshape(len(dictionary), -1).T / 0.0008,
        ]
        wanted = np.r_[
            ((placed[nearest] - skin.vertices[used]) * normals).sum(1),
            (placed[marks] - points.on(skin.vertices)).ravel() / 0.0008,
        ]
        shape = skin.vertices + blend(_ridge(design, wanted), dictionary)
        anchor, on_scan = skin.vertices[used], scan[nearest]
    gaps = np.abs(((placed[nearest] - shape[used]) * scan_normals[nearest]).sum(1))
    print(f"mean head: {1000 * gaps.mean() / scale:.2f} mm from ICT's")

    modes = ict["identity"][:, nearest].astype(float) @ rotation.T / 100
    modes = (modes + modes[:, np.searchsorted(used, skin.twins[used])] * (-1, 1, 1)) / 2
    weight = trust[used, None] / 0.001
    design = (dictionary[:, used] * weight).reshape(len(dictionary), -1).T
    fitted = blend(_ridge(design, (modes * weight).reshape(len(modes), -1).T).T, dictionary)
    return shape / scale, fitted


def principal_modes(offsets: Array, template: Array, face: Array, importance: Array) -> tuple[Array, Array]:
    """The MODES leading directions of `offsets` (K, V, 3), which leave the `face` in its place,
    and each offset's coefficients (K, MODES) in them."""
    centred = template - template[face].mean(0)
    rigid = np.r_[np.eye(3)[:, None] + 0 * centred, centred @ GENERATORS.mT, centred[None]]
    moves = np.linalg.lstsq(rigid[:, face].reshape(7, -1).T, offsets[:, face].reshape(len(offsets), -1).T)
    offsets = offsets - blend(moves[0].T, rigid)
    weighted = (offsets * importance[:, None]).reshape(len(offsets), -1)
    vectors = np.linalg.eigh(weighted @ weighted.T)[1][:, : -MODES - 1 : -1]
    return blend(vectors.T, offsets), vectors
