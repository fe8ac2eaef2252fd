"""A camera that looks at a head. Pixel (0, 0) has its centre at x = y = 0."""

from dataclasses import dataclass

import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.geometry import unit
from sketchhead.rotation import from_degrees
from sketchhead.sketch.frame import transform

DISTANCE = 2.0  # metres from an orbiting camera to what it looks at
NEAREST = 0.01


@dataclass(frozen=True, eq=False)
class Camera:
    view_from_head: Array  # (3, 4) rigid, to x right, y down and z away from the viewer
    focal: float  # pixels to a metre: everywhere or, in perspective, at a depth of one metre
    centre: tuple[float, float]  # the pixel on its axis
    width: int
    height: int
    perspective: bool = False

    def __hash__(self) -> int:
        return hash((self.view_from_head.tobytes(), *list(vars(self).values())[1:]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Camera) and all(map(np.array_equal, vars(self).values(), vars(other).values()))

    @classmethod
    def orbiting(cls, target: Array, span: float, yaw: float, pitch: float, size: int) -> "Camera":
        """Orthographic, `span` metres across. The face turns to the picture's right by `yaw` and down by `pitch`."""
        rotation = from_degrees(yaw, pitch) * [[1], [-1], [-1]]
        middle = (size - 1) / 2
        return cls(
            np.c_[rotation, np.array([0, 0, DISTANCE]) - rotation @ target], size / span, (middle, middle), size, size
        )

    @classmethod
    def facing(cls, target: Array, span: float, viewer: Array, up: Array, size: int, perspective: bool) -> "Camera":
        """`span` metres across at `target`. `viewer` is a point or, without perspective, a direction."""
        away = target - viewer if perspective else -DISTANCE * unit(viewer)
        right, distance = unit(np.cross(away, up)), float(np.linalg.norm(away))
        rotation, middle = np.array([right, np.cross(unit(away), right), unit(away)]), (size - 1) / 2
        focal = size / span * (max(distance - span / 5, NEAREST) if perspective else 1)
        return cls(np.c_[rotation, rotation @ (away - target)], focal, (middle, middle), size, size, perspective)

    def resized(self, factor: float) -> "Camera":
        x, y = ((value + 0.5) * factor - 0.5 for value in self.centre)
        width, height = round(self.width * factor), round(self.height * factor)
        return Camera(self.view_from_head, self.focal * factor, (x, y), width, height, self.perspective)

    def in_view(self, points: Array) -> Array:
        return transform(self.view_from_head.astype(np.float32), points)

    def magnification(self, depths: Array) -> Array:
        """Pixels to a metre at each of `depths`."""
        return self.focal / np.maximum(depths, NEAREST) if self.perspective else np.full_like(depths, self.focal)

    def towards(self, points: Array) -> Array:
        """The way (..., 3) from `points` to the viewer, of any length."""
        rotation = self.view_from_head[:, :3]
        return -self.in_view(points) @ rotation if self.perspective else np.broadcast_to(-rotation[2], points.shape)

    def unproject(self, pixels: Array, depth: float) -> Array:
        """The places (N, 3) at `depth` that fall on `pixels` (N, 2)."""
        seen = np.c_[(pixels - self.centre) / self.magnification(np.array(depth)), np.full(len(pixels), depth)]
        return (seen - self.view_from_head[:, 3]) @ self.view_from_head[:, :3]

    def project(self, points: Array) -> Array:
        """Pixels (..., 3), with z in metres towards the viewer."""
        if not self.perspective:
            matrix = (
                self.view_from_head * [[self.focal], [self.focal], [-1]] + np.c_[np.zeros((3, 3)), (*self.centre, 0)]
            )
            return transform(matrix.astype(np.float32), points)
        seen = self.in_view(points)
        seen[..., :2] = seen[..., :2] * self.magnification(seen[..., 2:]) + floats(self.centre)
        seen[..., 2] *= -1
        return seen
