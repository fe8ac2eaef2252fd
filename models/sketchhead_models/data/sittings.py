"""Portraits in colour, each with a head fitted to it and the features that its parts are labelled from."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sketchhead.arrays import Array
from sketchhead.errors import SketchHeadError
from sketchhead.fit.view import View
from sketchhead.fit.whole import fit_photograph
from sketchhead.head.model import default_model
from sketchhead.look.features import features_of
from sketchhead.look.shot import Shot
from sketchhead.sketch.encoder import default_encoder
from sketchhead.sketch.find import find_heads
from sketchhead.sketch.frame import Frame
from sketchhead.sketch.page import Page
from sketchhead.sketch.pictures import pictures_in
from sketchhead.sketch.runtime import Network, Session
from sketchhead_models.networks.dino import BLOCKS, dino_in_int8

TEACHER_SIZE = 308
ANGLES = ("_front", "_left_3quarter", "_right_3quarter", "_left_profile", "_right_profile")
HELD_OUT_EVERY = 9


@dataclass(frozen=True)
class Portrait:
    path: Path
    cache: Path

    @property
    def sitting(self) -> str:
        """Pictures whose names differ only in one of ANGLES show one head with one expression."""
        stem = self.path.stem
        return next((stem.removesuffix(angle) for angle in ANGLES if stem.endswith(angle)), stem)

    @property
    def in_studio(self) -> bool:
        """Whether it is one of several views, named as the London Set's are."""
        return self.sitting != self.path.stem

    @property
    def person(self) -> str:
        return self.sitting.partition("_")[0] if self.in_studio else self.sitting

    def file(self, kind: str) -> Path:
        return (
            self.cache / f"{hashlib.sha1(f'{self.path.parent.name}/{self.path.name}'.encode()).hexdigest()[:16]}.{kind}"
        )

    def shot(self) -> Shot:
        saved = np.load(self.file("fit.npz"))
        *centre, size, roll = saved["frame"]
        frame, page = Frame(np.array(centre), size, roll), Page.of(self.path)
        return Shot(page, frame, default_model(), saved["vertices"], saved["page_from_head"], saved["points"])

    def teacher_features(self) -> Array:
        return np.load(self.file("teacher.npy")).astype(np.float32)


@cache
def teacher(folder: Path) -> Session:
    path = folder / "teacher.onnx"
    if not path.exists():
        path.write_bytes(dino_in_int8(BLOCKS, TEACHER_SIZE))
    return Network(path.read_bytes())


def _fit(portrait: Portrait) -> None:
    """Sitters move between exposures, so each picture gets a head of its own."""
    shot = fit_photograph(default_model(), View.of(find_heads(default_encoder(), Page.of(portrait.path))[0], {}))
    picture = shot.page.colours(shot.frame.page_from_crop(TEACHER_SIZE), TEACHER_SIZE)
    np.save(portrait.file("teacher.npy"), features_of(picture, teacher(portrait.cache), TEACHER_SIZE).astype("f2"))
    np.savez(
        portrait.file("fit.npz"), frame=[*shot.frame.centre, shot.frame.size, shot.frame.roll],
        vertices=shot.vertices.astype(np.float32), page_from_head=shot.page_from_head, points=shot.page_points,
    )  # fmt: skip


def list_portraits(folders: list[Path], cache: Path) -> list[Portrait]:
    return [Portrait(path, cache) for folder in folders for path in pictures_in(folder, recursive=True)]


def by_sitting(portraits: list[Portrait]) -> list[list[Portrait]]:
    sittings = defaultdict(list)
    for portrait in portraits:
        sittings[portrait.path.parent, portrait.sitting].append(portrait)
    return list(sittings.values())


def fit_portraits(portraits: list[Portrait]) -> list[Portrait]:
    """Those that show a face, fitted now unless their cache has them."""
    for portrait in tqdm([p for p in portraits if not p.file("fit.npz").exists()], desc="fitting portraits"):
        portrait.cache.mkdir(parents=True, exist_ok=True)
        try:
            _fit(portrait)
        except SketchHeadError as error:
            tqdm.write(f"skipped {portrait.path}: {error}")
    return [portrait for portrait in portraits if portrait.file("fit.npz").exists()]


def split(portraits: list[Portrait]) -> tuple[list[Portrait], list[Portrait]]:
    """For training, and held out: every ninth person of each folder, by name."""
    held_out = set()
    for folder in {portrait.path.parent for portrait in portraits}:
        people = sorted({portrait.person for portrait in portraits if portrait.path.parent == folder})
        held_out |= {(folder, person) for person in people[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]}
    return (
        [portrait for portrait in portraits if (portrait.path.parent, portrait.person) not in held_out],
        [portrait for portrait in portraits if (portrait.path.parent, portrait.person) in held_out],
    )
