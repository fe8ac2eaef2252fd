"""Named shapes for refining a finished head, each from -1 to 1."""

import io
from functools import cache

import numpy as np

from sketchhead import shipped
from sketchhead.arrays import Array
from sketchhead.head import interior
from sketchhead.head.model import HeadModel, default_model

FILE = "sliders.npz"


@cache
def _offsets() -> dict[str, Array]:
    model, stored = default_model(), np.load(io.BytesIO(shipped.read(FILE)))
    template = model.flame.template
    padded = {
        name: np.pad(skin, ((0, len(template) - len(skin)), (0, 0))).astype(np.float32) for name, skin in stored.items()
    }
    # Eyes and teeth go along with the skin round them.
    return {
        name: interior.carry(model, template + skin) - interior.carry(model, template) for name, skin in padded.items()
    }


def sliders_of(model: HeadModel) -> dict[str, Array]:
    """Offsets (V, 3) by name. A FLAME head has none."""
    return _offsets() if model is default_model() else {}
