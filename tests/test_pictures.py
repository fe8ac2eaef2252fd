import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from conftest import clay, example, features
from sketchhead import TooLargeError, UnreadableError
from sketchhead.pipeline import look_at

GREY = example("woman")
PICTURE = Image.fromarray(GREY)
TWO_PERCENT_OF_THE_FACE = 3.2  # pixels


def transparent(level):
    return Image.fromarray(np.dstack([np.full_like(GREY, level)] * 3 + [255 - GREY]))


def phone_photo():
    shadow = np.linspace(0.55, 0.9, 400) * np.linspace(1, 0.8, 480)[:, None]
    return Image.fromarray(np.uint8(GREY * shadow + np.random.default_rng(0).uniform(0, 10, GREY.shape)))


def ruled():
    page = GREY.copy()
    page[::24] = np.minimum(page[::24], 190)
    return Image.fromarray(page)


def turned_by_exif():
    exif = Image.Exif()
    exif[0x0112] = 6
    return {"exif": exif}


SAVED_AS = {
    "dark ink on nothing.png": (transparent(0), {}),
    "light ink on nothing.png": (transparent(255), {}),
    "chalk.png": (ImageOps.invert(PICTURE), {}),
    "blue pencil.png": (ImageOps.colorize(PICTURE, (150, 200, 245), "white"), {}),
    "one bit.bmp": (PICTURE.point(lambda level: 255 * (level > 160)).convert("1"), {}),
    "sixteen bits.png": (Image.fromarray(GREY.astype(np.uint16) * 257), {}),
    "float.tif": (Image.fromarray(GREY / np.float32(255)), {}),
    "palette.gif": (PICTURE.convert("P"), {}),
    "cmyk.jpg": (PICTURE.convert("CMYK"), {}),
    "sideways.JPG": (PICTURE.rotate(90, expand=True), turned_by_exif()),
    "стёрто 顔.webp": (PICTURE, {}),
    "phone.jpeg": (phone_photo(), {}),
    "ruled.png": (ruled(), {}),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_head(heads, tmp_path, name):
    picture, options = SAVED_AS[name]
    picture.save(tmp_path / name, **options)
    assert np.abs(features(clay(tmp_path / name)) - features(heads["woman"])).max() < TWO_PERCENT_OF_THE_FACE


def test_dark_ink_on_dark_paper_is_not_read_as_its_negative():
    page = np.pad(GREY // 2, 150, constant_values=20)
    page[20:120:9, 20:680:7] = 255  # bright specks, which suggest chalk
    assert look_at(page).sighting.page.grey[300, 350] == page[300, 350]


def test_arrays_of_floats_and_colours_are_read(heads):
    assert np.abs(features(clay(np.dstack([GREY / 255] * 3))) - features(heads["woman"])).max() < 0.5
    with pytest.raises(UnreadableError, match="H, W"):
        clay(np.zeros((3, 40, 40)))


def test_unreadable_files_say_why(tmp_path):
    PICTURE.save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:2000])
    (tmp_path / "drawing.svg").write_text("<svg/>")
    for name, reason in (("cut.png", "truncated"), ("drawing.svg", "PNG or JPEG"), ("absent.png", "No such file")):
        with pytest.raises(UnreadableError, match=reason):
            clay(tmp_path / name)


@pytest.mark.parametrize("side", [13_200, 60_000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    PICTURE.save(tmp_path / "huge.png")
    content = bytearray((tmp_path / "huge.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    with pytest.raises(TooLargeError, match="megapixels"):
        clay(tmp_path / "huge.png")
