"""A labelled picture, before it is cropped for training."""

from dataclasses import dataclass

from sketchhead.arrays import Array

# What a pixel of `Page.regions` shows; zero is the background.
BARE, COVERED, UNKNOWN = 1, 2, 3


@dataclass(frozen=True)
class Face:
    points: Array  # (160, 2) pixels
    known: Array  # (160,) which of them are labelled
    rotation: Array  # (3, 3)
    shape: Array | None = None
    expression: Array | None = None


@dataclass(frozen=True)
class Page:
    grey: Array  # (H, W) uint8
    regions: Array  # (H, W) uint8: bare skin, or hair, hats, glasses and clothes
    face: Face | None
    shaded: bool = False  # whether its tones come from light on the face
    relief: Array | None = None  # (H, W) millimetres that drawn creases stand for
    parts: Array | None = None  # (H, W) uint8, numbered as the parser's are
