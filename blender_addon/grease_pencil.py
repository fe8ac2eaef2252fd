"""Read the strokes that the artist sees in a Grease Pencil object."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from .axes import Array, transform
from .errors import UserError

DARK = 0.15  # linear
BEZIER = 2
BEZIER_STEPS = np.linspace(0, 1, 9)[1:, None]


@dataclass(frozen=True)
class Strokes:
    points: Array  # (N, 3) in the world
    sizes: Array  # (S,) points in each stroke
    radii: Array  # (S,)
    opacities: Array  # (S,)


def _attribute(drawing: Any, name: str, count: int, default: Any) -> Array:
    """Blender leaves out attributes that hold their default throughout."""
    default = np.array(default, np.float32 if np.array(default).dtype.kind == "f" else type(default))
    values = np.full((count, *default.shape), default)
    if attribute := drawing.attributes.get(name):
        attribute.data.foreach_get("vector" if default.shape else "value", values.ravel())
    return values


def _flattened(knots: Array, left: Array, right: Array, cyclic: bool) -> Array:
    spans = np.stack([knots, right, np.roll(left, -1, axis=0), np.roll(knots, -1, axis=0)], axis=1)
    t = BEZIER_STEPS
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.vstack([knots[:1], *(weights @ (spans if cyclic else spans[:-1]))])


def _ink(source: Any, drawing: Any, count: int) -> Array:
    """How strongly each stroke's material marks the page. A fill with no line counts if it is dark."""
    ink = np.ones(count)
    numbers, unlined = _attribute(drawing, "material_index", count, 0), _attribute(drawing, "hide_stroke", count, False)
    for number, slot in enumerate(source.material_slots):
        if style := slot.material and slot.material.grease_pencil:
            *colour, alpha = style.fill_color
            line, fill = style.color[3], alpha * (max(colour) < DARK)
            if bpy.app.version < (5, 1):
                line, fill = line if style.show_stroke else fill * style.show_fill, 0
            ink[numbers == number] = np.where(unlined[numbers == number], fill, line) * (not style.hide)
    return ink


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
        np.add.reduceat(_attribute(drawing, name, count, default), offsets[:-1]) / sizes
        for name, default in (("radius", 0.01), ("opacity", 1.0))
    )
    cyclic, kinds = _attribute(drawing, "cyclic", len(sizes), False), _attribute(drawing, "curve_type", len(sizes), 0)
    if cyclic.any() or (kinds == BEZIER).any():
        left, right = (_attribute(drawing, f"handle_{side}", count, (0.0, 0.0, 0.0)) for side in ("left", "right"))
        lines = np.split(points, offsets[1:-1])
        for n in np.flatnonzero(cyclic | (kinds == BEZIER)):
            span, line = slice(offsets[n], offsets[n + 1]), lines[n]
            lines[n] = (
                _flattened(line, left[span], right[span], cyclic[n]) if kinds[n] == BEZIER else np.r_[line, line[:1]]
            )
        points, sizes = np.concatenate(lines), np.array([len(line) for line in lines])

    opacities = opacities * layer.opacity * _ink(source, drawing, len(sizes))
    shown = opacities > 0.01
    matrix = (
        layer.parent.matrix_world @ layer.matrix_parent_inverse if layer.parent else source.matrix_world
    ) @ layer.matrix_local
    return Strokes(
        transform(matrix, points[shown.repeat(sizes)]),
        sizes[shown],
        radii[shown] * matrix.median_scale,
        opacities[shown],
    )


def read_strokes(source: Any, depsgraph: Any) -> Strokes:
    """The evaluated object has its modifiers applied and its hidden groups left out."""
    evaluated = source.evaluated_get(depsgraph)
    layers = [found for layer in evaluated.data.layers if (found := _layer_strokes(evaluated, layer))]
    if sum(len(layer.points) for layer in layers) < 3:
        raise UserError(f'"{source.name}" shows no strokes on this frame. Draw a face first.')
    return Strokes(*(np.concatenate([getattr(layer, name) for layer in layers]) for name in vars(layers[0])))
