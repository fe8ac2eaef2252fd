"""DINOv2 features of a picture, which the parser and the generator share."""

from functools import cache

import cv2
import numpy as np

from sketchhead import shipped
from sketchhead.arrays import Array
from sketchhead.sketch.runtime import Network, Session

FILE = "dino.onnx"
SIZE, PATCH, WIDTH, BLOCKS = 224, 14, 384, 8
GRID = SIZE // PATCH


@cache
def _session() -> Network:
    return Network(shipped.read(FILE))


def _inputs(picture: Array, size: int) -> dict[str, Array]:
    small = cv2.resize(picture, (size, size), interpolation=cv2.INTER_AREA)
    return {"picture": small.transpose(2, 0, 1)[None] / np.float32(255)}


def features_on_device(picture: Array) -> Array:
    """(WIDTH, GRID, GRID) for a square RGB uint8 `picture`. Only networks read them."""
    return _session().on_device(["features"], _inputs(picture, SIZE))[0]


def features_of(picture: Array, session: Session | None = None, size: int = SIZE) -> Array:
    """The same in NumPy, for training, and from a teacher's `session` if one is given."""
    return (session or _session()).run(["features"], _inputs(picture, size))[0]
