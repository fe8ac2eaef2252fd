"""A page that can be cropped quickly at any scale."""

from concurrent.futures import Future
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.options import Picture
from sketchhead.sketch import gctd
from sketchhead.sketch.frame import Frame, border_tone, resample, step_of
from sketchhead.sketch.pictures import from_array, read_picture, to_grey
from sketchhead.threads import aside

CLOSE_UP = 352  # pixels across a head's frame: about 0.8 mm each
THUMBNAIL = 400  # pixels


class _Halvings:
    def __init__(self, pixels: Array) -> None:
        self._levels = [pixels]

    def halved(self, times: int) -> tuple[Array, int]:
        """The picture made smaller by up to 2 ** `times`, and by how much it was."""
        while (count := len(self._levels)) <= times and min((last := self._levels[count - 1]).shape[:2]) >= 4:
            even = last[: last.shape[0] // 2 * 2, : last.shape[1] // 2 * 2]
            # Not appended, since another thread may just have made the same level.
            self._levels[count : count + 1] = [cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)]
        times = min(times, len(self._levels) - 1)
        return self._levels[times], 2**times

    def source(self, page_from_crop: Array) -> tuple[Array, Array]:
        """The smallest level that is still fine enough for a crop, and the map to it."""
        pixels, shrink = self.halved(max(0, int(np.log2(step_of(page_from_crop) / 1.2))))
        return pixels, (page_from_crop - (0, 0, (shrink - 1) / 2)) / shrink


class Page:
    def __init__(self, pixels: Array) -> None:
        self.pixels = pixels  # grey (H, W) or RGB (H, W, 3), uint8
        self.grey = to_grey(pixels)
        self._greys, self._colours = _Halvings(self.grey), _Halvings(pixels)
        self._close_up: tuple[Frame, Future[Array]] | None = None

    @classmethod
    def of(cls, picture: Picture) -> "Page":
        return cls(from_array(picture) if isinstance(picture, np.ndarray) else read_picture(Path(picture)))

    @cached_property
    def _thumbnail(self) -> tuple[Array, int]:
        return self._greys.halved(max(0, int(np.ceil(np.log2(max(self.grey.shape) / THUMBNAIL)))))

    @cached_property
    def paper(self) -> float:
        return border_tone(self._thumbnail[0])

    def crop(self, page_from_crop: Array, width: int, height: int) -> Array:
        return resample(*self._greys.source(page_from_crop), width, height, self.paper)

    def colours(self, page_from_crop: Array, size: int) -> Array:
        """A square crop as RGB uint8."""
        pixels, affine = self._colours.source(page_from_crop)
        smooth = cv2.INTER_CUBIC if np.linalg.norm(affine[0, :2]) < 0.8 else cv2.INTER_LINEAR
        crop = cv2.warpAffine(pixels, affine, (size, size), flags=smooth | cv2.WARP_INVERSE_MAP,
                              borderValue=(self.paper,) * 3)  # fmt: skip
        return crop if crop.ndim == 3 else cv2.cvtColor(crop, cv2.COLOR_GRAY2RGB)

    def colours_at(self, page_from_crop: Array, places: Array, fineness: float) -> Array:
        """RGB uint8 at `places` (H, W, 2) in a crop's pixels, with `fineness` samples to each of those."""
        finer = page_from_crop * [1 / fineness, 1 / fineness, 1]
        pixels, affine = self._colours.source(finer)
        spots = cv2.transform(places, affine * [fineness, fineness, 1])
        found = cv2.remap(pixels, spots, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        return found if found.ndim == 3 else cv2.cvtColor(found, cv2.COLOR_GRAY2RGB)

    def holds(self, places: Array) -> Array:
        """Which `places` (..., 2) are on the page."""
        (height, width), x, y = self.grey.shape, places[..., 0], places[..., 1]
        return (x >= 0) & (x <= width - 1) & (y >= 0) & (y <= height - 1)

    def ink(self, page_from_crop: Array, width: int, height: int) -> Array:
        """A crop enhanced for reading: 0 is paper and 1 is the darkest ink."""
        return gctd.enhance(self.crop(page_from_crop, width, height))

    def close_up(self, frame: Frame) -> Future[Array]:
        """The ink in `frame`, fine enough to follow its lines. It is made aside, so asking early saves time."""
        if self._close_up is None or self._close_up[0] is not frame:
            self._close_up = frame, aside(self.ink, frame.page_from_crop(CLOSE_UP), CLOSE_UP, CLOSE_UP)
        return self._close_up[1]

    def drawn_box(self) -> tuple[Array, Array]:
        """The centre (2,) and size (2,) of the part that has marks on it."""
        grey, shrink = self._thumbnail
        marks = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        left, top, width, height = cv2.boundingRect((marks > 0.08 * marks.max()).astype(np.uint8))
        size = np.array([width, height]) * shrink
        return np.array([left, top]) * shrink + (size - 1) / 2, size

    def as_dark_on_light(self) -> list["Page"]:
        """This page and, if it is dark, its negative: it may be chalk on black, or a dim photograph."""
        light = self._thumbnail[0] > 150
        return [self] if 2 * np.count_nonzero(light) > light.size else [self, Page(255 - self.grey)]
