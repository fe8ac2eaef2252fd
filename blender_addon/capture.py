"""Turn drawings and images in the scene into what the backend reads."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .axes import Array, floats, transform
from .errors import UserError
from .grease_pencil import Strokes, read_annotations, read_strokes

MOST_PIXELS = 210_000_000
WITH_EXIF = ("JPEG", "PNG", "TIFF", "WEBP")
FLAT = 0.02  # a drawing's depth against its width, up to which it lies in a plane
ENOUGH_POINTS = 50_000  # to find that plane


@dataclass(frozen=True)
class Capture:
    """A drawing in coordinates of its own: x right, y down, z towards the viewer."""

    fields: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)
    world_from_drawing: Array | None = None  # (4, 4); none for an image that is not in the scene


def is_drawing(candidate: Any) -> bool:
    if candidate is None:
        return False
    return candidate.type == "GREASEPENCIL" or (candidate.type == "EMPTY" and candidate.empty_display_type == "IMAGE")


def capture_object(context: Any, source: Any) -> Capture:
    if source.name not in context.scene.objects:
        raise UserError(f'"{source.name}" is no longer in this scene. Choose another drawing.')
    if source.type == "GREASEPENCIL":
        return _capture_strokes(context, source)
    if not is_drawing(source) or source.data is None:
        raise UserError(f'"{source.name}" holds no strokes or image.')
    # The head must line up with what Blender shows, so the picture is not turned. A TIFF cannot be read that way.
    picture = _as_saved(source.data, ("JPEG", "PNG", "WEBP")) or Capture(arrays={"pixels": _pixels(source.data)})
    width, height = _size(source.data)
    step = source.empty_display_size / max(width, height)
    local = np.diag([step, -step, step, 1])
    local[:2, 3] = step * (np.array(source.empty_image_offset) * (width, height) + (0.5, height - 0.5))
    return Capture(picture.fields | {"turn": False}, picture.arrays, np.array(source.matrix_world) @ local)


def capture_image(image: Any) -> Capture:
    return _as_saved(image, WITH_EXIF) or Capture(arrays={"pixels": _pixels(image)})


def _as_saved(image: Any, formats: tuple[str, ...]) -> Capture | None:
    """Its file, if that is one of `formats` and still what Blender shows. Taking its pixels would stall the window.

    The backend also honours EXIF rotation, which Blender ignores, and names a format that neither reads.
    """
    path, packed = Path(bpy.path.abspath(image.filepath, library=image.library)), image.packed_file
    if image.source != "FILE" or image.is_dirty or not (packed or path.is_file()):
        return None
    # Asking for its size or format makes Blender decode it. A 16-bit PNG that was painted on is packed as OpenEXR.
    obvious = path.suffix.lower() in (".jpg", ".jpeg", ".webp", *[".png"] * (not packed))
    if not obvious and image.size[0] and (image.is_float or image.file_format not in formats):
        return None
    return (
        Capture(arrays={"file": np.frombuffer(packed.data, np.uint8)})
        if packed
        else Capture({"path": str(path.absolute())})
    )


def _size(image: Any) -> tuple[int, int]:
    width, height = image.size
    if not width * height:
        raise UserError(f'The image "{image.name}" cannot be read. Check that its file exists and is a picture.')
    if width * height > MOST_PIXELS:
        raise UserError(f'The image "{image.name}" has over {MOST_PIXELS // 10**6} megapixels. Scale it down.')
    return width, height


def _pixels(image: Any) -> Array:
    width, height = _size(image)
    values = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(values.ravel())
    if image.is_float:
        np.clip(values, 0, 1, out=values)
        # Float images hold linear light, already multiplied by their alpha.
        if image.channels == 4:
            values[..., :3] /= np.maximum(values[..., 3:], 1e-3)
        values[..., :3] = np.minimum(values[..., :3], 1) ** (1 / 2.2)
    pixels = np.multiply(values[::-1], 255, out=np.empty(values.shape, np.uint8), casting="unsafe")
    return pixels[..., 0] if image.channels == 1 else pixels


def _viewer(context: Any) -> Array | None:
    """The rotation (3, 3) of the 3D view that the artist is working in."""
    view = getattr(context.space_data, "region_3d", None)
    return np.array(view.view_rotation.to_matrix()) if view else None


def _page_axes(points: Array, viewer: Array | None) -> Array:
    """Columns: the right, down and front of the page that `points` (N, 3) were drawn on."""
    spreads, directions = np.linalg.eigh(np.cov(points.T))
    front = directions[:, 0]
    if viewer is not None and (spreads[0] > FLAT**2 * spreads[2] or abs(front @ viewer[:, 2]) > 0.95):
        up = viewer[:, 1]
        front = viewer[:, 2] if spreads[0] > FLAT**2 * spreads[2] else front * np.sign(front @ viewer[:, 2])
    else:
        # As Blender's front, right and top views show it.
        facing = np.abs(front).argmax()
        front = front * np.sign(front[facing]) * (1, -1, 1)[facing]
        up = np.eye(3)[1 if facing == 2 else 2]
    right = np.cross(up, front)
    right /= np.linalg.norm(right)
    return np.stack([right, np.cross(right, front), front], axis=1)


def _capture_strokes(context: Any, source: Any) -> Capture:
    # Blender applies no modifiers to a disabled object; one that is merely hidden still gets them.
    if source.name not in context.view_layer.objects or not (source.visible_get() or source.hide_get()):
        raise UserError(f'"{source.name}" is disabled in viewports, or its collection is off. Show it first.')
    return _flat(context, read_strokes(source, context.evaluated_depsgraph_get()), source.name)


def capture_annotations(context: Any) -> Capture:
    return _flat(context, read_annotations(context.scene), "Annotations")


def _flat(context: Any, strokes: Strokes, name: str) -> Capture:
    if not np.isfinite(strokes.points).all():
        raise UserError(f'"{name}" has points that are not numbers.')
    world_from_drawing, some = np.eye(4), strokes.points[:: 1 + len(strokes.points) // ENOUGH_POINTS]
    world_from_drawing[:3] = np.c_[_page_axes(some, _viewer(context)), some.mean(0)]
    arrays = {
        "points": floats(transform(np.linalg.inv(world_from_drawing)[:2], strokes.points)),
        "offsets": np.r_[0, strokes.sizes.cumsum()],
        "radii": strokes.radii,
        "opacities": np.clip(strokes.opacities, 0, 1),
        "colours": strokes.colours,
        "fills": strokes.fills,
    }
    return Capture(arrays=arrays, world_from_drawing=world_from_drawing)
