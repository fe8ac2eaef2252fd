"""What the panel edits, stored on the scene."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
)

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


def _override(what: str) -> Any:
    return BoolProperty(name="Set", description=f"Set the {what}, in place of the photo's, the drawing's or the seed's")


def _colour(name: str, default: tuple[float, float, float]) -> Any:
    return FloatVectorProperty(
        name=name, description="As it looks in even light", subtype="COLOR_GAMMA", default=default, min=0, max=1
    )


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
            (
                "ANNOTATIONS",
                "Notes",
                "The scene's annotations, drawn with the Annotate tool",
                "OUTLINER_DATA_GP_LAYER",
                2,
            ),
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
    show: EnumProperty(
        name="Head",
        items=[
            ("MESH", "Mesh", "A textured mesh with hair curves", 0),
            ("SPLATS", "Gaussian", "Photoreal splats that follow the mesh. They take no light from the scene", 1),
            ("CLAY", "Clay", "The shape alone, with no colour or hair. This is the quickest", 2),
        ],
    )
    reference: PointerProperty(
        name="Photo", description="A face to take the skin, eyes and hair colour from", type=bpy.types.Image
    )
    use_skin: _override("skin's tone")
    skin: _colour("Skin", (0.79, 0.6, 0.49))
    use_eyes: _override("eyes' colour")
    eyes: _colour("Eyes", (0.34, 0.2, 0.12))
    use_hair_colour: _override("hair's colour")
    hair_colour: _colour("Hair Colour", (0.33, 0.23, 0.16))
    use_age: BoolProperty(name="Set", description="Add the wrinkles, spots and grey hair of an age")
    age: IntProperty(name="Age", description="In years", default=60, min=0, max=110)
    hair: EnumProperty(
        name="Hair",
        items=[
            ("DRAWN", "As Drawn", "Fill the drawn outline. If none is drawn, the head is bald", 0),
            ("NONE", "None", "Bald, whatever is drawn", 1),
            *(
                (style.upper(), style, "This style, whatever is drawn", n)
                for n, style in enumerate(("Short", "Bob", "Long", "Curly"), 2)
            ),
        ],
    )
    stylised: BoolProperty(name="Stylised", description="Smooth skin, for cartoons")
    seed: IntProperty(
        name="Seed", description="Picks whatever the photo, the drawing and these settings leave open", min=0
    )
    guide: BoolProperty(name="Guide", description="Give a new sketch a head's proportions to draw over", default=True)
    live: BoolProperty(name="Live", description="Update the head each time that the pen lifts", default=True)
    mirror: BoolProperty(name="Mirror", description="Make each edit on both sides")
    edit_kind: EnumProperty(
        name="Strokes",
        items=[
            ("AUTO", "Auto", "Work out what each stroke means", 0),
            ("SHAPE", "Shape", "Strokes move the nearest lines of the head", 1),
            ("SURFACE", "Marks", "Strokes are wrinkles, scars and moles", 2),
            ("HAIR", "Hair", "Strokes are hair or beard", 3),
            ("PHOTO", "Photo", "What a stroke encloses takes its look from a photo", 4),
        ],
    )
    edit_reference: PointerProperty(
        name="Photo", description="The face that an enclosed part takes its look from", type=bpy.types.Image
    )
    views: CollectionProperty(type=SketchHeadView)
    pins: CollectionProperty(type=SketchHeadPin)
