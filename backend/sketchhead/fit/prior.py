"""What the fit expects of a head before it sees the drawing."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sketchhead.arrays import Array, array_namespace
from sketchhead.head.model import HeadModel

# How far each family of shapes usually goes. The rest look like these, or like identity, in a
# drawing, so they are left to the animator.
EXPRESSION_SPREADS = {
    "jawOpen": 0.35, "mouthSmile": 0.45, "mouthFrown": 0.25, "mouthUpperUp": 0.15, "mouthLowerDown": 0.2,
    "mouthStretch": 0.1, "mouthPucker": 0.08, "mouthFunnel": 0.1, "cheekSquint": 0.1, "noseSneer": 0.06,
    "eyeBlink": 0.3, "eyeSquint": 0.15, "eyeWide": 0.3, "eyeLookIn": 0.3, "eyeLookOut": 0.3,
    "eyeLookUp": 0.12, "eyeLookDown": 0.15, "browDown": 0.2, "browInnerUp": 0.2, "browOuterUp": 0.2,
}  # fmt: skip
UNUSED_SPREAD = 1e-3
BOTH_SIDES = 0.93  # correlation of a shape with its mirror image
RELUCTANCE = 1.2  # standard deviations of evidence before an expression appears at all
OTHERS = 0.3  # how much of the variety beyond scanned adults is expected before a drawing asks for it


def identity_covariance(model: HeadModel, others: float) -> Array:
    return model.adults + others * (np.eye(len(model.adults)) - model.adults)


@dataclass(frozen=True)
class Prior:
    """Over identity modes, then expressions."""

    precision: Array  # (K, K)
    centre: Array  # (K,)
    low: Array  # (K,)
    high: Array  # (K,)

    @classmethod
    def of(cls, model: HeadModel) -> "Prior":
        names = [str(name) for name in model.expression_names]
        families = [name.removesuffix("Left").removesuffix("Right") for name in names]
        spreads = np.array([EXPRESSION_SPREADS.get(family, UNUSED_SPREAD) for family in families])
        partners = model.expression_twins.copy()
        for inward, outward in (("eyeLookInLeft", "eyeLookOutRight"), ("eyeLookInRight", "eyeLookOutLeft")):
            pair = [names.index(inward), names.index(outward)]
            partners[pair] = pair[::-1]
        correlation = np.maximum(np.eye(len(names)), BOTH_SIDES * np.eye(len(names))[partners])
        modes = len(model.flame.identity)
        precision = np.eye(modes + len(names))
        precision[:modes, :modes] = np.linalg.inv(identity_covariance(model, OTHERS))
        precision[modes:, modes:] = np.linalg.inv(correlation * np.outer(spreads, spreads))
        unbounded = np.full(modes, 1e3)
        return cls(
            precision,
            centre=np.r_[np.zeros(modes), -RELUCTANCE * spreads],
            low=np.r_[-unbounded, np.zeros(len(names))],
            high=np.r_[unbounded, np.ones(len(names))],
        )

    def bounded(self, coefficients: Array) -> Array:
        xp = array_namespace(coefficients)
        return xp.minimum(xp.maximum(coefficients, self.low), self.high)

    def map(self, convert: Callable[[Array], Array]) -> "Prior":
        return Prior(*map(convert, (self.precision, self.centre, self.low, self.high)))
