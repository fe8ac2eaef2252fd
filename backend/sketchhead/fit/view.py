"""One drawing of a head, in the coordinates that fitting works in."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.errors import NoFaceError
from sketchhead.fit.solve import Cameras
from sketchhead.head import landmarks
from sketchhead.sketch.encoder import FEATURES, Sighting
from sketchhead.sketch.frame import invert, transform
from sketchhead.sketch.page import CLOSE_UP

SIZE = CLOSE_UP
TONAL = 0.1  # the median ink over a face that is made of tones, not lines
PIN_SIGMA = 0.05
# The encoder's errors go together from point to point, so each counts for less than it claims.
CAUTION = np.full(landmarks.COUNT, 1.3)
CAUTION[landmarks.BROWS] = 30  # hair, which says little about the bone under it
CAUTION[landmarks.EARS] = CAUTION[landmarks.MIDLINE] = CAUTION[landmarks.SPREAD] = 2
# An outline or ear that was left out is still given a place, but that is a guess. This is the error
# to expect for each pixel between a point and the nearest ink.
GUESSING = 1.5


def _blankness(ink: Array, points: Array) -> Array:
    """How far (160,) each point is from any ink, beyond the encoder's own error."""
    distances = cv2.distanceTransform((ink < 0.15).astype(np.uint8), cv2.DIST_L2, 3)
    x, y = np.clip(np.rint(points), 0, SIZE - 1).astype(int).T
    blank = np.clip(distances[y, x] - 3, 0, 20)
    # Guesses at a missing nose or lip are kept: they hold it in shape while a wide mouth pulls at it.
    blank[landmarks.JAW.stop : landmarks.EARS.start] = 0
    blank[landmarks.EARS.stop :] = np.median(blank[landmarks.JAW])
    return blank


@dataclass(frozen=True, eq=False)
class View:
    """Pixels here are those of the sighting's frame, upright and SIZE across."""

    sighting: Sighting
    page_from_view: Array  # (2, 3)
    ink: Array  # (SIZE, SIZE)
    points: Array  # (160, 2)
    sigma: Array  # (160, 2)
    pinned: Array  # (160,)
    rotation: Array  # (3, 3)
    skull_is_drawn: bool = True

    @classmethod
    def of(cls, sighting: Sighting, pins: Mapping[int, tuple[float, float]]) -> "View":
        """`pins` give some points their place in page pixels."""
        frame = sighting.frame
        page_from_view = frame.page_from_crop(SIZE)
        ink, points = sighting.page.close_up(frame).result(), sighting.points.copy()
        sigma = sighting.spread * CAUTION[:, None] * SIZE / frame.size
        sigma = np.hypot(sigma, GUESSING * _blankness(ink, transform(invert(page_from_view), points))[:, None])
        pinned = np.isin(np.arange(landmarks.COUNT), list(pins))
        for index, place in pins.items():
            if np.linalg.norm(place - frame.centre) > frame.size:
                where = f"{place[0]:.0f}, {place[1]:.0f}"
                raise NoFaceError(f"The pin at {where} is far from the head. Move it, or say where the face is.")
            # The encoder was wrong here, so it is no more to be trusted nearby.
            correction = np.linalg.norm(place - sighting.points[index])
            apart = np.linalg.norm(sighting.points - sighting.points[index], axis=1)
            doubt = correction * np.exp(-np.square(apart / (2 * correction + 0.05 * frame.size)))
            sigma = np.hypot(sigma, doubt[:, None] * SIZE / frame.size)
            points[index] = place
        sigma[pinned] = PIN_SIGMA
        rotation = frame.rotation.T @ sighting.rotation
        return cls(sighting, page_from_view, ink, transform(invert(page_from_view), points), sigma, pinned, rotation)

    @property
    def vagueness(self) -> float:
        """How loosely it is drawn: the encoder's spread, less what a turned head adds. A photograph has none."""
        left, top, width, height = cv2.boundingRect(np.clip(self.points[FEATURES], 0, SIZE - 1).astype(np.int32))
        if np.median(self.ink[top : top + height, left : left + width]) > TONAL:
            return 0
        return self.sighting.feature_spread / (1 + 0.75 * self.rotation[0, 2] ** 2)

    def page_from_head(self, camera: Cameras) -> Array:
        """The map (3, 4) to the page's pixels, and to depth towards the viewer in the same unit."""
        linear = self.page_from_view[:, :2] @ camera.linear
        depth = camera.rotation[2] * np.linalg.norm(linear[0])
        return np.c_[np.r_[linear, [depth]], np.r_[transform(self.page_from_view, camera.shift), 0]]

    def covered(self, places: Array) -> Array:
        """The chance (N,) that hair, a hat or the like hides the skin at `places` (N, 2)."""
        return self.sighting.regions_at(transform(self.page_from_view, places))[:, 1]
