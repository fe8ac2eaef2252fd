"""Run the detail encoder, which reads how deep the skin is creased at each pixel of a face."""

from functools import cache

import cv2
import numpy as np

from sketchhead import shipped
from sketchhead.arrays import Array
from sketchhead.head import landmarks
from sketchhead.sketch.frame import Frame
from sketchhead.sketch.runtime import Network, Session

FILE = "detail.onnx"
SIZE = 192  # pixels across the face: about a millimetre each
FAINTEST, CLEAR = 0.05, 0.55  # millimetres, as the network gives them
DEEPEST = 0.0014  # metres
_OPEN_LINES = (landmarks.JAW, landmarks.RIGHT_BROW, landmarks.LEFT_BROW, np.array([70, 31, 32, 33, 34, 35, 71]))
_CLOSED_LINES = (landmarks.RIGHT_EYE, landmarks.LEFT_EYE, slice(48, 60), landmarks.INNER_LIPS)


def face_frame(points: Array, roll: float) -> Frame:
    """The face from hairline to chin."""
    axes = Frame(np.zeros(2), 1, roll).axes
    upright = points[landmarks.IBUG] @ axes
    extent = np.ptp(upright, axis=0)
    centre = upright.min(0) + extent * (0.5, 0.31)
    return Frame(axes @ centre, float(max(1.46 * extent[1], 1.1 * extent[0])), roll)


def guide(points: Array, size: int = SIZE) -> Array:
    """A picture (size, size) of the lines that the head's shape already accounts for."""
    picture = np.zeros((size, size), np.uint8)
    fixed = np.rint(points[:, :2] * 4).astype(np.int32)
    cv2.fillPoly(picture, [cv2.convexHull(fixed[landmarks.IBUG])], 60, shift=2)
    cv2.polylines(picture, [fixed[27:31]], False, 130, 2, shift=2)
    for lines, closed in ((_OPEN_LINES, False), (_CLOSED_LINES, True)):
        cv2.polylines(picture, [fixed[line] for line in lines], closed, 255, 2, shift=2)
    return cv2.blur(picture, (3, 3)).astype(np.float32) / 255


@cache
def _session() -> Session:
    return Network(shipped.read(FILE))


def read_relief(ink: Array, points: Array) -> Array:
    """Height in metres (SIZE, SIZE) for a face's `ink`, with the fitted `points` in its pixels."""
    height = _session().run(["relief"], {"ink": np.stack([ink, guide(points)])[None]})[0][0, 0]
    # Where the network is unsure it answers faintly: drop the faintest, and give the rest their full depth.
    return np.sign(height) * DEEPEST * np.tanh(np.maximum(np.abs(height) - FAINTEST, 0) / CLEAR)
