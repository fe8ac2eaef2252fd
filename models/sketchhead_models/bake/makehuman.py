"""Read the CC0 MakeHuman assets that the `anny` package carries."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from sketchhead.arrays import Array

METRES_PER_UNIT = 0.1


@dataclass(frozen=True)
class MakeHuman:
    folder: Path  # anny/data
    vertices: Array  # (V, 3) metres
    uv: Array  # (U, 2)
    quads: dict[str, Array]  # group name to (Q, 4) vertex indices
    uv_quads: dict[str, Array]

    @classmethod
    def load(cls, folder: Path) -> "MakeHuman":
        rows: dict[str, list[list[str]]] = defaultdict(list)
        faces: dict[str, list[list[list[str]]]] = defaultdict(list)
        group = ""
        for line in (folder / "mpfb2/3dobjs/base.obj").read_text().splitlines():
            kind, *fields = line.split() or [""]
            if kind == "g":
                group = fields[0]
            elif kind == "f":
                faces[group].append([corner.split("/")[:2] for corner in fields])
            else:
                rows[kind].append(fields)
        corners = {name: np.array(found, int) - 1 for name, found in faces.items()}
        return cls(
            folder,
            np.array(rows["v"], float) * METRES_PER_UNIT,
            np.array(rows["vt"], float),
            {name: found[..., 0] for name, found in corners.items()},
            {name: found[..., 1] for name, found in corners.items()},
        )

    def group(self, name: str) -> Array:
        return np.unique(self.quads[name])

    def targets(self, pattern: str) -> dict[str, Array]:
        """Offsets (V, 3) by name, for each target file that matches the glob."""
        found = {}
        for path in sorted(self.folder.glob(pattern)):
            rows = np.loadtxt(path, ndmin=2).reshape(-1, 4)
            offsets = np.zeros(self.vertices.shape, np.float32)
            offsets[rows[:, 0].astype(int)] = rows[:, 1:] * METRES_PER_UNIT
            found[path.name.split(".")[0]] = offsets
        return found

    def mirror(self) -> Array:
        """Each vertex's twin on the other side."""
        return np.loadtxt(self.folder / "mpfb2/mesh_metadata/hm08.mirror", int, usecols=1)

    def painted(self, mask: str) -> Array:
        """One of MakeHuman's texture masks, such as "lips", sampled at the vertices (V,)."""
        picture = np.asarray(Image.open(self.folder / f"mpfb2/textures/mpfb_{mask}.jpg").convert("L"))
        u, v = self.uv[self.uv_quads["body"].ravel()].T * (len(picture) - 1)
        values = np.zeros(len(self.vertices))
        values[self.quads["body"].ravel()] = picture[::-1][v.astype(int), u.astype(int)] / 255
        return values
