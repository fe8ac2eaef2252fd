from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from sketchhead.head.flame import JOINT_PARENTS
from sketchhead.rotation import from_axis_angle, from_degrees, from_two_rows

axis_angles = st.tuples(*[st.floats(-3, 3)] * 3).map(np.array)


@given(axis_angles)
def test_rotations_agree_with_scipy(axis_angle):
    matrix = from_axis_angle(axis_angle)
    np.testing.assert_allclose(matrix, Rotation.from_rotvec(axis_angle).as_matrix(), atol=1e-7)
    np.testing.assert_allclose(from_two_rows(3 * matrix[:2]), matrix, atol=1e-7)


def test_positive_yaw_turns_the_face_to_the_right_and_positive_pitch_down():
    np.testing.assert_allclose(from_degrees(90) @ (0, 0, 1), (1, 0, 0), atol=1e-7)
    np.testing.assert_allclose(from_degrees(0, 90) @ (0, 0, 1), (0, -1, 0), atol=1e-7)


@pytest.fixture(scope="module")
def case(model):
    rng = np.random.default_rng(0)
    flame = replace(model.flame, correctives=rng.normal(0, 0.002, model.flame.correctives.shape)).map(np.float64)
    return flame, rng.normal(size=(2, len(flame.identity))), rng.random((2, 52)) ** 6, rng.normal(0, 0.3, (2, 5, 3))


def by_the_book(flame, shape, expression, pose):
    neutral = flame.template + np.tensordot(shape, flame.identity, 1)
    turns = Rotation.from_rotvec(pose).as_matrix()
    rest = neutral + np.tensordot(expression, flame.expression, 1)
    rest = rest + np.tensordot((turns[1:] - np.eye(3)).ravel(), flame.correctives, 1)
    joints, chain = flame.joint_regressor @ neutral, []
    for turn, joint, parent in zip(turns, joints, JOINT_PARENTS, strict=True):
        local = np.eye(4)
        local[:3] = np.c_[turn, joint - (joints[parent] if parent >= 0 else 0)]
        chain.append(local if parent < 0 else chain[parent] @ local)
    moved = [(rest - joint) @ link[:3, :3].T + link[:3, 3] for link, joint in zip(chain, joints, strict=True)]
    return np.einsum("vj,jvi->vi", flame.skin_weights, moved)


def test_decoder_matches_a_plain_reference(case):
    flame, *codes = case
    expected = [by_the_book(flame, *row) for row in zip(*codes, strict=True)]
    np.testing.assert_allclose(flame.decode(*codes), expected, atol=1e-7)


def test_the_same_lines_run_on_torch_with_gradients_at_rest(case):
    flame, *codes = case
    shape, expression, pose = (torch.tensor(code, requires_grad=True) for code in codes)
    decoder = flame.map(torch.from_numpy)
    np.testing.assert_allclose(decoder.decode(shape, expression, pose).detach(), flame.decode(*codes), atol=1e-9)
    decoder.decode(shape, expression, pose - pose.detach()).square().sum().backward()
    assert all(code.grad.isfinite().all() and code.grad.any() for code in (shape, expression, pose))
