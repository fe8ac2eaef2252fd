"""Between sRGB and linear light, both from 0 to 1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def to_linear(srgb: Any) -> NDArray[np.float32]:
    srgb = np.asarray(srgb, np.float32)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((np.maximum(srgb, 0) + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: Any) -> NDArray[np.float32]:
    linear = np.clip(np.asarray(linear, np.float32), 0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
