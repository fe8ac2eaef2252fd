from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, settings

import sketchhead
from sketchhead.cli.main import main
from sketchhead.head.model import default_model
from sketchhead.sketch.pictures import read_picture

# These need Blender's module; test_addon.py runs them there.
collect_ignore = ["blender"]
settings.register_profile(
    "quick", derandomize=True, max_examples=20, deadline=None, database=None, phases=[Phase.generate]
)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
# Where examples/draw_examples.py puts the right eye, the left eye, the mouth and the chin.
DRAWN_AT = {
    "woman": [(153, 223), (247, 223), (200, 325), (200, 380)],
    "old_man": [(153, 214), (247, 214), (200, 327), (200, 400)],
    "child": [(149, 252), (251, 252), (200, 343), (200, 380)],
    "turned": [(184, 220), (264, 220), (238, 324), (226, 382)],
    "smiley": [(152, 198), (248, 198), (200, 320), (200, 376)],
}


def example(name):
    return read_picture(EXAMPLES / f"{name}.png")


clay = partial(sketchhead.reconstruct, look=None)


def on_page(head, points=None):
    points = head.landmarks if points is None else points
    return (np.c_[points, np.ones(len(points))] @ head.camera.T)[:, :2]


def features(head):
    points = on_page(head)
    return np.array([points[36:42].mean(0), points[42:48].mean(0), points[[62, 66]].mean(0), points[8]])


@pytest.fixture(scope="session")
def model():
    return default_model()


@pytest.fixture(scope="session")
def heads():
    return {name: clay(EXAMPLES / f"{name}.png") for name in [*DRAWN_AT, "old_man_side"]}


@pytest.fixture(scope="session")
def woman():
    return sketchhead.reconstruct(EXAMPLES / "woman.png")


@pytest.fixture(scope="session")
def bald():
    return sketchhead.reconstruct(EXAMPLES / "old_man.png")


@pytest.fixture(scope="session")
def photograph():
    """A made-up person with dark skin, blue eyes and ginger hair, turned a little on a green wall."""
    head = sketchhead.reconstruct(
        EXAMPLES / "turned.png", look=sketchhead.Look(skin="brown", eyes="blue", hair_colour="ginger", hair="bob")
    )
    picture = sketchhead.render_head(head, sketchhead.camera_for(head, 15, size=900), transparent=True) / 255
    return (255 * (picture[..., :3] * picture[..., 3:] + np.array([0.2, 0.6, 0.25]) * (1 - picture[..., 3:]))).astype(
        np.uint8
    )


def run(*words):
    try:
        return main([str(word) for word in words])
    except SystemExit as exit:
        return exit.code


@pytest.fixture(scope="session")
def shaved():
    return sketchhead.reconstruct(EXAMPLES / "woman.png", look=sketchhead.Look(hair="none"))
