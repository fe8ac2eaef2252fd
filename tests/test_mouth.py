from dataclasses import replace

import numpy as np

from sketchhead import camera_for, render_head


def test_the_inside_of_an_open_mouth_is_dark_and_red(bald):
    gaping = replace(bald, expression=(np.array(bald.model.expression_names) == "jawOpen").astype(np.float32))
    camera, drop = camera_for(bald), (gaping.vertices - bald.vertices)[:, 1].min()
    x, y = camera.project(bald.landmarks[[62]] + (0, drop / 2, 0))[0, :2].astype(int)
    red, green, blue = render_head(gaping, camera)[y - 4 : y + 4, x - 10 : x + 10].mean((0, 1))
    assert 1.3 * max(green, blue) < red < 170
