"""Run the parser, which tells skin, hair and what is worn apart, in drawings and in photographs."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from sketchhead import shipped
from sketchhead.arrays import Array
from sketchhead.detail.relief import guide
from sketchhead.look.features import features_on_device
from sketchhead.look.shot import SIZE, Shot
from sketchhead.sketch.runtime import Network, Session

FILE = "parser.onnx"
NAMES = ("background", "skin", "hair", "curls", "beard", "worn", "glasses")
BACKGROUND, SKIN, HAIR, CURLS, BEARD, WORN, GLASSES = range(len(NAMES))


def ink_as_picture(ink: Array) -> Array:
    return cv2.cvtColor((255 - 255 * ink).astype(np.uint8), cv2.COLOR_GRAY2RGB)


def parser_input(picture: Array, points: Array) -> Array:
    """(4, SIZE, SIZE) uint8: the picture, and the lines of the face found in it."""
    return np.dstack([picture, (255 * guide(points, SIZE)).astype(np.uint8)]).transpose(2, 0, 1)


@cache
def _session() -> Session:
    return Network(shipped.read(FILE))


@dataclass(frozen=True, eq=False)
class Parts:
    chances: Array  # (7, SIZE, SIZE) of each of NAMES, over a shot's frame
    features: Array  # DINOv2's

    @classmethod
    def of(cls, picture: Array, points: Array) -> "Parts":
        features = features_on_device(picture)
        inputs = {"picture": parser_input(picture, points)[None] / np.float32(255), "features": features[None]}
        logits = _session().run(["logits"], inputs)[0][0]
        odds = np.exp(logits - logits.max(0))
        return cls(np.array([cv2.resize(chance, (SIZE, SIZE)) for chance in odds / odds.sum(0)]), features)

    @classmethod
    def of_drawing(cls, shot: Shot) -> "Parts":
        return cls.of(ink_as_picture(shot.ink), shot.points)

    @classmethod
    def of_photograph(cls, shot: Shot) -> "Parts":
        return cls.of(shot.colours, shot.points)

    @property
    def hair(self) -> Array:
        return self.chances[HAIR] + self.chances[CURLS]
