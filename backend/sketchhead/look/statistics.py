"""What skin is usually like, learned from scans. It holds means and modes of variation, and no one's face."""

import io
from dataclasses import dataclass
from functools import cache

import numpy as np

from sketchhead import shipped
from sketchhead.arrays import Array, floats
from sketchhead.head.texels import SIZE, resized
from sketchhead.look.maps import LUMA

FILE = "skin.npz"
MIDDLE, RANGE = -0.6, 0.35  # a middling tone's brightness, and the spread of tones


def lightness(tone: Array) -> float:
    """From about -2 for the darkest skin to 1 for the lightest."""
    return float(np.clip((tone @ LUMA - MIDDLE) / RANGE, -2, 1.1))


@dataclass(frozen=True)
class SkinStatistics:
    """Maps are of colour against the tone."""

    mean: Array  # (S, S, 3) shaved
    by_lightness: Array  # (S, S, 3)
    stubble: Array  # (S, S, 3)
    modes: Array  # (K, S/2, S/2, 3) one standard deviation each
    grain: Array  # (FINE, FINE) the mean of the finest detail, such as the lines of lips and lids
    roughness: Array  # (S, S) the spread of that detail

    def usual(self, tone: Array) -> Array:
        return self.mean + lightness(tone) * self.by_lightness

    def departure(self, codes: Array) -> Array:
        return resized(np.tensordot(codes.astype(np.float32), self.modes, 1), SIZE)

    def to_bytes(self) -> bytes:
        """Each array is kept in whole steps of a 127th of its largest value."""
        steps = {name: np.abs(values).max() / 127 for name, values in vars(self).items()}
        arrays = {name: np.rint(values / steps[name]).astype(np.int8) for name, values in vars(self).items()}
        stream = io.BytesIO()
        np.savez_compressed(stream, **arrays | {f"{name}_step": floats(step) for name, step in steps.items()})
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "SkinStatistics":
        arrays = np.load(io.BytesIO(content))
        return cls(**{name: arrays[name] * arrays[f"{name}_step"] for name in arrays if not name.endswith("_step")})


@cache
def skin_statistics() -> SkinStatistics:
    return SkinStatistics.from_bytes(shipped.read(FILE))
