"""The lines that come with years."""

from functools import lru_cache

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import nearest, smoothstep
from sketchhead.head import landmarks
from sketchhead.head.model import HeadModel
from sketchhead.head.texels import SIZE, texels
from sketchhead.look.maps import blurred, stroked
from sketchhead.look.zones import zones

MAP_SIZE = 512
# The age at which each family begins, its softness in texels, its count, the spread between its lines,
# and one line on the left of the face. All are in millimetres, across and up from the tip of the nose.
FAMILIES = (
    (30, 1.0, 4, (0, 7.5), ((-4, 63), (18, 65), (34, 65), (47, 61))),  # across the forehead
    (40, 0.9, 2, (3.5, 1), ((3.5, 42), (4.5, 49), (4, 57))),  # between the brows
    (32, 0.7, 4, (0, -3.2), ((48, 37), (53, 39), (58, 41))),  # crow's feet
    (35, 0.8, 3, (1, -4), ((18, 27), (28, 22), (38, 22), (47, 27))),  # under the eyes
    (28, 1.7, 1, (0, 0), ((19, -2), (26, -12), (32, -25), (34, -36))),  # from nose to mouth
    (50, 1.3, 2, (8, 5), ((27, -40), (30, -50), (30, -62))),  # from the mouth down
    (58, 0.6, 5, (4, -1), ((3, -21), (3.3, -25), (3, -29))),  # over the lip
    (60, 0.8, 4, (5, 3), ((40, -8), (44, -22), (43, -38))),  # down the cheeks
)


def oldness(age: float | None) -> float:
    return 0.0 if age is None else float(smoothstep(35, 88, age))


@lru_cache(maxsize=2)
def wrinkles(model: HeadModel, age: float, seed: int) -> Array:
    """Depth (MAP_SIZE, MAP_SIZE) from 0 to 1."""
    random, places = np.random.default_rng([seed, 3]), zones(model).places
    tip = model.anchors["points"][landmarks.NOSE_TIP].on(model.flame.template)
    rows, columns = np.nonzero(texels(model).inside & (places[..., 2] > tip[2] - 0.075))
    front, depth = (places[rows, columns, :2] - tip[:2]) * 1000, np.zeros((MAP_SIZE, MAP_SIZE), np.float32)
    for onset, softness, count, spread, line in FAMILIES:
        if age <= onset:
            continue
        steps = (
            np.arange(count)[:, None, None]
            * np.array(spread)
            * np.linspace(0.6, 1.4, len(line))[:, None] ** (spread[1] < 0)
        )
        knots = np.r_[line + steps, (line + steps) * (-1, 1)]
        found = nearest((knots + random.normal(0, 0.7, knots.shape)).reshape(-1, 2), front)
        knots = (np.c_[columns[found], rows[found]].reshape(knots.shape) + 0.5) * MAP_SIZE / SIZE
        along, shares = np.linspace(0, 1, len(line)), np.linspace(0, 1, 17)
        curves = np.vander(shares, len(line)) @ np.linalg.inv(np.vander(along)) @ knots
        # Drawing the middle twice tapers the ends.
        lines = stroked(MAP_SIZE, curves, 1, softness * 1.3) + stroked(MAP_SIZE, curves[:, 3:-3], 1, softness)
        depth += lines * softness * min((age - onset) / 45, 1)
    return np.minimum(depth + blurred(depth, 3), 1)
