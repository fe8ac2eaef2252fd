"""Gaussian splats, and their files: 3DGS PLY, SPZ and glTF."""

import gzip
import struct
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from sketchhead_export.colour import to_linear
from sketchhead_export.gltf_buffer import Buffer
from sketchhead_export.mesh import Array

HARMONIC = 0.28209479177387814  # the constant spherical harmonic
PLY_REST = 9  # zeros, up to the first degree: some readers refuse a file that has none
SPZ_FRACTION_BITS, SPZ_VERSION = 18, 3  # steps of 4 microns, within 32 metres
GLTF_EXTENSION = "KHR_gaussian_splatting"


@dataclass(frozen=True)
class Splats:
    """In metres, +Y up, facing +Z."""

    positions: Array  # (N, 3)
    wxyz: Array  # (N, 4) unit quaternions
    sigmas: Array  # (N, 3)
    colours: Array  # (N, 3) sRGB, from 0 to 1
    opacities: Array  # (N,)

    @classmethod
    def join(cls, parts: list["Splats"]) -> "Splats":
        return cls(*(np.concatenate([getattr(p, field.name) for p in parts], dtype="f4") for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, index: Any) -> "Splats":
        return Splats(*(getattr(self, field.name)[index] for field in fields(self)))

    @property
    def harmonics(self) -> Array:
        return (self.colours - 0.5) / HARMONIC


def encode_splat_ply(splats: Splats) -> bytes:
    """The axes are right, down and forward, as in files from 3DGS training: a half turn about X."""
    counts = {"f_dc": 3, "f_rest": PLY_REST, "opacity": 0, "scale": 3, "rot": 4}
    names = ["x", "y", "z", "nx", "ny", "nz"]
    for name, count in counts.items():
        names += [f"{name}_{number}" for number in range(count)] or [name]
    opacities = np.clip(splats.opacities, 1e-4, 1 - 1e-4)
    rows = np.zeros((len(splats), len(names)), "<f4")
    rows[:, :3], rows[:, 6:9] = splats.positions * np.array([1, -1, -1], np.float32), splats.harmonics
    rows[:, -8], rows[:, -7:-4] = np.log(opacities / (1 - opacities)), np.log(splats.sigmas)
    rows[:, -4:] = splats.wxyz[:, [1, 0, 3, 2]] * np.array([-1, 1, -1, 1], np.float32)
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(splats)}"]
    return "\n".join([*header, *(f"property float {name}" for name in names), "end_header\n"]).encode() + rows.tobytes()


def _smallest_three(xyzw: Array) -> Array:
    """Each quaternion in 32 bits: which part is largest, then a sign and nine bits for each other part."""
    largest = np.abs(xyzw).argmax(1)
    xyzw = xyzw * np.sign(np.take_along_axis(xyzw, largest[:, None], 1))
    packed = largest.astype("<u4")
    for index, part in enumerate(xyzw.T):
        bits = np.minimum(np.abs(part) * (511 * 2**0.5) + 0.5, 511).astype("<u4") | (part < 0).astype("<u4") << 9
        packed = np.where(largest == index, packed, packed << 10 | bits)
    return packed


def encode_spz(splats: Splats) -> bytes:
    def byte(values: Array) -> Array:
        return np.clip(np.rint(values), 0, 255).astype(np.uint8)

    # Coarser steps for a head that was scaled up past the range of 24 bits.
    bits = min(SPZ_FRACTION_BITS, 22 - int(np.log2(np.abs(splats.positions).max(initial=1))))
    fixed = np.rint(splats.positions * 2.0**bits).astype("<i4", order="C").view(np.uint8).reshape(-1, 4)[:, :3]
    streams = (
        fixed, byte(255 * splats.opacities), byte(255 * (0.15 * splats.harmonics + 0.5)),
        byte(16 * (np.log(splats.sigmas) + 10)), _smallest_three(splats.wxyz[:, [1, 2, 3, 0]]),
    )  # fmt: skip
    header = struct.pack("<4sIIBBBB", b"NGSP", SPZ_VERSION, len(splats), 0, max(bits, 0), 0, 0)
    return gzip.compress(header + b"".join(stream.tobytes() for stream in streams), 1, mtime=0)


def encode_splat_glb(splats: Splats) -> bytes:
    buffer = Buffer()
    own = {
        "ROTATION": splats.wxyz[:, [1, 2, 3, 0]], "SCALE": splats.sigmas,
        "OPACITY": splats.opacities, "SH_DEGREE_0_COEF_0": splats.harmonics,
    }  # fmt: skip
    # A reader that does not know the extension shows coloured points.
    columns = {"POSITION": splats.positions, "COLOR_0": np.c_[to_linear(splats.colours), splats.opacities]}
    columns |= {f"{GLTF_EXTENSION}:{name}": values for name, values in own.items()}
    points = {
        "mode": 0,
        "attributes": {name: buffer.dense(values, "<f4") for name, values in columns.items()},
        "extensions": {GLTF_EXTENSION: {"kernel": "ellipse", "colorSpace": "srgb_rec709_display"}},
    }
    return buffer.to_glb({
        "extensionsUsed": [GLTF_EXTENSION],
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "Head", "mesh": 0}],
        "meshes": [{"name": "Head", "primitives": [points]}],
    })  # fmt: skip
