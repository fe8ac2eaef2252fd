import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sketchhead.render.raster import FAR, rasterise


@given(st.integers(0, 1000))
def test_it_matches_testing_every_pixel_against_every_triangle(seed):
    points = np.random.default_rng(seed).uniform(-6, 26, (18, 3))
    triangles = np.r_[np.arange(18).reshape(6, 3), [[0, 1, 1]]]
    y, x = np.indices((16, 20))
    depth = np.full(x.shape, FAR)
    for corners in points[triangles[:6]]:
        weights = np.stack([x, y, np.ones_like(x)], axis=2) @ np.linalg.inv(np.c_[corners[:, :2], np.ones(3)])
        depth = np.maximum(depth, np.where((weights >= 0).all(2), weights @ corners[:, 2], FAR))
    raster = rasterise(points, triangles, 16, 20)
    np.testing.assert_allclose(raster.depth, depth, rtol=1e-5, atol=1e-3)
    expected = np.stack([x, y, depth], axis=2) * (depth > FAR)[..., None]
    np.testing.assert_allclose(raster.interpolate(triangles, points), expected, atol=1e-3)


def test_a_square_on_pixel_centres_has_no_gaps():
    points = np.array([(1, 1, 0), (5, 1, 0), (5, 5, 0), (1, 5, 0)])
    assert (rasterise(points, np.array([[0, 1, 2], [0, 2, 3]]), 8, 8).triangle >= 0).sum() == 25
