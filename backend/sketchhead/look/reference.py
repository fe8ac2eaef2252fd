"""Read a reference photograph."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from sketchhead.arrays import Array
from sketchhead.errors import NoFaceError, TooLargeError, UnreadableError
from sketchhead.fit.view import View
from sketchhead.fit.whole import fit_photograph
from sketchhead.head.model import HeadModel
from sketchhead.look import colours, parts
from sketchhead.look.maps import LUMA
from sketchhead.look.scan import Scan
from sketchhead.look.statistics import skin_statistics
from sketchhead.look.zones import zones
from sketchhead.options import Picture
from sketchhead.sketch.encoder import default_encoder
from sketchhead.sketch.find import find_heads
from sketchhead.sketch.page import Page

LEAST_SKIN = 0.08  # of the face, that a reference must show


@dataclass(frozen=True)
class Reference:
    scan: Scan
    features: Array
    colours: colours.Colours

    @classmethod
    def read(cls, model: HeadModel, photograph: Picture) -> "Reference":
        try:
            sighting = find_heads(default_encoder(), Page.of(photograph), negative_too=False)[0]
        except NoFaceError as error:
            raise NoFaceError(
                "No face was found in the reference photo. Choose one that shows a face clearly."
            ) from error
        except (TooLargeError, UnreadableError) as error:
            raise type(error)(f"The reference photo: {error}") from error
        shot = fit_photograph(model, View.of(sighting, {}))
        found = parts.Parts.of_photograph(shot)
        scan, face = Scan.of(shot, found.chances), zones(model).face
        if (scan.weight * face).sum() < LEAST_SKIN * face.sum():
            raise NoFaceError("The reference photo shows too little skin. Choose one that shows a face clearly.")
        return cls(scan, found.features, colours.in_photograph(shot, found, scan.tone))

    def departure(self) -> Array:
        departure = self.scan.relative - skin_statistics().usual(self.scan.tone)
        # A grey photograph says nothing of where the skin is redder.
        return departure if np.ptp(self.scan.tone) > 0.03 else (departure @ LUMA)[..., None].repeat(3, 2)


@lru_cache(maxsize=1)
def _read_file(model: HeadModel, path: Path, _stamp: tuple[int, int]) -> Reference:
    return Reference.read(model, path)


def read_reference(model: HeadModel, photograph: Picture) -> Reference:
    """A file is read once for a whole batch."""
    if isinstance(photograph, np.ndarray) or not os.path.isfile(photograph):  # noqa: PTH113
        return Reference.read(model, photograph)
    status = Path(photograph).stat()
    return _read_file(model, Path(photograph).absolute(), (status.st_mtime_ns, status.st_size))
