"""Put vector strokes, such as Grease Pencil's, on a page."""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.errors import NoFaceError, TooLargeError, UnreadableError

PAGE_SIZE, MARGIN, BROAD = 1280, 48, 24  # pixels
MOST_POINTS = 5_000_000
SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Strokes:
    points: Array  # (N, 2) in any unit, x right and y down
    offsets: Array  # (S + 1,) where each stroke starts
    radii: Array  # (S,) in the same unit
    opacities: Array  # (S,) from 0 to 1
    colours: Array  # (S, 3) sRGB, from 0 to 1
    fills: Array  # (S, 4) the colour inside each stroke, and its opacity

    def draw(self) -> tuple[Array, Array]:
        """A page, and the map (2, 3) from its pixels to the strokes' unit."""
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
        widths = np.clip(np.rint(2 * self.radii / step), 2, PAGE_SIZE // 8).astype(int)
        # A line is ink, whatever its colour: white on a dark viewport is as usual as black. A broad brush is paint.
        painted = (widths > BROAD) & (np.ptp(self.colours, axis=1) > 0.08)
        coloured = painted.any() or self.fills[:, 3].any()
        page = np.full((*(extent[::-1] / step).astype(int) + 2 * MARGIN, *[3] * bool(coloured)), 255, np.uint8)
        tones = 255 * (1 - self.opacities[:, None] * (1 - self.colours * painted[:, None]))

        def line(n: Array) -> Array:
            return fixed[self.offsets[n] : self.offsets[n + 1]].repeat(
                1 + (self.offsets[n + 1] - self.offsets[n] == 1), axis=0
            )

        def stroke(n: Array) -> None:
            cv2.polylines(page, [line(n)], False, tones[n].tolist(), int(widths[n]), cv2.LINE_8, SUBPIXEL_BITS)

        for n in np.flatnonzero(painted | (self.fills[:, 3] > 0)):
            if alpha := self.fills[n, 3]:
                cv2.fillPoly(
                    page, [line(n)], (255 * (1 - alpha * (1 - self.fills[n, :3]))).tolist(), shift=SUBPIXEL_BITS
                )
            if painted[n]:
                stroke(n)
        # Faint lines go first, so that they never lighten dark ones.
        for n in np.argsort(self.opacities, kind="stable"):
            if self.opacities[n] and not painted[n]:
                stroke(n)
        return page, np.c_[step * np.eye(2), corner]
