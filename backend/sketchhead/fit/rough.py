"""The head that the linear model alone makes of the encoder's points."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from sketchhead.arrays import Array
from sketchhead.fit.basis import PointBasis
from sketchhead.fit.prior import Prior
from sketchhead.fit.solve import Cameras, Evidence, fit_points
from sketchhead.fit.view import View
from sketchhead.geometry import smoothstep
from sketchhead.head import landmarks
from sketchhead.head.flame import ROOT
from sketchhead.head.model import HeadModel

# A drawing that leaves the encoder this vague is freehand, and counts as at least this odd. Careful
# drawings of true heads stay under the first figure, and exaggerated ones are over the second.
FREEHAND = (0.0037, 0.0042), (0.36, 0.42)
CLEAR_MOOD, GRIN = 0.2, 1.3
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


def _for_a_grin(model: HeadModel, prior: Prior, view: View) -> Prior:
    """Lips that part in a smile draw back from the teeth. The same gap from a dropped jaw would look toothless."""
    names, points = model.expression_names, view.points
    smile = view.sighting.expression[np.char.startswith(names, "mouthSmile")].mean()
    gap = np.linalg.norm(points[62] - points[66]) / np.linalg.norm(points[landmarks.NOSE_BASE] - points[landmarks.CHIN])
    grin = smoothstep(0.1, 0.4, smile) * smoothstep(0.02, 0.2, gap)
    baring = np.char.startswith(names, "mouthUpperUp") + 0.9 * np.char.startswith(names, "mouthLowerDown")
    return replace(prior, centre=prior.centre + np.r_[np.zeros(len(model.flame.identity)), GRIN * grin * baring])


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
    basis, prior = _terms(model)
    found, cameras = fit_points(basis, _for_a_grin(model, prior, views[0]), evidence)
    shape, expression = np.split(found[0].astype(np.float32), [modes])
    # The points hardly move brows, so their mood is the encoder's word.
    brows = np.char.startswith(model.expression_names, "brow")
    expression[brows] = (views[0].sighting.expression * (views[0].sighting.expression > CLEAR_MOOD))[brows]
    each = [Cameras(cameras.rotation[0, n], cameras.scale[0, n, ...], cameras.shift[0, n]) for n in range(len(views))]
    oddness = max(np.sqrt(np.square(shape).mean()), np.interp(np.mean([v.vagueness for v in views]), *FREEHAND, left=0))
    return Fit(model.flame.neutral(shape), expression, float(oddness), each)
