"""Write a head to a file, whole or not at all."""

import os
from collections.abc import Container
from dataclasses import replace
from os import PathLike
from pathlib import Path

from sketchhead.errors import OutputError
from sketchhead.head.head import Head
from sketchhead.output import head_file, meshes
from sketchhead.splat.build import splats_of
from sketchhead.threads import one_blas_thread
from sketchhead_export import encode_splat_glb, encode_splat_ply, encode_spz, write_atomically

SPLAT_WRITERS = {"ply": encode_splat_ply, "spz": encode_spz, "glb": encode_splat_glb}
MESH_FORMATS, SPLAT_FORMATS = (*meshes.FORMATS, head_file.SUFFIX), (*SPLAT_WRITERS, head_file.SUFFIX)


def save(
    head: Head, path: str | PathLike[str], *, splats: bool = False, clay: bool = False, overwrite: bool = False
) -> None:
    """The suffix picks the format. PLY and GLB hold a mesh unless `splats` is set. `clay` is geometry alone."""
    write(encode(head, Path(path), splats, clay), overwrite)


def write(files: dict[Path, bytes], overwrite: bool, expendable: Container[Path] = ()) -> None:
    for path in files:
        refuse_to_replace(path, overwrite or path in expendable)
    try:
        write_atomically(files)
    except OSError as error:
        raise OutputError(f"{next(iter(files))} cannot be written: {error.strerror}.") from error


def refuse_to_replace(path: Path, overwrite: bool) -> None:
    # Unlike Path's, these never raise: a name that cannot be used fails when it is written.
    if os.path.isdir(path):  # noqa: PTH112
        raise OutputError(f"{path} is a folder. Choose another name.")
    if not overwrite and os.path.lexists(path):
        raise OutputError(f"{path} exists already. Choose another name, or ask to overwrite it.")


def format_of(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def listed(formats: tuple[str, ...]) -> str:
    return " or ".join(filter(None, (", ".join(f".{kind}" for kind in formats[:-1]), f".{formats[-1]}")))


@one_blas_thread
def encode(head: Head, path: Path, splats: bool, clay: bool) -> dict[Path, bytes]:
    """The file at `path`, and any that go beside it."""
    kind = format_of(path)
    formats = SPLAT_FORMATS if splats or kind == "spz" else MESH_FORMATS
    if kind not in formats:
        raise ValueError(f"{path.name} must end in {listed(formats)}.")
    if kind == head_file.SUFFIX:
        return {path: head_file.encode_head(replace(head, skin=None, groom=None) if clay else head)}
    if formats is SPLAT_FORMATS:
        return {path: SPLAT_WRITERS[kind](splats_of(head))}
    return meshes.encode_mesh(head, path, kind, clay)
