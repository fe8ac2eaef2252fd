"""The head that the linear model alone makes of the encoder's points."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from sketchhead.arrays import Array
from sketchhead.fit.basis import PointBasis
from sketchhead.fit.prior import Prior
from sketchhead.fit.solve import Cameras, Evidence, fit_points
from sketchhead.fit.view import View
from sketchhead.head.flame import ROOT
from sketchhead.head.model import HeadModel

# A drawing that leaves the encoder this vague is freehand, and counts as at least this odd. Careful
# drawings of true heads stay under the first figure, and exaggerated ones are over the second.
FREEHAND = (0.0037, 0.0042), (0.36, 0.42)
CLEAR_MOOD = 0.2
NECK_SLACK = 25.0  # view pixels: a drawn neck bends, but the head is delivered at rest


@dataclass(frozen=True)
class Fit:
    neutral: Array  # (V, 3)
    expression: Array  # (52,)
    oddness: float  # the root mean square of the identity codes that the drawing asked for
    cameras: list[Cameras]  # one for each view, to its pixels


@cache
def _terms(model: HeadModel) -> tuple[PointBasis, Prior]:
    return PointBasis.of(model).map(np.float64), Prior.of(model)


def point_sigma(model: HeadModel, view: View) -> Array:
    bending = model.anchors["points"].on(model.flame.skin_weights)[:, ROOT] * ~view.pinned
    return np.hypot(view.sigma, NECK_SLACK * bending[:, None])


def fit_model(model: HeadModel, views: list[View]) -> Fit:
    modes = len(model.flame.identity)
    shape = np.mean([view.sighting.shape for view in views], axis=0)[:modes]
    # Faint expressions start just out of bounds, where the fit holds them until they are needed.
    expression = views[0].sighting.expression - 0.08
    evidence = Evidence(
        points=np.array([[view.points for view in views]]),
        sigma=np.array([[point_sigma(model, view) for view in views]]),
        pinned=np.array([[view.pinned for view in views]], float),
        rotation=np.array([[view.rotation for view in views]]),
        coefficients=np.r_[shape, np.zeros(modes - len(shape)), expression][None],
    )
    found, cameras = fit_points(*_terms(model), evidence)
    shape, expression = np.split(found[0].astype(np.float32), [modes])
    # The points hardly move brows, so their mood is the encoder's word.
    brows = np.char.startswith(model.expression_names, "brow")
    expression[brows] = (views[0].sighting.expression * (views[0].sighting.expression > CLEAR_MOOD))[brows]
    each = [Cameras(cameras.rotation[0, n], cameras.scale[0, n, ...], cameras.shift[0, n]) for n in range(len(views))]
    oddness = max(np.sqrt(np.square(shape).mean()), np.interp(np.mean([v.vagueness for v in views]), *FREEHAND, left=0))
    return Fit(model.flame.neutral(shape), expression, float(oddness), each)
