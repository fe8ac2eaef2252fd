"""Turn folders of portraits into labelled pages. The labels are MediaPipe's, kept in a cache."""

import hashlib
import json
import os
import subprocess
import venv
from pathlib import Path

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.errors import NoFaceError
from sketchhead.geometry import similarity
from sketchhead.head import landmarks
from sketchhead.head.anchors import Anchors
from sketchhead.head.model import HeadModel
from sketchhead.sketch.encoder import Encoder
from sketchhead.sketch.find import CERTAIN, find_heads
from sketchhead.sketch.page import Page as Paper
from sketchhead.sketch.pictures import pictures_in
from sketchhead_models.data.page import BARE, COVERED, UNKNOWN, Face, Page
from sketchhead_models.synth.pen import polygon_mask

TEACHER = ("mediapipe==0.10.21", "tqdm")
THIRDS = np.linspace(0, 1, 4)
# Lines through MediaPipe's face mesh, from the picture's left, and where our points lie on them.
_LINES = (
    ((168, 6, 197, 195, 5, 4), THIRDS),
    ((98, 97, 2, 326, 327), np.array([0.04, 0.34, 0.5, 0.66, 0.96])),
    ((33, 246, 161, 160, 159, 158, 157, 173, 133), THIRDS),
    ((133, 155, 154, 153, 145, 144, 163, 7, 33), THIRDS[1:3]),
    ((362, 398, 384, 385, 386, 387, 388, 466, 263), THIRDS),
    ((263, 249, 390, 373, 374, 380, 381, 382, 362), THIRDS[1:3]),
)
_LIPS = {
    "outer_upper_lip": (61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291),
    "outer_lower_lip": (61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291),
    "inner_upper_lip": (78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308),
    "inner_lower_lip": (78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308),
}
_BROW_EDGES = ((70, 63, 105, 66, 107, 336, 296, 334, 293, 300), (46, 53, 52, 65, 55, 285, 295, 282, 283, 276))
_JAW_HALVES = (
    (127, 234, 93, 132, 58, 172, 136, 150, 149, 176, 148, 152),
    (356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377, 152),
)
_IRISES, _NOSE_WINGS = (468, 473), (102, 331)
STEEPEST_TURN = 0.72  # the sine of the yaw past which MediaPipe's points leave the face


def _our_points(mesh: Array) -> Array:
    """Points 0 to 71, in three dimensions, from MediaPipe's 478."""

    def along(chain: tuple[int, ...], fractions: Array) -> Array:
        return Anchors.along(mesh, chain, fractions).on(mesh)

    right_jaw, left_jaw = (along(half, np.linspace(0.02, 1, 9)) for half in _JAW_HALVES)
    brows = mesh[np.array(_BROW_EDGES)].mean(0).reshape(2, 5, 3)
    brows = [Anchors.along(brow, range(5), np.linspace(0, 1, 5)).on(brow) for brow in brows]
    lips = [along(_LIPS[name], fractions) for name, fractions in landmarks.LIP_FRACTIONS.items()]
    return np.concatenate([
        right_jaw, left_jaw[-2::-1], *brows, *(along(*line) for line in _LINES), *lips,
        mesh[[*_IRISES, *_NOSE_WINGS]],
    ])  # fmt: skip


def face_from_mesh(model: HeadModel, mesh: Array) -> Face:
    found = _our_points(mesh)
    rigid = np.r_[0:3, 14:48]
    template = model.anchors["points"].on(model.flame.template)
    rotation = similarity(template[rigid], found[rigid] * (1, -1, -1))[1]
    points, known = np.zeros((landmarks.COUNT, 2)), np.arange(landmarks.COUNT) < len(found)
    points[known] = found[:, :2]
    turn = rotation[0, 2]
    # MediaPipe's far jaw points go behind the cheek, where ours stay on its outline.
    if abs(turn) > 0.2:
        known[slice(9, 17) if turn > 0 else slice(0, 8)] = False
    return Face(points, known, rotation)


def regions_of(face: Face, person: Array) -> Array:
    """The little that points and a person mask tell: the middle of the face, and hair above it."""
    regions = np.where(person > 40, UNKNOWN, 0).astype(np.uint8)
    height = np.ptp(face.points[landmarks.IBUG, 1])
    above = np.arange(len(person))[:, None] < face.points[landmarks.BROWS, 1].min() - 0.48 * height
    regions[above & (person > 200)] = COVERED
    middle = cv2.convexHull(face.points[np.r_[3, 13, 31:36, 40, 41, 46, 47]].astype(np.float32))[:, 0]
    regions[polygon_mask(person.shape, middle)] = BARE
    return regions


def _teacher_python(folder: Path) -> Path:
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (folder / "ready").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *TEACHER], check=True)
        (folder / "ready").touch()
    return python


def label_file(picture: Path, cache: Path) -> Path:
    return cache / "portraits" / f"{hashlib.sha1(picture.read_bytes()).hexdigest()[:16]}.npz"


def label_portraits(folders: list[Path], cache: Path) -> list[Path]:
    """A label file for each picture under `folders`, made now if `cache` lacks it."""
    labels = {path: label_file(path, cache) for folder in folders for path in pictures_in(folder, recursive=True)}
    missing = [(str(path), str(label)) for path, label in labels.items() if not label.exists()]
    if missing:
        (cache / "portraits").mkdir(parents=True, exist_ok=True)
        command: list[Path | str] = [
            _teacher_python(cache / "teacher"),
            "-I",
            Path(__file__).with_name("mediapipe_teacher.py"),
        ]
        subprocess.run(command, input=json.dumps(missing), text=True, check=True)
    return [label for label in labels.values() if label.exists()]


def _own_label(encoder: Encoder, grey: Array, path: Path) -> Face | None:
    """An earlier encoder's reading of a profile, which MediaPipe misses or gets wrong."""
    if not path.exists():
        try:
            found = find_heads(encoder, Paper(grey))[0]
            np.savez(path, points=found.points, rotation=found.rotation, confidence=found.confidence)
        except NoFaceError:
            np.savez(path, confidence=0)
    label = np.load(path)
    if label["confidence"] < CERTAIN or abs(label["rotation"][0, 2]) < STEEPEST_TURN:
        return None
    return Face(label["points"], np.arange(landmarks.COUNT) < landmarks.EARS.stop, label["rotation"])


def load_portraits(model: HeadModel, labels: list[Path], profile_reader: Encoder | None = None) -> list[Page]:
    """Without a `profile_reader`, faces past three-quarters are left out."""
    pages = []
    for path in labels:
        label = np.load(path)
        face = face_from_mesh(model, label["mesh"]) if len(label["mesh"]) else None
        if face is None or abs(face.rotation[0, 2]) >= STEEPEST_TURN:
            face = _own_label(profile_reader, label["grey"], path.with_suffix(".own.npz")) if profile_reader else None
        if face:
            pages.append(Page(label["grey"], regions_of(face, label["person"]), face, shaded=True))
    return pages
