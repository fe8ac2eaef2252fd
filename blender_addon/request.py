"""Gather the panel's settings into one request for the backend."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .axes import Array, transform
from .capture import Capture, capture_annotations, capture_image, capture_object, is_drawing
from .companions import HAS_SPLATS
from .errors import UserError
from .preferences import flame_path
from .scene import DRAWING, EDITED, selected_head
from .settings import FACE


@dataclass(frozen=True)
class Request:
    fields: dict[str, Any]
    arrays: dict[str, Array]
    world_from_drawing: Array | None  # none if the head goes to the cursor


def chosen_drawing(context: Any) -> Any:
    """The one in the panel, or else the active one, or else the one that the head or active pin belongs to."""
    remembered = [head.get(DRAWING) for head in (selected_head(context), context.active_object) if head]
    pinned = [pin.drawing for pin in context.scene.sketchhead.pins if pin.marker == context.active_object]
    for candidate in (context.scene.sketchhead.drawing, context.active_object, *remembered, *pinned):
        if is_drawing(candidate) and EDITED not in candidate:
            return candidate
    raise UserError("Choose a Grease Pencil object or an image empty as the drawing.")


def _pins(settings: Any, drawing: Any, main: Capture) -> dict[str, Any]:
    fields: dict[str, Any] = {"pins": {}}
    if main.world_from_drawing is None:
        return fields
    drawing_from_world = np.linalg.inv(main.world_from_drawing)
    for pin in settings.pins:
        if pin.drawing != drawing or pin.marker is None or not pin.marker.users_scene:
            continue
        matrix = pin.marker.matrix_world
        place = transform(drawing_from_world, np.array(matrix.translation))[:2]
        if pin.point == FACE:
            radius = pin.marker.empty_display_size * matrix.median_scale * np.linalg.norm(drawing_from_world[0, :3])
            fields["face"] = [*(place - radius), *(place + radius)]
        else:
            fields["pins"][pin.point] = place.tolist()
    return fields


def options_of(context: Any) -> dict[str, Any]:
    settings = context.scene.sketchhead
    return {name: getattr(settings, name) for name in ("faithfulness", "symmetric", "detail")} | {
        "flame": flame_path(context)
    }


def look_of(settings: Any) -> dict[str, Any] | None:
    if settings.show == "CLAY":
        return None
    colours = {
        name: bytes(round(255 * part) for part in getattr(settings, name)).hex()
        if getattr(settings, f"use_{name}")
        else None
        for name in ("skin", "eyes", "hair_colour")
    }
    age = settings.age if settings.use_age else None
    return colours | {"hair": settings.hair.lower(), "age": age, "stylised": settings.stylised, "seed": settings.seed}


def reference_of(settings: Any) -> Capture:
    return capture_image(settings.reference) if settings.reference and settings.show != "CLAY" else Capture()


def shown_as(settings: Any) -> str:
    return "splats" if settings.show == "SPLATS" and HAS_SPLATS else "mesh"


def gather(context: Any) -> Request:
    settings = context.scene.sketchhead
    context.view_layer.update()
    drawing = chosen_drawing(context) if settings.source == "OBJECT" else None
    if drawing:
        main = capture_object(context, drawing)
    elif settings.source == "ANNOTATIONS":
        main = capture_annotations(context)
    elif settings.image:
        main = capture_image(settings.image)
    else:
        raise UserError("Open an image of a face first.")
    views = [capture_object(context, view.drawing) for view in settings.views if view.drawing]
    reference = reference_of(settings)
    fields = {
        "do": "generate",
        "show": shown_as(settings),
        "look": look_of(settings),
        "reference": reference.fields,
        "sketches": [
            main.fields | {"head": settings.head} | _pins(settings, drawing, main),
            *(view.fields for view in views),
        ],
        "options": options_of(context),
    }
    arrays = {
        f"{n}.{name}": array
        for n, capture in [*enumerate([main, *views]), ("reference", reference)]
        for name, array in capture.arrays.items()
    }
    return Request(fields, arrays, main.world_from_drawing if settings.placement == "DRAWING" else None)
