"""Picture files: find them, decode them as grey pages, and write them."""

import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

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


def read_grey(path: Path) -> Array:
    """The picture at `path` as (H, W) uint8, turned as its EXIF data says."""
    too_large = TooLargeError(f"The picture has over {MOST_PIXELS // 10**6} megapixels. Scale it down.")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as picture:
            if picture.width * picture.height > MOST_PIXELS:
                raise too_large
            ImageOps.exif_transpose(picture, in_place=True)
            return to_grey(picture)
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise UnreadableError("This is not a picture that can be read. Save it as PNG or JPEG.") from error
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise UnreadableError(f"The picture cannot be read: {getattr(error, 'strerror', None) or error}.") from error


def from_array(pixels: Array) -> Array:
    """Grey, RGB or RGBA `pixels`, as whole numbers or as floats from 0 to 1, as (H, W) uint8."""
    if pixels.size == 0 or pixels.ndim not in (2, 3) or pixels.shape[2:] not in ((), (3,), (4,)):
        raise UnreadableError(f"A picture is (H, W), (H, W, 3) or (H, W, 4), not {pixels.shape}.")
    if pixels.dtype != np.uint8:
        values = np.nan_to_num(pixels.astype(np.float32))
        pixels = np.rint(np.clip(values * (255 / max(values.max(), 1)), 0, 255)).astype(np.uint8)
    return to_grey(Image.fromarray(pixels))


def to_grey(picture: Image.Image) -> Array:
    if picture.mode.startswith(("I", "F")):
        return from_array(np.asarray(picture))
    if not picture.has_transparency_data:
        return np.asarray(picture.convert("L"))
    grey, alpha = picture.convert("RGBA").convert("LA").split()
    faintest, strongest = np.array(alpha.getextrema())
    tones = np.cumsum(grey.histogram(alpha.point(lambda level: 255 * (2 * level > strongest))))
    if faintest < strongest and tones[LIGHT_INK] < 0.01 * tones[-1]:
        grey = ImageOps.invert(grey)
    return np.asarray(Image.composite(grey, Image.new("L", grey.size, 255), alpha))


def to_png(pixels: Array) -> bytes:
    """Grey or RGB uint8 `pixels` as a file."""
    return cv2.imencode(".png", pixels[..., ::-1] if pixels.ndim == 3 else pixels)[1].tobytes()
