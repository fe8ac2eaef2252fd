"""From ink to head."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from sketchhead.detail.displacement import read_displacement
from sketchhead.errors import NoFaceError, TooLargeError, UnreadableError
from sketchhead.fit.basis import ibug_landmarks
from sketchhead.fit.tame import tame
from sketchhead.fit.view import View
from sketchhead.fit.whole import fit_head, shot_of
from sketchhead.flame_file.adopt import load_flame
from sketchhead.head.flame import ROOT, blend
from sketchhead.head.head import Head, framing_of
from sketchhead.head.model import HeadModel, default_model
from sketchhead.head.repair import make_sound
from sketchhead.look.dress import dress
from sketchhead.look.reference import read_reference
from sketchhead.options import Look, Options, Picture, Sketch
from sketchhead.sketch.encoder import default_encoder
from sketchhead.sketch.find import choose_head, find_heads
from sketchhead.sketch.frame import transform
from sketchhead.sketch.page import Page
from sketchhead.threads import aside, one_blas_thread

DEFAULTS, USUAL_LOOK = Options(), Look()
MOST_EXTRA_VIEWS = 7


def reconstruct(
    sketch: Picture | Sketch,
    options: Options = DEFAULTS,
    *,
    views: Sequence[Picture | Sketch] = (),
    look: Look | None = USUAL_LOOK,
) -> Head:
    """The head in `sketch`. `views` are further drawings of it, from other sides. With no `look`, it is clay."""
    return build_head(look_at_all(sketch, views), options, look)


def look_at_all(sketch: Picture | Sketch, views: Sequence[Picture | Sketch]) -> list[View]:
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
    return seen


def reconstruct_all(picture: Picture, options: Options = DEFAULTS, *, look: Look | None = USUAL_LOOK) -> list[Head]:
    """Every head on a sheet, from the largest down."""
    sightings = find_heads(default_encoder(), Page.of(picture), every=True)
    return [build_head([View.of(sighting, {})], options, look) for sighting in sightings]


@one_blas_thread
def look_at(sketch: Picture | Sketch) -> View:
    sketch = sketch if isinstance(sketch, Sketch) else Sketch(sketch)
    return View.of(choose_head(default_encoder(), Page.of(sketch.picture), sketch), sketch.numbered_pins)


def head_model(options: Options) -> HeadModel:
    return default_model() if options.flame is None else load_flame(Path(options.flame))


@one_blas_thread
def build_head(
    views: list[View], options: Options, look: Look | None, on_skin: Callable[[Head], object] = lambda _: None
) -> Head:
    model = head_model(options)
    reference = None if look is None or look.reference is None else aside(read_reference, model, look.reference)
    views = [tame(view, options.faithfulness) for view in views]
    fit = fit_head(model, views, options)
    neutral, shape_keys = make_sound(model, fit.neutral)
    drawn = neutral + blend(fit.expression, shape_keys)
    displacement = options.detail * read_displacement(model, drawn, fit.cameras, views) if options.detail else None

    origin = model.flame.joint_regressor[ROOT] @ neutral
    points = ibug_landmarks(model, drawn, fit.cameras[0].rotation)
    to_pages = [view.page_from_head(camera) for view, camera in zip(views, fit.cameras, strict=True)]
    to_pages = [np.c_[to_page[:, :3], transform(to_page, origin)] for to_page in to_pages]
    head = Head(
        model,
        neutral - origin,
        shape_keys,
        fit.expression,
        displacement,
        points - origin,
        to_pages[0],
        framing_of(drawn - origin),
    )
    if look is None:
        return head
    shots = [shot_of(model, head.vertices, *pair) for pair in zip(views, to_pages, strict=True)]
    return dress(head, shots, look, reference, on_skin)


def warm_up() -> None:
    """Load everything now, so that the first real drawing is quick."""
    build_head([look_at(Sketch(np.full((64, 64), 255, np.uint8), face=(0, 0, 63, 63)))], DEFAULTS, USUAL_LOOK)
