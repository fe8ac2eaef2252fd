"""Seeded random choices, in the words that synthesis uses."""

import random
from collections.abc import Mapping
from typing import TypeVar

import cv2
import numpy as np

from sketchhead.arrays import Array

T = TypeVar("T")


class Dice(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.arrays = np.random.default_rng(seed)

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def sign(self) -> int:
        return self.choice((-1, 1))

    def scale(self, low: float, high: float) -> float:
        """Between `low` and `high`, with each ratio as likely as another."""
        return float(low * (high / low) ** self.random())

    def pick(self, weights: Mapping[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def normal(self, *shape: int) -> Array:
        return self.arrays.standard_normal(shape, np.float32)

    def between(self, low: float, high: float, *shape: int) -> Array:
        return self.arrays.uniform(low, high, shape)

    def field(self, shape: tuple[int, ...], cells: int) -> Array:
        """Smooth noise over a picture, with about `cells` bumps across."""
        return cv2.resize(self.normal(cells, cells), shape[1::-1], interpolation=cv2.INTER_CUBIC)
