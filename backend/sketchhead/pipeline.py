"""From ink to head."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from sketchhead.detail.displacement import read_displacement
from sketchhead.errors import NoFaceError, TooLargeError, UnreadableError
from sketchhead.fit.basis import ibug_landmarks
from sketchhead.fit.follow import follow_strokes
from sketchhead.fit.rough import fit_model
from sketchhead.fit.tame import tame
from sketchhead.fit.view import View
from sketchhead.flame_file.adopt import load_flame
from sketchhead.head.flame import ROOT, blend
from sketchhead.head.head import Head
from sketchhead.head.model import HeadModel, default_model
from sketchhead.head.repair import make_sound
from sketchhead.options import Options, Picture, Sketch
from sketchhead.sketch.encoder import default_encoder
from sketchhead.sketch.find import choose_head, find_heads
from sketchhead.sketch.page import Page

DEFAULTS = Options()
MOST_EXTRA_VIEWS = 7


def reconstruct(
    sketch: Picture | Sketch, options: Options = DEFAULTS, *, views: Sequence[Picture | Sketch] = ()
) -> Head:
    """The head in `sketch`. `views` are further drawings of the same head, from other sides."""
    if isinstance(views, str):
        raise TypeError("`views` is a list of pictures.")
    if len(views) > MOST_EXTRA_VIEWS:
        raise TooLargeError(f"At most {MOST_EXTRA_VIEWS} extra views can be used.")
    seen = [look_at(sketch)]
    for number, view in enumerate(views, 1):
        try:
            seen.append(look_at(view))
        except (NoFaceError, TooLargeError, UnreadableError) as error:
            raise type(error)(f"Extra view {number}: {error}") from error
    return build_head(seen, options)


def reconstruct_all(picture: Picture, options: Options = DEFAULTS) -> list[Head]:
    """Every head on a sheet, from the largest down."""
    sightings = find_heads(default_encoder(), Page.of(picture), every=True)
    return [build_head([View.of(sighting, {})], options) for sighting in sightings]


def look_at(sketch: Picture | Sketch) -> View:
    sketch = sketch if isinstance(sketch, Sketch) else Sketch(sketch)
    return View.of(choose_head(default_encoder(), Page.of(sketch.picture), sketch), sketch.numbered_pins)


def head_model(options: Options) -> HeadModel:
    return default_model() if options.flame is None else load_flame(Path(options.flame))


# The matrices are too small to share out, and idle BLAS threads spin on the cores that the encoder needs.
@ThreadpoolController().wrap(limits=1, user_api="blas")
def build_head(views: list[View], options: Options) -> Head:
    model = head_model(options)
    views = [tame(view, options.faithfulness) for view in views]
    fit = fit_model(model, views)
    fit = follow_strokes(model, fit, views, options)
    neutral, shape_keys = make_sound(model, fit.neutral)
    drawn = neutral + blend(fit.expression, shape_keys)
    displacement = options.detail * read_displacement(model, drawn, fit.cameras, views) if options.detail else None

    camera, origin = fit.cameras[0], model.flame.joint_regressor[ROOT] @ neutral
    points = ibug_landmarks(model, drawn, camera.rotation)
    to_page = views[0].page_from_head(camera)
    to_page[:, 3] += to_page[:, :3] @ origin
    return Head(model, neutral - origin, shape_keys, fit.expression, displacement, points - origin, to_page)


def warm_up() -> None:
    """Load everything now, so that the first real drawing is quick."""
    build_head([look_at(Sketch(np.full((64, 64), 255, np.uint8), face=(0, 0, 63, 63)))], DEFAULTS)
