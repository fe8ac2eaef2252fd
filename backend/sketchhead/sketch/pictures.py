"""Picture files: find them, decode them, and write them."""

import io
import warnings
from collections.abc import Container
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from sketchhead.arrays import Array
from sketchhead.errors import TooLargeError, UnreadableError

FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "PSD")
SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".psd")
NOT_READ = {
    "HEIC": ".heic .heif", "AVIF": ".avif", "JPEG XL": ".jxl", "JPEG 2000": ".jp2", "Targa": ".tga",
    "OpenEXR": ".exr", "Radiance HDR": ".hdr", "Camera raw": ".dng .cr2 .cr3 .nef .arw .raf",
    "SVG": ".svg .svgz", "PDF": ".pdf", "EPS": ".eps", "Illustrator": ".ai", "Affinity": ".af .afphoto .afdesign",
    "Krita": ".kra", "GIMP": ".xcf", "OpenRaster": ".ora", "Clip Studio": ".clip", "Procreate": ".procreate",
    "PaintTool SAI": ".sai .sai2", "Paint.NET": ".pdn", "Large Photoshop": ".psb", "16- and 32-bit Photoshop": ".psd",
}  # fmt: skip
MOST_PIXELS = 210_000_000  # a "200 megapixel" camera gives up to 201.3
LIGHT_INK = 170  # on a transparent page, the grey level past which ink would vanish on white

# Pillow refuses twice this, which by default is less than our limit.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MOST_PIXELS // 2)


def pictures_in(folder: Path, *, recursive: bool = False, suffixes: Container[str] = SUFFIXES) -> list[Path]:
    """The pictures in `folder`, by name, without hidden files such as macOS's `._` twins."""
    found = folder.rglob("*") if recursive else folder.iterdir()
    return sorted(p for p in found if p.suffix.lower() in suffixes and not p.name.startswith(".") and p.is_file())


def _too_large() -> TooLargeError:
    return TooLargeError(f"The picture has over {MOST_PIXELS // 10**6} megapixels. Scale it down.")


def _not_read(path: Path | BinaryIO) -> UnreadableError:
    suffix = path.suffix.lower() if isinstance(path, Path) else None
    reasons = (f"{kind} files are not read." for kind, suffixes in NOT_READ.items() if suffix in suffixes.split())
    return UnreadableError(f"{next(reasons, 'This is not a picture that can be read.')} Save it as PNG or JPEG.")


def read_picture(path: Path | BinaryIO, *, turn: bool = True) -> Array:
    """The picture at `path` as grey (H, W) or sRGB (H, W, 3) uint8, and with `turn`, as its EXIF data says."""
    try:
        with (
            # Given a name, Pillow maps a plain TIFF into memory, which scrambles one that is to be turned.
            path.open("rb") if isinstance(path, Path) else path as stream,
            warnings.catch_warnings(action="ignore"),
            Image.open(stream, formats=FORMATS) as picture,
        ):
            if picture.width * picture.height > MOST_PIXELS:
                raise _too_large()
            if turn:
                ImageOps.exif_transpose(picture, in_place=True)
            return _on_paper(_in_srgb(picture))
    except Image.DecompressionBombError as error:
        raise _too_large() from error
    except UnidentifiedImageError as error:
        raise _not_read(path) from error
    except (OSError, SyntaxError, ValueError, EOFError, ImageCms.PyCMSError) as error:
        raise UnreadableError(f"The picture cannot be read: {getattr(error, 'strerror', None) or error}.") from error


def from_array(pixels: Array) -> Array:
    """Grey, RGB or RGBA `pixels`, as whole numbers or as floats from 0 to 1, as `read_picture` gives them."""
    if pixels.size == 0 or pixels.ndim not in (2, 3) or pixels.shape[2:] not in ((), (3,), (4,)):
        raise UnreadableError(f"A picture is (H, W), (H, W, 3) or (H, W, 4), not {pixels.shape}.")
    if pixels.shape[0] * pixels.shape[1] > MOST_PIXELS:
        raise _too_large()
    if pixels.dtype != np.uint8:
        values = np.nan_to_num(pixels.astype(np.float32), copy=False)
        values *= 255 / max(values.max(), 1)
        pixels = np.rint(values.clip(0, 255, out=values), out=values).astype(np.uint8)
    return _on_paper(Image.fromarray(pixels)) if pixels.shape[2:] == (4,) else np.ascontiguousarray(pixels)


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
    picture = picture if picture.mode == "RGBA" else picture.convert("RGBA")
    marks, alpha = picture.convert(mode), picture.getchannel("A")
    faintest, strongest = np.array(alpha.getextrema())
    tones = np.cumsum(marks.convert("L").histogram(alpha.point(lambda level: 255 * (2 * level > strongest))))
    if faintest < strongest and tones[LIGHT_INK] < 0.01 * tones[-1]:
        marks = ImageOps.invert(marks.convert("L")).convert(mode)
    marks.paste("white", mask=ImageOps.invert(alpha))
    return np.asarray(marks)


def to_grey(pixels: Array) -> Array:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def to_png(pixels: Array, compress: bool = True) -> bytes:
    """Grey, RGB or RGBA uint8 `pixels` as a file."""
    ordered = (
        pixels
        if pixels.ndim == 2
        else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)
    )
    stored = cv2.IMWRITE_PNG_COMPRESSION, 0, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE
    return cv2.imencode(".png", ordered, () if compress else stored)[1].tobytes()
