from dataclasses import astuple

import numpy as np
import pytest
import torch

from sketchhead.fit.basis import PointBasis, rows_in_view
from sketchhead.fit.prior import Prior
from sketchhead.fit.solve import Cameras, Evidence, fit_points
from sketchhead.rotation import from_degrees

YAWS = [[0, 85], [-40, 20], [60, -90]]


@pytest.fixture(scope="module")
def problem(model):
    rng = np.random.default_rng(0)
    basis, modes = PointBasis.of(model).map(np.float64), len(model.flame.identity)
    truth = np.c_[rng.normal(size=(3, modes)), np.zeros((3, 52))]
    truth[1, modes + model.expression_index("jawOpen")] = 0.6
    cameras = Cameras(
        np.array([[from_degrees(yaw, 5, 8) for yaw in row] for row in YAWS]),
        np.full((3, 2), 1300.0),
        np.full((3, 2, 2), 170.0),
    )
    rows = basis.decode(truth)
    seen = rows[np.arange(3)[:, None, None], rows_in_view(rows[:, None], cameras.rotation)]
    points = cameras.project(seen)
    guess = cameras.rotation @ from_degrees(3, -2)
    evidence = Evidence(points, np.full(points.shape, 0.3), np.zeros(points.shape[:3]), guess, np.zeros_like(truth))
    return basis, Prior.of(model), evidence, truth, cameras


def test_a_batch_recovers_identity_expression_and_cameras(problem, model):
    basis, prior, evidence, truth, true_cameras = problem
    found, cameras = fit_points(basis, prior, evidence)
    assert np.linalg.norm(basis.decode(found) - basis.decode(truth), axis=2).mean() < 0.0005
    np.testing.assert_allclose(cameras.rotation, true_cameras.rotation, atol=0.01)
    np.testing.assert_allclose(found[:, -52:], truth[:, -52:], atol=0.1)
    assert found[:, -52:].min() >= 0


def test_torch_gives_the_same_answer(problem):
    basis, prior, evidence, *_ = problem
    tensors = Evidence(*map(torch.tensor, astuple(evidence)))
    found, cameras = fit_points(basis.map(torch.tensor), prior.map(torch.tensor), tensors)
    expected, expected_cameras = fit_points(basis, prior, evidence)
    np.testing.assert_allclose(found, expected, atol=1e-5)
    np.testing.assert_allclose(cameras.shift, expected_cameras.shift, atol=1e-4)


def test_camera_derivatives_match_finite_differences():
    camera = Cameras(from_degrees(30, 10, 5), np.array(900.0), np.array([3.0, 4.0]))
    points = np.random.default_rng(0).normal(0, 0.1, (5, 3))
    numeric = [(camera.moved(1e-6 * step).project(points) - camera.project(points)) / 1e-6 for step in np.eye(6)]
    np.testing.assert_allclose(camera.derivatives(points), np.stack(numeric, axis=-1), atol=1e-3)
