import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from conftest import clay, example, features
from sketchhead import TooLargeError, UnreadableError
from sketchhead.pipeline import look_at
from sketchhead.sketch.page import Page
from sketchhead.sketch.pictures import read_picture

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


def squared():
    page = np.dstack([GREY] * 3)
    for lines in (page[::16], page[:, ::16]):
        lines[:] = np.minimum(lines, (150, 185, 215))
    page[:, 40:42] = 230, 110, 110
    return Image.fromarray(page)


def shadow_of_a_hand():
    """Warm lamplight, with a shadow whose edge crosses the face."""
    light = cv2.GaussianBlur(cv2.circle(np.ones(GREY.shape), (420, 440), 270, 0.55, -1), None, 8)
    grain = np.random.default_rng(0).uniform(0, 10, (*GREY.shape, 3))
    return Image.fromarray(np.uint8((cv2.GaussianBlur(GREY, None, 0.7) * light)[..., None] * (0.9, 0.8, 0.62) + grain))


def flattened_psd(bits):
    """Pillow does not write these: a header, three empty sections, then each channel uncompressed."""
    header = struct.pack(">4sH6xHIIHH14x", b"8BPS", 1, 3, *GREY.shape, bits, 3)
    return header + 3 * GREY.repeat(bits // 8).tobytes()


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
    "squared.jfif": (squared(), {}),
    "hand's shadow [1] #2 100%.jpg": (shadow_of_a_hand(), {"progressive": True}),
    "grey and alpha.PNG": (transparent(0).convert("LA"), {}),
    "palette and alpha.png": (transparent(0).quantize(16), {}),
    "fax.tiff": (PICTURE.point(lambda level: 255 * (level > 160)).convert("1"), {"compression": "group4"}),
    "sixteen bits.tif": (Image.fromarray((GREY.astype(np.uint16) * 257).astype(">u2")), {}),
    "cmyk.tif": (PICTURE.convert("CMYK"), {"compression": "tiff_lzw"}),
    "sideways.tif": (PICTURE.rotate(90, expand=True), turned_by_exif()),
    "really a JPEG.heic": (PICTURE, {"format": "JPEG"}),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_head(heads, tmp_path, name):
    picture, options = SAVED_AS[name]
    picture.save(tmp_path / name, **options)
    assert np.abs(features(clay(tmp_path / name)) - features(heads["woman"])).max() < TWO_PERCENT_OF_THE_FACE


def test_a_flattened_psd_is_read_unless_it_is_deep(tmp_path):
    for bits in (8, 16):
        (tmp_path / f"{bits}.psd").write_bytes(flattened_psd(bits))
    np.testing.assert_array_equal(read_picture(tmp_path / "8.psd"), np.dstack([GREY] * 3))
    with pytest.raises(UnreadableError, match="16- and 32-bit Photoshop files are not read"):
        read_picture(tmp_path / "16.psd")


@pytest.mark.parametrize(
    "name, kind",
    [("IMG_1.HEIC", "HEIC"), ("a.avif", "AVIF"), ("a.pdf", "PDF"), ("a.exr", "OpenEXR"), ("a.kra", "Krita"),
     ("a.xcf", "GIMP"), ("a.clip", "Clip Studio"), ("a.procreate", "Procreate")],
)  # fmt: skip
def test_a_format_that_is_not_read_is_named(tmp_path, name, kind):
    (tmp_path / name).write_bytes(bytes(100))
    with pytest.raises(UnreadableError, match=f"^{kind} files are not read. Save it as PNG or JPEG"):
        clay(str(tmp_path / name))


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
    for name, reason in (("cut.png", "truncated"), ("drawing.svg", "SVG"), ("absent.png", "No such file")):
        with pytest.raises(UnreadableError, match=reason):
            clay(tmp_path / name)


@pytest.mark.parametrize("side", [14_500, 60_000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    PICTURE.save(tmp_path / "huge.png")
    content = bytearray((tmp_path / "huge.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    with pytest.raises(TooLargeError, match="megapixels"):
        clay(tmp_path / "huge.png")
    with pytest.raises(TooLargeError, match="megapixels"):
        clay(np.broadcast_to(1.0, (side, side)))


def test_a_200_megapixel_page_is_read(tmp_path):
    Image.new("1", (16_384, 12_288)).save(tmp_path / "scan.png", compress_level=1)
    assert read_picture(tmp_path / "scan.png").shape == (12_288, 16_384)


def test_threads_that_crop_one_page_at_once_get_the_same_crop():
    pixels, shrunk = np.random.default_rng(0).integers(0, 255, (4000, 4000), np.uint8), 20 * np.eye(2, 3)
    expected = Page(pixels).crop(shrunk, 200, 200)
    with ThreadPoolExecutor(4) as pool:
        for page in [Page(pixels) for _ in range(5)]:
            assert all(
                np.array_equal(crop, expected) for crop in pool.map(page.crop, [shrunk] * 4, [200] * 4, [200] * 4)
            )
