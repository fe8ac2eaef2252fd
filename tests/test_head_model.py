import numpy as np
import pytest

from sketchhead import shipped
from sketchhead.geometry import quad_edges, quad_normals
from sketchhead.head import crossings, landmarks
from sketchhead.head.flame import blend
from sketchhead.head.head import Head
from sketchhead.head.model import MATERIALS
from sketchhead.head.repair import area_kept, make_sound
from sketchhead.measure.soundness import VISIBLE_MM2, showing_through, soundness

SIDED = """browDown browOuterUp cheekSquint eyeBlink eyeLookDown eyeLookIn eyeLookOut eyeLookUp eyeSquint eyeWide
    jaw mouth mouthDimple mouthFrown mouthLowerDown mouthPress mouthSmile mouthStretch mouthUpperUp noseSneer"""
SINGLE = """browInnerUp cheekPuff jawForward jawOpen mouthClose mouthFunnel mouthPucker mouthRollLower
    mouthRollUpper mouthShrugLower mouthShrugUpper tongueOut"""


def random_head(model, seed, spread=1.2):
    shape = np.random.default_rng(seed).normal(0, spread, len(model.flame.identity)).astype(np.float32)
    return Head(model, *make_sound(model, model.flame.neutral(shape)), np.zeros(52, np.float32), None, None, None, None)


def test_it_has_arkits_52_shapes_and_each_moves_something(model):
    expected = {name + side for name in SIDED.split() for side in ("Left", "Right")} | set(SINGLE.split())
    assert set(model.expression_names) == expected
    assert len(expected) == 52
    assert (np.abs(model.flame.expression).max((1, 2)) > 0.001).all()
    blink = model.flame.expression[model.expression_index("eyeBlinkLeft")]
    assert model.flame.template[np.abs(blink).sum(1).argmax(), 0] > 0


def test_the_skin_is_quads_whose_only_border_is_one_loop_at_the_neck(model):
    assert all(len(set(quad)) == 4 for quad in model.quads.tolist())
    edges, beside = quad_edges(model.quads[model.regions["skin"][model.quads[:, 0]]])
    border, uses = np.unique(edges[beside[:, 0] == beside[:, 1]], return_counts=True)
    assert set(border) == set(model.members["neck_edge"])
    assert (uses == 2).all()
    assert not model.flame.expression[:, border].any()


def test_uvs_fill_the_square_without_folds(model):
    areas = quad_normals(np.c_[model.uv, np.zeros(len(model.uv))], model.uv_quads)[:, 2] / 2
    assert model.uv.min() >= 0 and model.uv.max() <= 1
    assert 0.88 < np.abs(areas).sum() < 1
    assert (areas[model.quad_materials == MATERIALS.index("skin")] > 0).all()


def test_every_part_is_there_and_the_head_is_life_size(model):
    assert set(model.quad_materials) == set(range(len(MATERIALS)))
    right, left = model.anchors["points"][landmarks.IRISES].on(model.flame.template)
    assert 0.058 < left[0] - right[0] < 0.068
    np.testing.assert_allclose(model.flame.skin_weights.sum(1), 1, atol=1e-6)


def test_mirrored_points_are_each_others_twins(model):
    points = model.anchors["points"].on(model.flame.template)
    np.testing.assert_allclose(points[landmarks.TWINS] * (-1, 1, 1), points, atol=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_random_identities_are_sound(model, seed):
    faults = soundness(random_head(model, seed))
    assert faults.is_sound, faults


@pytest.mark.parametrize("seed", [10, 11])
def test_teeth_and_eyes_stay_inside_under_every_shape(model, seed):
    head = random_head(model, seed)
    for index, name in enumerate(model.expression_names):
        if "Right" in name or name == "tongueOut":
            continue
        weights = np.eye(52, dtype=np.float32)[index]
        weights[model.expression_index("jawOpen")] += name == "mouthClose"  # it undoes that shape's lips
        assert max(showing_through(model, head.neutral + blend(weights, head.shape_keys))) <= VISIBLE_MM2, name


def test_the_measure_sees_teeth_eyes_and_folds_that_are_wrong(model):
    head = random_head(model, 0, spread=0)
    head.neutral[model.members["dentition"], 2] += 0.012
    head.neutral[model.members["left_eye"], 2] += 0.005
    head.neutral[model.members["ears"], 0] *= 0.85
    faults = soundness(head)
    assert min(faults.teeth_outside_mm2, faults.eyes_outside_mm2, faults.eyes_open_in_blink_mm2) > 20
    assert faults.crossing_faces > 0


def test_a_fold_is_smoothed_away_and_the_rest_left_alone(model):
    template = model.flame.template
    near = np.linalg.norm(template - model.anchors["points"][3].on(template), axis=1)
    folded = template + np.float32(np.outer(near < 0.012, (0, 0.03, 0)))
    assert area_kept(model, folded).min() < 0
    far = (near > 0.08) & np.isin(np.arange(len(near)), model.outer_quads)
    mended = make_sound(model, folded)[0]
    assert area_kept(model, mended).min() > 0
    np.testing.assert_allclose(mended[far], template[far], atol=1e-5)


def test_shape_keys_and_joints_follow_the_head(model):
    template, jaw_open = model.flame.template, model.expression_index("jawOpen")
    neutral, keys = make_sound(model, template * np.float32(1.3))
    np.testing.assert_allclose(keys[jaw_open], 1.3 * model.flame.expression[jaw_open], atol=2e-4)
    head = Head(model, neutral, keys, np.zeros(52, np.float32), None, None, None, None)
    np.testing.assert_allclose(head.joints, 1.3 * model.flame.joint_regressor @ template, atol=1e-3)
    assert soundness(head).is_sound


def test_shipped_files_stay_within_their_budget():
    assert sum(path.stat().st_size for path in shipped.FOLDER.iterdir()) < 40e6


@pytest.mark.parametrize("count", [30, 200])
def test_crossings_are_those_that_solving_for_every_edge_and_triangle_finds(count):
    rng = np.random.default_rng(count)
    template = (rng.random((count, 1, 3)) + rng.normal(0, 0.35 / count**0.4, (count, 4, 3))).reshape(-1, 3)
    quads, vertices = np.arange(4 * count).reshape(-1, 4), template + rng.normal(0, 0.03, template.shape)
    quads[1::2, 0] = quads[:-1:2, 0]
    starts, crossing = vertices[quads], np.zeros((count, count), bool)
    ways = np.roll(starts, -1, axis=1) - starts
    for number, (a, b, c, d) in enumerate(starts):
        apart = ~np.isin(quads, quads[number]).any(1)
        for sides in ((b - a, c - a), (c - a, d - a)):
            system = np.stack(np.broadcast_arrays(*sides, -ways[apart]), axis=-1)
            u, v, along = np.linalg.solve(system, (starts[apart] - a)[..., None])[..., 0].T
            crossing[number, apart] |= ((u > 0) & (v > 0) & (u + v < 1) & (along > 0) & (along < 1)).any(0)
    expected = quads[crossing.any(0) | crossing.any(1)]
    assert 0 < len(expected) < count
    np.testing.assert_array_equal(crossings._Skin.of(template, quads).crossing(vertices), np.unique(expected, axis=0))
