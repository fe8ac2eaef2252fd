"""Put vector strokes, such as Grease Pencil's, on a page."""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.errors import NoFaceError, TooLargeError, UnreadableError

PAGE_SIZE, MARGIN = 1280, 48  # pixels
MOST_POINTS = 5_000_000
SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Strokes:
    points: Array  # (N, 2) in any unit, x right and y down
    offsets: Array  # (S + 1,) where each stroke starts
    radii: Array  # (S,) in the same unit
    opacities: Array  # (S,) from 0 to 1

    def draw(self) -> tuple[Array, Array]:
        """A grey page, and the map (2, 3) from its pixels to the strokes' unit."""
        if len(self.points) > MOST_POINTS:
            raise TooLargeError(f"The drawing has over {MOST_POINTS:,} points. Simplify its strokes.")
        if not (np.isfinite(self.points).all() and np.isfinite(self.radii).all()):
            raise UnreadableError("The drawing has points that are not numbers.")
        if not len(self.points) or not np.ptp(self.points, axis=0).any():
            raise NoFaceError("The drawing is empty. Draw a face first.")
        extent = np.ptp(self.points, axis=0)
        step = extent.max() / (PAGE_SIZE - 2 * MARGIN)
        corner = self.points.min(0) - MARGIN * step
        fixed = ((self.points - corner) / step * (1 << SUBPIXEL_BITS)).astype(np.int32)
        page = np.full((extent[::-1] / step).astype(int) + 2 * MARGIN, 255, np.uint8)
        widths = np.clip(np.rint(2 * self.radii / step), 2, PAGE_SIZE // 8).astype(int)
        # Faint strokes go first, so that they never lighten dark ones.
        for n in np.argsort(self.opacities, kind="stable"):
            line = fixed[self.offsets[n] : self.offsets[n + 1]]
            tone = float(255 * (1 - self.opacities[n]))
            cv2.polylines(page, [line.repeat(2, axis=0) if len(line) == 1 else line], False, tone,
                          int(widths[n]), cv2.LINE_8, SUBPIXEL_BITS)  # fmt: skip
        return page, np.c_[step * np.eye(2), corner]
