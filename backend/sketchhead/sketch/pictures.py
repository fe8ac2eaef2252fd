"""Picture files: find them, decode them, and write them."""

import io
import warnings
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from sketchhead.arrays import Array
from sketchhead.errors import TooLargeError, UnreadableError

FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "PSD")
SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".psd")
MOST_PIXELS = 170_000_000
LIGHT_INK = 170  # on a transparent page, the grey level past which ink would vanish on white


def pictures_in(folder: Path, *, recursive: bool = False) -> list[Path]:
    """The pictures in `folder`, by name, without hidden files such as macOS's `._` twins."""
    found = folder.rglob("*") if recursive else folder.iterdir()
    return sorted(p for p in found if p.suffix.lower() in SUFFIXES and not p.name.startswith(".") and p.is_file())


def read_picture(path: Path | BinaryIO) -> Array:
    """The picture at `path` as grey (H, W) or sRGB (H, W, 3) uint8, turned as its EXIF data says."""
    too_large = TooLargeError(f"The picture has over {MOST_PIXELS // 10**6} megapixels. Scale it down.")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as picture:
            if picture.width * picture.height > MOST_PIXELS:
                raise too_large
            ImageOps.exif_transpose(picture, in_place=True)
            return _on_paper(_in_srgb(picture))
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise UnreadableError("This is not a picture that can be read. Save it as PNG or JPEG.") from error
    except (OSError, SyntaxError, ValueError, EOFError, ImageCms.PyCMSError) as error:
        raise UnreadableError(f"The picture cannot be read: {getattr(error, 'strerror', None) or error}.") from error


def from_array(pixels: Array) -> Array:
    """Grey, RGB or RGBA `pixels`, as whole numbers or as floats from 0 to 1, as `read_picture` gives them."""
    if pixels.size == 0 or pixels.ndim not in (2, 3) or pixels.shape[2:] not in ((), (3,), (4,)):
        raise UnreadableError(f"A picture is (H, W), (H, W, 3) or (H, W, 4), not {pixels.shape}.")
    if pixels.dtype != np.uint8:
        values = np.nan_to_num(pixels.astype(np.float32))
        pixels = np.rint(np.clip(values * (255 / max(values.max(), 1)), 0, 255)).astype(np.uint8)
    return _on_paper(Image.fromarray(pixels))


def _in_srgb(picture: Image.Image) -> Image.Image:
    """Phones save in Display P3, whose numbers would give dull skin."""
    embedded = picture.info.get("icc_profile")
    if not embedded or picture.mode not in ("RGB", "RGBA", "CMYK") or b"sRGB" in embedded:
        return picture
    mode = "RGBA" if picture.mode == "RGBA" else "RGB"
    converted = ImageCms.profileToProfile(
        picture, io.BytesIO(embedded), ImageCms.createProfile("sRGB"), outputMode=mode
    )
    assert converted is not None
    return converted


def _on_paper(picture: Image.Image) -> Array:
    if picture.mode.startswith(("I", "F")):
        return from_array(np.asarray(picture))
    mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    if not picture.has_transparency_data:
        return np.asarray(picture if picture.mode == mode else picture.convert(mode))
    picture = picture.convert("RGBA")
    marks, alpha = picture.convert(mode), picture.getchannel("A")
    faintest, strongest = np.array(alpha.getextrema())
    tones = np.cumsum(marks.convert("L").histogram(alpha.point(lambda level: 255 * (2 * level > strongest))))
    if faintest < strongest and tones[LIGHT_INK] < 0.01 * tones[-1]:
        marks = ImageOps.invert(marks.convert("L")).convert(mode)
    return np.asarray(Image.composite(marks, Image.new(mode, marks.size, "white"), alpha))


def to_grey(pixels: Array) -> Array:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def to_png(pixels: Array) -> bytes:
    """Grey, RGB or RGBA uint8 `pixels` as a file."""
    ordered = pixels if pixels.ndim == 2 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
    return cv2.imencode(".png", ordered)[1].tobytes()
