"""Read the strokes that the artist sees in a Grease Pencil object."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from .axes import Array, transform
from .binding import set_attribute
from .errors import UserError
from .head_mesh import positions

RUBBED_OUT = 0.06  # the opacity under which the soft eraser has removed a point
BEZIER = 2
BEZIER_STEPS = np.linspace(0, 1, 9)[1:, None]


@dataclass(frozen=True)
class Strokes:
    points: Array  # (N, 3) in the world
    sizes: Array  # (S,) points in each stroke
    radii: Array  # (S,)
    opacities: Array  # (S,)
    colours: Array  # (S, 3) sRGB
    fills: Array  # (S, 4) sRGB and opacity


def _attribute(drawing: Any, name: str, count: int, default: Any) -> Array:
    """Blender leaves out attributes that hold their default throughout."""
    default = np.array(default, np.float32 if np.array(default).dtype.kind == "f" else type(default))
    if not (attribute := drawing.attributes.get(name)):
        return np.broadcast_to(default, (count, *default.shape))
    values = np.empty((count, *default.shape), default.dtype)
    attribute.data.foreach_get({(): "value", (3,): "vector", (4,): "color"}[default.shape], values.ravel())
    return values


def _flattened(knots: Array, left: Array, right: Array, cyclic: bool) -> Array:
    spans = np.stack([knots, right, np.roll(left, -1, axis=0), np.roll(knots, -1, axis=0)], axis=1)
    t = BEZIER_STEPS
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.vstack([knots[:1], *(weights @ (spans if cyclic else spans[:-1]))])


def _paints(source: Any, drawing: Any, offsets: Array) -> tuple[Array, Array]:
    """Each stroke's line and fill (S, 4), in linear colour with opacity."""
    count = len(offsets) - 1
    lines, fills = np.tile([0.0, 0, 0, 1], (count, 1)), np.zeros((count, 4))
    numbers = _attribute(drawing, "material_index", count, 0)
    for number, slot in enumerate(source.material_slots):
        if style := slot.material and slot.material.grease_pencil:
            lines[numbers == number], fills[numbers == number] = style.color, style.fill_color
            shown = (style.show_stroke, style.show_fill) if bpy.app.version < (5, 1) else (True, True)
            for paint, on in zip((lines, fills), shown, strict=True):
                paint[numbers == number, 3] *= on and not style.hide
    if bpy.app.version >= (5, 1):
        lines[:, 3] *= ~_attribute(drawing, "hide_stroke", count, False)
        fills[:, 3] *= _attribute(drawing, "fill_id", count, 0) != 0
    unpainted = (0.0, 0.0, 0.0, 0.0)
    tints = (
        _attribute(drawing, "vertex_color", offsets[-1], unpainted)[offsets[:-1]],
        _attribute(drawing, "fill_color", count, unpainted),
    )
    for paint, tint in zip((lines, fills), tints, strict=True):
        paint[:, :3] += tint[:, 3:] * (tint[:, :3] - paint[:, :3])
    return lines, fills


def _layer_strokes(source: Any, layer: Any) -> Strokes | None:
    frame = layer.current_frame()
    if frame is None or layer.hide or not len(frame.drawing.strokes):
        return None
    drawing = frame.drawing
    offsets = np.empty(len(drawing.curve_offsets), np.int32)
    drawing.curve_offsets.foreach_get("value", offsets)
    count, sizes = offsets[-1], np.diff(offsets)
    points = _attribute(drawing, "position", count, (0.0, 0.0, 0.0))
    radii, opacities = (
        _attribute(drawing, name, count, default) for name, default in (("radius", 0.01), ("opacity", 1.0))
    )
    cyclic, kinds = _attribute(drawing, "cyclic", len(sizes), False), _attribute(drawing, "curve_type", len(sizes), 0)
    lines, fills = _paints(source, drawing, offsets)
    # A stroke that was partly rubbed out falls into pieces.
    rubbed = (opacities < RUBBED_OUT) & (~cyclic & (kinds != BEZIER) & (fills[:, 3] == 0)).repeat(sizes)
    if rubbed.any():
        pieces = np.union1d(offsets, np.flatnonzero(np.diff(rubbed)) + 1)
        whole = np.searchsorted(offsets, pieces[:-1], "right") - 1
        offsets, sizes, cyclic, kinds, lines, fills = (
            pieces,
            np.diff(pieces),
            cyclic[whole],
            kinds[whole],
            lines[whole],
            fills[whole],
        )
    radii, opacities = (np.add.reduceat(values * ~rubbed, offsets[:-1]) / sizes for values in (radii, opacities))
    if cyclic.any() or (kinds == BEZIER).any():
        left, right = (_attribute(drawing, f"handle_{side}", count, (0.0, 0.0, 0.0)) for side in ("left", "right"))
        paths = np.split(points, offsets[1:-1])
        for n in np.flatnonzero(cyclic | (kinds == BEZIER)):
            span, line = slice(offsets[n], offsets[n + 1]), paths[n]
            paths[n] = (
                _flattened(line, left[span], right[span], cyclic[n]) if kinds[n] == BEZIER else np.r_[line, line[:1]]
            )
        points, sizes = np.concatenate(paths), np.array([len(path) for path in paths])

    opacities = opacities * layer.opacity * lines[:, 3]
    fills = np.c_[fills[:, :3].clip(0, 1) ** (1 / 2.2), fills[:, 3] * layer.opacity]
    shown = np.maximum(opacities, fills[:, 3]) > 0.01
    matrix = (
        layer.parent.matrix_world @ layer.matrix_parent_inverse if layer.parent else source.matrix_world
    ) @ layer.matrix_local
    return Strokes(
        transform(matrix, points if shown.all() else points[shown.repeat(sizes)]),
        sizes[shown],
        radii[shown] * matrix.median_scale,
        opacities[shown],
        lines[shown, :3].clip(0, 1) ** (1 / 2.2),
        fills[shown],
    )


def read_strokes(source: Any, depsgraph: Any) -> Strokes:
    """The evaluated object has its modifiers applied and its hidden groups left out."""
    evaluated = source.evaluated_get(depsgraph)
    layers = [found for layer in evaluated.data.layers if (found := _layer_strokes(evaluated, layer))]
    if sum(len(layer.points) for layer in layers) < 3:
        raise UserError(f'"{source.name}" shows no strokes on this frame. Draw a face first.')
    return Strokes(*(np.concatenate([getattr(layer, name) for layer in layers]) for name in vars(layers[0])))


def read_annotations(scene: Any) -> Strokes:
    notes = scene.annotation if hasattr(scene, "annotation") else scene.grease_pencil
    layers = [layer for layer in (notes.layers if notes else ()) if not layer.annotation_hide]
    so_far = [[frame for frame in layer.frames if frame.frame_number <= scene.frame_current] for layer in layers]
    # Those that are stuck to the view are in pixels, not in the scene.
    paths = [
        positions(s.points)
        for frames in so_far
        if frames
        for s in frames[-1].strokes
        if getattr(s, "display_mode", "3DSPACE") == "3DSPACE"
    ]
    if sum(map(len, paths)) < 3:
        raise UserError("The scene shows no annotations. Draw a face with the Annotate tool, placed at the 3D cursor.")
    count, points = len(paths), np.concatenate(paths)
    radii = np.full(count, 0.002 * np.ptp(points, axis=0).max())
    return Strokes(
        points,
        np.array([len(path) for path in paths]),
        radii,
        np.ones(count),
        np.zeros((count, 3)),
        np.zeros((count, 4)),
    )


def new_drawing(
    context: Any, name: str, points: Array, sizes: Array, radius: float, colour: tuple[float, ...] = (0, 0, 0, 1)
) -> Any:
    """A Grease Pencil object with these strokes, in its own coordinates."""
    kinds = bpy.data.grease_pencils_v3 if hasattr(bpy.data, "grease_pencils_v3") else bpy.data.grease_pencils
    made = bpy.data.objects.new(name, kinds.new(name))
    label = f"SketchHead Ink {bytes(round(255 * part) for part in colour[:3]).hex()}"
    material = bpy.data.materials.get(label)
    if not (material and material.grease_pencil):
        material = bpy.data.materials.new(label)
        bpy.data.materials.create_gpencil_data(material)
        material.grease_pencil.color = colour
    made.data.materials.append(material)
    layer = made.data.layers.new("Lines")
    layer.use_lights = False
    drawing = layer.frames.new(min(context.scene.frame_current, context.scene.frame_start)).drawing
    if len(sizes):
        drawing.add_strokes(np.asarray(sizes).tolist())
        set_attribute(drawing, "position", "FLOAT_VECTOR", points)
        for attribute, value in (("radius", radius), ("opacity", 1)):
            set_attribute(drawing, attribute, "FLOAT", np.full(len(points), value))
    context.scene.collection.objects.link(made)
    return made
