"""A grey page that can be cropped quickly at any scale."""

from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.options import Picture
from sketchhead.sketch import gctd
from sketchhead.sketch.frame import border_tone, resample
from sketchhead.sketch.pictures import from_array, read_grey

THUMBNAIL = 400  # pixels


class Page:
    def __init__(self, grey: Array) -> None:
        self.grey = grey  # (H, W) uint8
        self._halvings = [grey]

    @classmethod
    def of(cls, picture: Picture) -> "Page":
        return cls(from_array(picture) if isinstance(picture, np.ndarray) else read_grey(Path(picture)))

    def _halved(self, times: int) -> tuple[Array, int]:
        """The page made smaller by up to 2 ** `times`, and by how much it was."""
        while len(self._halvings) <= times and min(self._halvings[-1].shape) >= 4:
            last = self._halvings[-1]
            even = last[: last.shape[0] // 2 * 2, : last.shape[1] // 2 * 2]
            self._halvings.append(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        times = min(times, len(self._halvings) - 1)
        return self._halvings[times], 2**times

    @cached_property
    def _thumbnail(self) -> tuple[Array, int]:
        return self._halved(max(0, int(np.ceil(np.log2(max(self.grey.shape) / THUMBNAIL)))))

    @cached_property
    def paper(self) -> float:
        return border_tone(self._thumbnail[0])

    def crop(self, page_from_crop: Array, width: int, height: int) -> Array:
        step = np.sqrt(abs(np.linalg.det(page_from_crop[:, :2])))
        grey, shrink = self._halved(max(0, int(np.log2(step / 1.2))))
        affine = np.c_[page_from_crop[:, :2], page_from_crop[:, 2] - (shrink - 1) / 2] / shrink
        return resample(grey, affine, width, height, self.paper)

    def ink(self, page_from_crop: Array, width: int, height: int) -> Array:
        """A crop enhanced for reading: 0 is paper and 1 is the darkest ink."""
        return gctd.enhance(self.crop(page_from_crop, width, height))

    def drawn_box(self) -> tuple[Array, Array]:
        """The centre (2,) and size (2,) of the part that has marks on it."""
        grey, shrink = self._thumbnail
        marks = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        left, top, width, height = cv2.boundingRect((marks > 0.08 * marks.max()).astype(np.uint8))
        size = np.array([width, height]) * shrink
        return np.array([left, top]) * shrink + (size - 1) / 2, size

    def as_dark_on_light(self) -> list["Page"]:
        """This page and, if it is dark, its negative: it may be chalk on black, or a dim photograph."""
        return [self] if np.median(self._thumbnail[0]) > 150 else [self, Page(255 - self.grey)]
