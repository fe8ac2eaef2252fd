import gzip
import json
import struct
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from sketchhead import Camera, UnreadableError, camera_for, save
from sketchhead.editing.masks import distance_to
from sketchhead.geometry import unit
from sketchhead.render.gaussians import render_plainly
from sketchhead.render.lines import depth_of
from sketchhead.render.splatting import render_splats
from sketchhead.rotation import from_wxyz, to_wxyz
from sketchhead.splat.build import bind_splats
from sketchhead_export import Splats, encode_splat_glb, encode_splat_ply, encode_spz


def random_splats(seed, count=150):
    random = np.random.default_rng(seed)
    return Splats.join(
        [
            Splats(
                random.normal(0, 0.06, (count, 3)),
                unit(random.normal(size=(count, 4))),
                np.exp(random.uniform(-7, -3.7, (count, 3))),
                random.random((count, 3)),
                random.random(count),
            )
        ]
    )


def covariances(wxyz, sigmas):
    axes = Rotation.from_quat(wxyz, scalar_first=True).as_matrix() * sigmas[:, None]
    return axes @ axes.transpose(0, 2, 1)


def test_the_reference_draws_one_gaussian_as_its_formula_says():
    splat = Splats(
        np.zeros((1, 3)), np.eye(1, 4), np.array([[0.04, 0.02, 0.01]]), np.array([[1, 0.5, 0]]), np.array([0.8])
    )
    y, x = np.indices((33, 33)) - 16
    alpha = 0.8 * np.exp(-(x**2 / (16 + 0.3) + y**2 / (4 + 0.3)) / 2)
    picture = render_plainly(splat, Camera.orbiting(np.zeros(3), 0.33, 0, 0, 33))
    np.testing.assert_allclose(picture, alpha[..., None] * (1, 0.5, 0, 1), atol=1 / 255)


@given(st.integers(0, 10**6), st.booleans())
def test_the_fast_renderer_agrees_with_the_reference(seed, perspective):
    viewer = unit(np.random.default_rng(seed).normal(size=3)) * 0.7
    camera = replace(Camera.facing(np.zeros(3), 0.3, viewer, np.array([0.1, 1, 0]), 70, perspective), width=50)
    splats = random_splats(seed)
    np.testing.assert_allclose(render_splats(splats, camera), render_plainly(splats, camera), atol=0.012)


@given(st.integers(0, 10**6))
def test_quaternions_and_matrices_agree_with_scipy(seed):
    turns = Rotation.random(20, seed)
    np.testing.assert_allclose(from_wxyz(turns.as_quat(scalar_first=True)), turns.as_matrix(), atol=1e-9)
    np.testing.assert_allclose(from_wxyz(to_wxyz(turns.as_matrix())), turns.as_matrix(), atol=1e-9)


@pytest.mark.parametrize("yaw, pitch", [(0, 0), (45, 30), (90, -30), (135, 0), (180, 30), (180, -30)])
def test_no_holes_or_floaters_with_the_jaw_open_and_the_eyes_shut(bald, yaw, pitch):
    names = ("jawOpen", "eyeBlinkLeft", "eyeBlinkRight")
    # Lashes do stand clear of the skin.
    bald = replace(
        bald, groom=replace(bald.groom, strands={n: s for n, s in bald.groom.strands.items() if "brow" in n})
    )
    posed = replace(bald, expression=np.isin(bald.model.expression_names, names).astype(np.float32))
    splats, camera = bind_splats(bald).posed(posed.vertices), camera_for(bald, yaw, pitch, 1024)
    assert len(splats) > 100_000
    # Only the nearer half is drawn, so that the far side cannot hide a hole.
    depths = camera.in_view(splats.positions)[:, 2]
    surface = depth_of(posed, camera.resized(2)).depth
    x, y = np.rint(camera.project(splats.positions)[:, :2]).astype(int).T
    nearer = splats[(depths < 0.02 - surface[y, x]) | (surface[y, x] < -1e3)]
    alpha, inside = render_splats(nearer, camera)[..., 3], surface > -1e3
    assert (alpha[inside] < 0.8).mean() < 0.004
    assert alpha[distance_to(inside) > 0.005 * camera.focal].max() < 0.1


def test_splats_turn_with_the_mesh(woman):
    bound, turn = bind_splats(woman), Rotation.from_rotvec([0.3, 1.2, -0.4]).as_matrix().astype(np.float32)
    before, after = bound.splats[::50], bound.posed(woman.vertices @ turn.T + 1)[::50]
    np.testing.assert_allclose(after.positions, before.positions @ turn.T + 1, atol=2e-5)
    np.testing.assert_allclose(
        covariances(after.wxyz, after.sigmas), turn @ covariances(before.wxyz, before.sigmas) @ turn.T, atol=2e-8
    )


def test_a_ply_is_a_half_turn_about_x():
    splats, flip = random_splats(0), np.diag([1, -1, -1])
    header, _, body = encode_splat_ply(splats).partition(b"end_header\n")
    rows = np.frombuffer(body, [(line.split()[-1].decode(), "<f4") for line in header.splitlines()[3:]])

    def columns(*names):
        return np.stack([rows[name] for name in names], axis=1)

    np.testing.assert_allclose(columns(*"xyz"), splats.positions @ flip)
    read = covariances(columns("rot_0", "rot_1", "rot_2", "rot_3"), np.exp(columns("scale_0", "scale_1", "scale_2")))
    np.testing.assert_allclose(read, flip @ covariances(splats.wxyz, splats.sigmas) @ flip, atol=1e-8)
    np.testing.assert_allclose(0.5 + 0.2820948 * columns("f_dc_0", "f_dc_1", "f_dc_2"), splats.colours, atol=1e-6)
    np.testing.assert_allclose(1 / (1 + np.exp(-rows["opacity"])), splats.opacities, atol=1e-4)


def test_an_spz_unpacks_to_the_same_rotations():
    splats = random_splats(1)
    content = gzip.decompress(encode_spz(splats))
    assert struct.unpack_from("<4sII", content) == (b"NGSP", 3, len(splats))
    for packed, wxyz in zip(np.frombuffer(content[-4 * len(splats) :], "<u4").tolist(), splats.wxyz, strict=True):
        rest = [(packed >> shift & 511) / 511 / 2**0.5 * (-1) ** (packed >> shift + 9 & 1) for shift in (20, 10, 0)]
        xyzw = np.insert(rest, packed >> 30, np.sqrt(1 - np.square(rest).sum()))
        assert abs(xyzw @ wxyz[[1, 2, 3, 0]]) > 0.9999


def test_a_splat_glb_names_the_extension_and_its_attributes():
    content = encode_splat_glb(random_splats(2))
    document = json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])
    (points,) = document["meshes"][0]["primitives"]
    names = {f"KHR_gaussian_splatting:{name}" for name in ("ROTATION", "SCALE", "OPACITY", "SH_DEGREE_0_COEF_0")}
    assert (
        points["mode"] == 0
        and names < points["attributes"].keys()
        and document["extensionsUsed"] == list(points["extensions"])
    )


def test_a_clay_head_has_no_splats(heads, tmp_path):
    with pytest.raises(UnreadableError, match="clay"):
        save(heads["woman"], tmp_path / "head.spz")
    assert not list(tmp_path.iterdir())
