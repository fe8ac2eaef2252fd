"""Build the zip, and run tests/blender in a clean Blender profile that has only the zip."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from conftest import ROOT
from sketchhead import Camera, render_head, save, splats_of
from sketchhead.head.flame import skin
from sketchhead.rotation import from_axis_angle

BLENDER = os.environ.get("SKETCHHEAD_BLENDER_PYTHON")
pytestmark = pytest.mark.skipif(not BLENDER, reason="needs SKETCHHEAD_BLENDER_PYTHON, which check.py sets")


@pytest.fixture(scope="module")
def built_zip(tmp_path_factory):
    version = subprocess.check_output([BLENDER, "-c", "import sys; print(*sys.version_info[:2], sep='.')"], text=True)
    command = [
        sys.executable,
        ROOT / "build.py",
        "--python",
        version.strip(),
        "--output",
        tmp_path_factory.mktemp("dist"),
    ]
    return Path(subprocess.check_output(command, text=True).splitlines()[-1])


def test_the_zip_holds_the_backend_but_not_numpy_or_torch(built_zip):
    wheels = {Path(name).name.split("-")[0] for name in zipfile.ZipFile(built_zip).namelist() if name.endswith(".whl")}
    assert {"sketchhead", "onnxruntime", "pillow"} <= wheels
    assert not {"numpy", "numba", "torch", "scipy"} & wheels
    assert built_zip.stat().st_size < 250e6


def write_expected(folder, heads, woman):
    """What the backend makes outside Blender, for the tests inside it."""
    head, pose = heads["old_man"], np.random.default_rng(0).normal(0, 0.25, (1, 5, 3))
    posed = skin(head.vertices[None], head.joints[None], from_axis_angle(pose), head.model.flame.skin_weights)
    splats, front = splats_of(woman), render_head(woman, Camera.orbiting(np.array([0, 0.135, 0]), 0.34, 0, 0, 384))
    np.savez(
        folder / "expected.npz", drawn=head.vertices, pose=pose[0], posed=posed[0], smiley=heads["smiley"].vertices,
        cheek=front[208:232, 136:156].mean((0, 1)) / 255, extent=np.ptp(splats.positions, axis=0),
        colour=splats.colours.mean(0, dtype=float), python=sys.executable,
    )  # fmt: skip
    for kind in ("glb", "obj"):
        save(heads["smiley"], folder / f"smiley.{kind}", overwrite=True)
    for kind in ("ply", "spz"):
        save(woman, folder / f"splats.{kind}", splats=True, overwrite=True)


def test_inside_blender(built_zip, heads, woman, tmp_path):
    write_expected(tmp_path, heads, woman)
    variables = {
        "BLENDER_USER_RESOURCES": str(tmp_path / "Художник's profile"),
        "SKETCHHEAD_ZIP": str(built_zip),
        "SKETCHHEAD_EXPECTED": str(tmp_path),
    }
    folder = ROOT / "tests/blender"
    command = [BLENDER, "-m", "pytest", "-q", "--confcutdir", folder, "-p", "no:cacheprovider", folder]
    result = subprocess.run(
        command, env=os.environ | variables, cwd=tmp_path, capture_output=True, text=True, timeout=900
    )
    assert result.returncode == 0, result.stdout[-8000:] + result.stderr[-2000:]
    assert " passed" in result.stdout
