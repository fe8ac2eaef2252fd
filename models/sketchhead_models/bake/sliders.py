"""Bake the named sliders from MakeHuman's targets: python -m sketchhead_models.bake.sliders ANNY_WHEEL"""

import io
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from sketchhead import shipped
from sketchhead.geometry import smoothstep
from sketchhead.head import sliders
from sketchhead_models.bake.makehuman import MakeHuman
from sketchhead_models.bake.skin import Skin

# Each slider is half the difference between the "incr" and "decr" of these targets, times a gain.
TARGETS = {
    "Age": {"head/head-age": 1.6},
    "Weight": {"head/head-fat": 1.5, "neck/neck-double": 0.6},
    "Nose": {"nose/nose-scale-horiz": 0.7, "nose/nose-scale-depth": 0.7, "nose/nose-scale-vert": 0.4},
    "Jaw": {"chin/chin-bones": 1.2, "chin/chin-width": 0.8, "chin/chin-prominent": 0.4},
    "Eyes": {"eyes/?-eye-scale": 1.0},
    "Ears": {"ears/?-ear-scale": 1.2},
}


def bake_sliders(anny_data: Path) -> bytes:
    body = MakeHuman.load(anny_data)
    skin = Skin.cut(body)
    # The neck's edge is where a body joins, so it never moves.
    free = smoothstep(0, 4, skin.rings_from(skin.neck_edge()))[:, None]

    def total(stem: str) -> np.ndarray:
        return np.sum(list(body.targets(f"mpfb2/targets/{stem}.*").values()), axis=0)[skin.source]

    offsets = {
        name: (
            free * sum(gain / 2 * (total(f"{stem}-incr") - total(f"{stem}-decr")) for stem, gain in parts.items())
        ).astype(np.float16)
        for name, parts in TARGETS.items()
    }
    stream = io.BytesIO()
    np.savez_compressed(stream, **offsets)
    return stream.getvalue()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(sys.argv[1]) as wheel:
        wheel.extractall(folder, [name for name in wheel.namelist() if "/mpfb2/" in name])
        shipped.replace(sliders.FILE, bake_sliders(Path(folder, "anny/data")))
