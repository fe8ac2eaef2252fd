"""Model the eyeballs, teeth and gums."""

from dataclasses import dataclass

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import quad_normals, unit
from sketchhead.head.model import MATERIALS

EYE_SEGMENTS = 24
# Degrees from the line of sight; the pupil ends at the second ring and the iris at the fifth.
EYE_RINGS = np.array([5, 10, 15, 20.5, 25, 28, 35, 45, 58, 73, 90, 115, 145])
# Width, thickness and crown height of each tooth from the middle outwards, in millimetres.
UPPER_TEETH = ((8.4, 6, 10), (6.6, 5.5, 8.8), (7.4, 7, 9.8), (6.8, 8, 8), (6.6, 8, 7.4), (9.8, 10, 7), (9, 10, 6.5))
LOWER_TEETH = ((5.3, 5, 8.6), (5.8, 5, 8.8), (6.6, 6.5, 9.6), (6.8, 7, 8), (7, 7.5, 7.4), (10.4, 10, 7), (9.8, 10, 6.5))


@dataclass(frozen=True)
class Part:
    vertices: Array  # (V, 3)
    quads: Array  # (Q, 4)
    materials: Array  # (Q,)
    uv: Array  # (Q, 4, 2) within the unit square

    @classmethod
    def join(cls, parts: list["Part"]) -> "Part":
        starts = np.cumsum([0] + [len(part.vertices) for part in parts])
        return cls(
            np.concatenate([part.vertices for part in parts]),
            np.concatenate([part.quads + start for part, start in zip(parts, starts, strict=False)]),
            np.concatenate([part.materials for part in parts]),
            np.concatenate([part.uv for part in parts]),
        )

    def placed(self, left: float, bottom: float, width: float, height: float) -> "Part":
        """With its UVs in this box, less a margin."""
        uv = (0.03 + 0.94 * self.uv) * (width, height) + (left, bottom)
        return Part(self.vertices, self.quads, self.materials, uv)

    def mirrored(self) -> "Part":
        order = [0, 3, 2, 1]
        uv = self.uv[:, order] * (-1, 1) + (1, 0)
        return Part(self.vertices * (-1, 1, 1), self.quads[:, order], self.materials, uv)


def _dome(tip: Array, rings: Array, spread: Array, material: Array) -> Part:
    """Rings (R, S, 3) closed at `tip`, all in quads. In UV, ring r is a circle of radius `spread[r]`.

    `material` (R,) is that of the band inside each ring.
    """
    count, segments = rings.shape[:2]
    grid = 1 + np.arange(count * segments).reshape(count, segments)
    onward = np.roll(grid, -1, axis=1)
    cap = np.stack([0 * grid[0, ::2], grid[0, ::2], grid[0, 1::2], onward[0, 1::2]], axis=1)
    quads = np.r_[cap, np.stack([grid[:-1], grid[1:], onward[1:], onward[:-1]], axis=2).reshape(-1, 4)]
    vertices = np.r_[tip[None], rings.reshape(-1, 3)]
    if (quad_normals(vertices, quads) * (vertices[quads].mean(1) - vertices.mean(0))).sum() < 0:
        quads = quads[:, [0, 3, 2, 1]]
    flat = np.r_[np.zeros((1, 2)), (spread[:, None, None] * _circle(segments)).reshape(-1, 2)]
    materials = np.r_[np.full(len(cap), material[0]), material[1:].repeat(segments)]
    return Part(vertices, quads, materials, 0.5 + 0.5 * flat[quads])


def _circle(segments: int) -> Array:
    angles = np.arange(segments) * 2 * np.pi / segments
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def eyeball(centre: Array, radius: float) -> Part:
    """Looks along +z. The iris is a shallow dish, so the gaze shows in plain clay too."""
    angles = np.radians(EYE_RINGS)
    depth = np.cos(angles)
    depth[:4] = depth[4] - np.array([0.075, 0.04, 0.025, 0.015])
    rings = np.empty((len(angles), EYE_SEGMENTS, 3))
    rings[..., :2] = np.sin(angles)[:, None, None] * _circle(EYE_SEGMENTS)
    rings[..., 2] = depth[:, None]
    names = ["pupil"] * 2 + ["iris"] * 3 + ["sclera"] * (len(angles) - 5)
    material = np.array([MATERIALS.index(name) for name in names])
    tip = centre + radius * np.array([0, 0, depth[0] - 0.01])
    return _dome(tip, centre + radius * rings, np.sin(angles / 2) / np.sin(angles[-1] / 2), material)


def eyeball_equator() -> Array:
    """Vertices of an eyeball whose mean is its centre."""
    return 1 + EYE_SEGMENTS * list(EYE_RINGS).index(90) + np.arange(EYE_SEGMENTS)


def _arch(distance: Array, half_width: float) -> tuple[Array, Array]:
    """The place (N, 3) and outward normal (N, 3) at each `distance` round a dental arch, in mm."""
    x = np.linspace(0, 1.1 * half_width, 400)
    z = -0.016 * x**2 - 32 * (x / half_width) ** 6
    length = np.r_[0, np.hypot(np.diff(x), np.diff(z)).cumsum()]
    normals = unit(np.stack([-np.gradient(z), 0 * x, np.gradient(x)], axis=1))
    normals[0] = 0, 0, 1
    # The bite rises towards the back.
    curve = np.c_[x, -0.13 * z, z, normals]
    found = np.stack([np.interp(distance, length, column) for column in curve.T], axis=1)
    return found[:, :3], found[:, 3:]


def jaw_set(bite: Array, upper: bool) -> Part:
    """Fourteen teeth and their gum, with the front teeth's edge at `bite`."""
    sizes = np.array(UPPER_TEETH if upper else LOWER_TEETH)
    half_width, rootward = (28.5, np.array([0, 1, 0])) if upper else (27, np.array([0, -1, 0]))
    borders = np.r_[0, sizes[:, 0].cumsum()]
    square = _circle(8) / np.abs(_circle(8)).max(1, keepdims=True) ** 0.62
    teeth = []
    places, normals = _arch((borders[1:] + borders[:-1]) / 2, half_width)
    for number, (width, thickness, height) in enumerate(sizes):
        out = normals[number]
        sideways = np.cross([0, 1, 0], out)
        blade = np.interp(number, [1, 4], [0.22, 0.8])
        middle = places[number] - out * thickness * blade / 2
        rings = []
        for rise, wide, thick in ((0.02, 0.6 if number == 2 else 0.88, blade * 0.8), (0.14, 1, blade),
                                  (0.6, 1, 0.5 + blade / 2), (1.25, 0.72, 0.85)):  # fmt: skip
            centre = middle + rootward * height * rise - out * thickness * (thick - blade) * 0.35
            section = square * (width * wide / 2, thickness * thick / 2)
            rings.append(centre + section @ np.stack([sideways, out]))
        tooth = _dome(middle, np.array(rings), np.array([0.25, 0.4, 0.7, 1]), np.full(4, MATERIALS.index("teeth")))
        teeth.append(tooth.placed(0.5 + number / 14, 0.6, 1 / 14, 0.4))
    left = Part.join(teeth)
    whole = Part.join([left, left.mirrored(), _gum(sizes, half_width, rootward).placed(0, 0, 1, 0.6)])
    return Part(bite + whole.vertices / 1000, whole.quads, whole.materials, whole.uv)


def _gum(sizes: Array, half_width: float, rootward: Array) -> Part:
    """A ridge along the arch, whose edge dips between the teeth."""
    borders = np.r_[0, sizes[:, 0].cumsum()]
    stations = np.interp(np.arange(3 * len(sizes) + 1) / 3, np.arange(len(borders)), borders)
    middles = (borders[1:] + borders[:-1]) / 2
    thickness, height = (np.interp(stations, middles, sizes[:, k])[:, None] for k in (1, 2))
    dip = np.where(np.arange(len(stations)) % 3 == 0, 2.2, 0)[:, None]
    places, normals = _arch(stations, half_width)
    # From the outer root, over the edge between the teeth, to the inner root.
    out = np.array([-0.3, 1.3, 0.7, 0.2, 0, -0.6, -2.5]) - np.array([0, 0, 0, 0.1, 0.8, 1, 1]) * thickness
    rise = height + np.array([6, 3, 0, -1.2, -1.2, 1, 6]) - dip * np.array([0, 0.2, 1, 1, 1, 0.5, 0])
    left = places[:, None] + out[..., None] * normals[:, None] + rise[..., None] * rootward
    ridge = np.r_[left[:0:-1] * (-1, 1, 1), left]
    grid = np.arange(ridge[..., 0].size).reshape(ridge.shape[:2])
    quads = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2).reshape(-1, 4)
    if rootward[1] < 0:
        quads = quads[:, [0, 3, 2, 1]]
    uv = np.indices(grid.shape).reshape(2, -1).T / (np.array(grid.shape) - 1)
    return Part(ridge.reshape(-1, 3), quads, np.full(len(quads), MATERIALS.index("gums")), uv[quads])
