"""Every step of fitting, for drawings and photographs alike."""

from sketchhead.arrays import Array
from sketchhead.fit.follow import follow_strokes
from sketchhead.fit.rough import Fit, fit_model
from sketchhead.fit.view import View
from sketchhead.head.model import HeadModel
from sketchhead.head.proportions import expressed
from sketchhead.look.shot import Shot, wide_frame
from sketchhead.options import Options


def fit_head(model: HeadModel, views: list[View], options: Options) -> Fit:
    return follow_strokes(model, fit_model(model, views), views, options)


def shot_of(model: HeadModel, vertices: Array, view: View, page_from_head: Array) -> Shot:
    sighting = view.sighting
    return Shot(sighting.page, wide_frame(sighting.own_frame), model, vertices, page_from_head, sighting.points)


def fit_photograph(model: HeadModel, view: View) -> Shot:
    fit = fit_head(model, [view], Options())
    return shot_of(model, expressed(model, fit.neutral, fit.expression), view, view.page_from_head(fit.cameras[0]))
