import struct
import zlib

import bpy
import numpy as np
import pytest

from conftest import EXAMPLES, EXPECTED, Z_UP, example_head, generate, in_world


def example_pixels():
    return np.reshape(bpy.data.images.load(str(EXAMPLES / "old_man.png")).pixels[:], (480, 400, 4))


def new_image(pixels, **options):
    image = bpy.data.images.new("Sketch", *pixels.shape[1::-1], alpha=True, **options)
    image.pixels.foreach_set(pixels.astype(np.float32).ravel())
    return image


def saved(pixels, path, kind):
    image = new_image(pixels)
    image.file_format = kind
    image.save(filepath=str(path))
    return path


def assert_gives_the_example_head(settings, image):
    settings.source, settings.image = "IMAGE", image
    expected = np.load(EXPECTED / "expected.npz")["drawn"] @ Z_UP
    assert np.linalg.norm(in_world(generate()) - expected, axis=1).mean() < 0.001


@pytest.mark.parametrize("ink, is_float", [(0, False), (1, False), (1, True)])
def test_unsaved_paint_on_a_transparent_image_is_read(settings, ink, is_float):
    alpha = 1 - example_pixels()[..., :1]
    colour = ink * (alpha if is_float else np.ones_like(alpha))
    assert_gives_the_example_head(settings, new_image(np.dstack([colour] * 3 + [alpha]), float_buffer=is_float))


def marked_as_sideways(pixels, path, packed):
    saved(pixels, path, "PNG")
    png, exif = path.read_bytes(), b"eXIfMM" + struct.pack(">HIHHHIH6x", 42, 8, 1, 0x0112, 3, 1, 6)
    # Just before the pixels, so that it wins over any that Blender wrote.
    chunk = struct.pack(">I", len(exif) - 4) + exif + struct.pack(">I", zlib.crc32(exif))
    at = png.index(b"IDAT") - 4
    path.write_bytes(png[:at] + chunk + png[at:])
    image = bpy.data.images.load(str(path))
    if packed:
        image.pack()
        path.unlink()
    return image


@pytest.mark.parametrize("packed", [False, True])
def test_a_files_exif_rotation_is_honoured(settings, tmp_path, packed):
    image = marked_as_sideways(np.rot90(example_pixels(), -1), tmp_path / "sideways.png", packed)
    assert_gives_the_example_head(settings, image)


@pytest.mark.parametrize("packed", [False, True])
def test_a_head_lines_up_with_an_image_empty_as_blender_shows_it(settings, tmp_path, packed):
    heads = []
    for image in (new_image(example_pixels()), marked_as_sideways(example_pixels(), tmp_path / "a.png", packed)):
        bpy.ops.object.empty_add(type="IMAGE")
        bpy.context.active_object.data = image
        heads.append(in_world(generate()))
    np.testing.assert_allclose(*heads, atol=0.002)


def test_a_format_that_only_blender_reads_is_used_and_one_that_neither_reads_is_named(settings, tmp_path):
    path = saved(example_pixels(), tmp_path / "face.tga", "TARGA")
    assert_gives_the_example_head(settings, bpy.data.images.load(str(path)))
    (tmp_path / "face.kra").write_bytes(bytes(100))
    settings.image.filepath = str(tmp_path / "face.kra")
    with pytest.raises(RuntimeError, match="Krita files are not read"):
        bpy.ops.sketchhead.generate()


def test_the_solid_viewport_shows_the_skins_colour_or_its_texture(settings):
    settings.use_skin, settings.skin = True, (0.35, 0.24, 0.19)
    material = example_head(settings).material_slots[0].material
    np.testing.assert_allclose(np.array(material.diffuse_color[:3]) ** (1 / 2.2), settings.skin, atol=0.08)
    assert material.node_tree.nodes.active.image.name == "Head Colour"
    views = [area for area in bpy.context.window_manager.windows[0].screen.areas if area.type == "VIEW_3D"]
    assert views and all(area.spaces.active.shading.color_type == "TEXTURE" for area in views)
