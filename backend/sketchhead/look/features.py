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
def _session() -> Session:
    return Network(shipped.read(FILE))


def features_of(picture: Array, session: Session | None = None, size: int = SIZE) -> Array:
    """(WIDTH, GRID, GRID) for a square RGB uint8 `picture`."""
    small = cv2.resize(picture, (size, size), interpolation=cv2.INTER_AREA)
    return (session or _session()).run(["features"], {"picture": small.transpose(2, 0, 1)[None] / np.float32(255)})[0]
