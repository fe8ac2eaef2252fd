"""Measure colour and realism against portraits that were kept out of training."""

import argparse
import json
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import scipy.linalg

import sketchhead
from sketchhead import Camera, Head, Look
from sketchhead.arrays import Array
from sketchhead.head import landmarks
from sketchhead.head.model import default_model
from sketchhead.head.texels import resized, sample_uv, texels, vertex_uv
from sketchhead.look import generator, parts, shot
from sketchhead.look.features import features_of
from sketchhead.look.scan import Projection, bare_skin
from sketchhead.look.zones import zones
from sketchhead.render.contact_sheet import camera_of
from sketchhead.sketch.frame import Frame
from sketchhead.sketch.pictures import pictures_in, to_png
from sketchhead.sketch.runtime import Network
from sketchhead_models.data.part_labels import label_parts, parts_of
from sketchhead_models.data.portraits import face_from_mesh, label_file, label_portraits
from sketchhead_models.data.scans import chances_of
from sketchhead_models.data.sittings import TEACHER_SIZE, Portrait, fit_portraits, list_portraits, split, teacher

WOMAN = Path(__file__).parent.parent / "examples/woman.png"
TONES = {"dark": 0, "medium": 45, "light": 62}  # the least lightness, in CIELAB, of each group


def lab(pixels: Array) -> Array:
    return cv2.cvtColor(np.float32(pixels).reshape(1, -1, 3) / 255, cv2.COLOR_RGB2LAB)[0]


def as_in(head: Head, view: shot.Shot, size: int = 512) -> Array:
    """The head's splats, on the shape that was fitted to `view` and from its camera."""
    posed = replace(head, neutral=view.vertices, expression=0 * head.expression)
    return resized(sketchhead.render_head(posed, camera_of(view.from_head(size), size)), shot.SIZE)


def side_views(held_out: list[Portrait]) -> None:
    """From the front photograph alone: ours, against projecting it and mirroring what it misses."""
    errors = defaultdict(list)
    for front in (p for p in held_out if p.path.stem.endswith("neutral_front")):
        head = sketchhead.reconstruct(WOMAN, look=Look(reference=front.path, hair="none"))
        assert head.skin
        seen = Projection.of(front.shot())
        plain = front.shot().page.colours_at(front.shot().frame.page_from_crop(shot.SIZE), seen.places, 1)
        plain = np.where((seen.facing < seen.facing[:, ::-1] - 0.2)[..., None], plain[:, ::-1], plain)
        for side in (p for p in held_out if p.sitting == front.sitting and p != front):
            view = side.shot()
            skin = (bare_skin(view, chances_of(side)) > 0.9) & (view.raster.triangle >= 0)
            uv = view.raster.interpolate(view.model.outer_triangles, vertex_uv(view.model))
            ours = {"splats": as_in(head, view), "colour map": sample_uv(resized(head.skin.colour, 256), uv)}
            for name, picture in (ours | {"projection": sample_uv(plain, uv)}).items():
                angle = "profile" if "profile" in side.path.stem else "three-quarter"
                errors[angle, name].append(np.linalg.norm(lab(picture[skin]) - lab(view.colours[skin]), axis=1).mean())
    for (angle, name), listed in sorted(errors.items()):
        print(f"{angle}, {name}: mean Delta E {np.mean(listed):.2f} over {len(listed)} views")


def skin_tones(held_out: list[Portrait]) -> None:
    """The median of the face's skin, in the photograph and in a front render of another head made with it."""
    errors = defaultdict(list)
    for portrait in (p for p in held_out if not p.in_studio or p.path.stem.endswith("front")):
        view = portrait.shot()
        face = view.raster.interpolate(
            view.model.outer_triangles, sample_uv(zones(view.model).face, vertex_uv(view.model))[:, None]
        )
        skin = (face[..., 0] > 0.5) & (parts_of(portrait) == parts.SKIN)
        try:
            head = sketchhead.reconstruct(WOMAN, look=Look(reference=portrait.path, hair="none"))
        except sketchhead.NoFaceError:
            errors["refused"].append(0.0)
            continue
        camera = sketchhead.camera_for(head, size=256)
        x, y = (
            np.rint(camera.project(texels(head.model).bake(head.vertices)[zones(head.model).face > 0.5])[:, :2])
            .astype(int)
            .T
        )
        covered = np.zeros((256, 256), bool)
        covered[y, x] = True
        theirs, ours = (
            np.median(lab(view.colours[skin]), axis=0),
            np.median(lab(sketchhead.render_head(head, camera)[covered]), axis=0),
        )
        group = max((name for name, least in TONES.items() if theirs[0] >= least), key=lambda name: TONES[name])
        errors[group].append(float(np.linalg.norm(ours - theirs)))
    for group, listed in errors.items():
        print(f"{group}: {len(listed)} portraits, Delta E mean {np.mean(listed):.2f}, median {np.median(listed):.2f}")


def _distances(real: Array, made: Array) -> str:
    root = scipy.linalg.svdvals((real - real.mean(0)) @ (made - made.mean(0)).T).sum() / np.sqrt(
        (len(real) - 1) * (len(made) - 1)
    )
    frechet = (
        np.square(real.mean(0) - made.mean(0)).sum() + real.var(0, ddof=1).sum() + made.var(0, ddof=1).sum() - 2 * root
    )

    def kernel(a: Array, b: Array) -> float:
        return float(((a @ b.T / a.shape[1] + 1) ** 3)[~np.eye(len(a), len(b), dtype=bool) | (a is not b)].mean())

    discrepancy = kernel(real, real) + kernel(made, made) - 2 * kernel(real, made)
    return f"Frechet {frechet:.1f}, kernel x 100 {100 * discrepancy:.1f}"


def realism(held_out: list[Portrait], sketches: list[Path], ablations: list[Path]) -> None:
    """DINOv2's mean patch feature, of heads cut out on white. Each sketch takes another portrait as its reference."""

    def described(picture: Array) -> Array:
        return features_of(picture, teacher(held_out[0].cache), TEACHER_SIZE).mean((1, 2))

    portraits = [p for p in held_out if "profile" not in p.path.stem and "3quarter" not in p.path.stem]
    cut_out = (
        np.where(np.isin(parts_of(p), (parts.BACKGROUND, parts.WORN))[..., None], 255, p.shot().colours)
        for p in portraits
    )
    real = np.array([described(picture.astype(np.uint8)) for picture in cut_out])
    print(f"one half of {len(real)} portraits against the other: {_distances(real[::2], real[1::2])}")
    for name, session in (
        {"shipped": generator._session()} | {p.stem: Network(p.read_bytes()) for p in ablations}
    ).items():
        made = []
        for sketch, portrait in zip(sketches, portraits[::2], strict=False):
            try:
                with mock.patch.object(generator, "_session", return_value=session):
                    head = sketchhead.reconstruct(sketch, look=Look(reference=portrait.path))
            except sketchhead.NoFaceError:
                continue
            frame = shot.wide_frame(Frame.around(head.landmarks[:, :2] * (1, -1), np.eye(3)))
            camera = Camera.orbiting(np.r_[frame.centre * (1, -1), 0], frame.size, 0, 0, 2 * shot.SIZE)
            made.append(described(resized(sketchhead.render_head(head, camera), shot.SIZE)))
        print(f"{name}, {len(made)} heads: {_distances(real, np.array(made))}")


def found_by_mediapipe(sketches: list[Path], runs: Path) -> None:
    """In front renders, and how far its eyes and mouth are from those that were fitted to the sketch."""
    with tempfile.TemporaryDirectory() as name:
        expected = {}
        for number, sketch in enumerate(sketches):
            try:
                head = sketchhead.reconstruct(sketch, look=Look(seed=number))
            except sketchhead.NoFaceError:
                continue
            path, camera = Path(name, f"{number}.png"), sketchhead.camera_for(head, size=448)
            path.write_bytes(to_png(sketchhead.render_head(head, camera)))
            expected[path] = camera.project(head.landmarks)[:, :2], sketch
        label_portraits([Path(name)], runs)
        found, misses = 0, {}
        for path, (points, sketch) in expected.items():
            if len(mesh := np.load(label_file(path, runs))["mesh"]):
                theirs, found = face_from_mesh(default_model(), mesh).points, found + 1
                height = points[landmarks.CHIN, 1] - points[landmarks.EYES, 1].mean()
                groups = (landmarks.RIGHT_EYE, landmarks.LEFT_EYE, landmarks.INNER_LIPS)
                misses[sketch.name] = [
                    100 * np.linalg.norm((theirs[own] - points[own]).mean(0)) / height for own in groups
                ]
    worst = np.max(list(misses.values()), axis=1)
    print(
        json.dumps(
            {
                "sketches": len(sketches),
                "found": found,
                "mean miss %": round(float(np.mean(list(misses.values()))), 2),
                "all within 5 %": int((worst < 5).sum()),
                "worst %": round(float(worst.max()), 1),
            }
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="+", choices=("sides", "tones", "realism", "mediapipe"))
    parser.add_argument("--portraits", type=Path, nargs="+", default=[], help="the folders that training was given")
    parser.add_argument("--sketches", type=Path, nargs="+", default=[], help="folders of drawings")
    parser.add_argument(
        "--ablations", type=Path, nargs="+", default=[], help="generators to measure beside the shipped one"
    )
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="training's folder")
    arguments = parser.parse_args()
    portraits = fit_portraits(list_portraits(arguments.portraits, arguments.runs / "sittings"))
    label_portraits(arguments.portraits, arguments.runs)
    label_parts(portraits)
    held_out, sketches = split(portraits)[1], [path for folder in arguments.sketches for path in pictures_in(folder)]
    measures = {
        "sides": lambda: side_views(held_out),
        "tones": lambda: skin_tones(held_out),
        "realism": lambda: realism(held_out, sketches[:: max(1, len(sketches) // 90)], arguments.ablations),
        "mediapipe": lambda: found_by_mediapipe(sketches, arguments.runs),
    }
    for measure in arguments.measures:
        measures[measure]()


if __name__ == "__main__":
    main()
