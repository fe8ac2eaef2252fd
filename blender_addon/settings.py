"""What the panel edits, stored on the scene."""

from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty

from .capture import is_drawing

# Identifier, label and tooltip, and a number that stays fixed because .blend files store it.
PIN_POINTS = [
    (name, name.replace("_", " ").title(), "Left and right are the head's own", number)
    for number, name in enumerate((
        "chin", "nose_tip", "nose_base", "nose_bridge", "upper_lip", "lower_lip", "left_mouth", "right_mouth",
        "left_eye_inner", "left_eye_outer", "right_eye_inner", "right_eye_outer", "left_jaw", "right_jaw",
        "left_ear_top", "left_ear_lobe", "right_ear_top", "right_ear_lobe", "crown",
    ))
]  # fmt: skip
FACE = "face"
PIN_POINTS.append((FACE, "Whole Head", "A circle to move and scale round a head that is not found", 100))


def _drawings_only(_settings: Any, candidate: Any) -> bool:
    return is_drawing(candidate)


class SketchHeadView(bpy.types.PropertyGroup):
    drawing: PointerProperty(
        name="View",
        description="A drawing of the same head from another side",
        type=bpy.types.Object,
        poll=_drawings_only,
    )


class SketchHeadPin(bpy.types.PropertyGroup):
    point: EnumProperty(name="Point", description="The part of the head that goes here", items=PIN_POINTS)
    drawing: PointerProperty(name="Drawing", description="The drawing that it corrects", type=bpy.types.Object)
    marker: PointerProperty(name="Marker", description="The object that marks the place", type=bpy.types.Object)


class SketchHeadSettings(bpy.types.PropertyGroup):
    source: EnumProperty(
        name="Source",
        items=[
            ("OBJECT", "Drawing", "A Grease Pencil object or an image empty in the scene", "GREASEPENCIL", 0),
            ("IMAGE", "Image", "A picture from a file, or one painted in Blender", "IMAGE_DATA", 1),
        ],
    )
    drawing: PointerProperty(
        name="Drawing",
        description="The Grease Pencil object or image empty to read. If empty, the active object",
        type=bpy.types.Object,
        poll=_drawings_only,
    )
    image: PointerProperty(name="Image", description="The picture to read", type=bpy.types.Image)
    placement: EnumProperty(
        name="Place",
        items=[
            ("DRAWING", "On Drawing", "Behind the drawing, lined up with it", 0),
            ("CURSOR", "At Cursor", "Upright and life-size, with the base of the neck at the 3D cursor", 1),
        ],
    )
    faithfulness: FloatProperty(
        name="Faithfulness",
        description="From a head that could be real, to one bent exactly onto your lines",
        default=0.6, min=0, max=1, subtype="FACTOR",
    )  # fmt: skip
    detail: FloatProperty(
        name="Detail", description="How deep drawn wrinkles and folds go", default=1, min=0, max=3, subtype="FACTOR"
    )
    symmetric: BoolProperty(name="Symmetric", description="Make both sides of the neutral head the same")
    head: IntProperty(name="Head", description="Which head of a sheet, counting from the largest", default=1, min=1)
    views: CollectionProperty(type=SketchHeadView)
    pins: CollectionProperty(type=SketchHeadPin)
