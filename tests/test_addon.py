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

BLENDERS = [python for python in os.environ.get("SKETCHHEAD_BLENDER_PYTHON", "").split(os.pathsep) if python]
pytestmark = pytest.mark.skipif(not BLENDERS, reason="needs SKETCHHEAD_BLENDER_PYTHON, which check.py sets")
# Where Windows' Blender unpacks wheels, for a user with a long name.
WINDOWS_WHEELS = (
    "C:/Users/Twenty-letters-long./AppData/Roaming/Blender Foundation/Blender/5.3/"
    "extensions/.local/lib/python3.13/site-packages/"
)


@pytest.fixture(scope="module", params=BLENDERS, ids=lambda python: Path(python).parent.parent.name)
def blender(request):
    return request.param


@pytest.fixture(scope="module")
def built_zip(blender, tmp_path_factory):
    version = subprocess.check_output([blender, "-c", "import sys; print(*sys.version_info[:2], sep='.')"], text=True)
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, ROOT / "build.py", "--python", version.strip(), "--output", folder], check=True)
    (built,) = folder.iterdir()
    yield built
    built.unlink()


def test_the_zip_holds_the_backend_but_not_numpy_or_torch(built_zip):
    wheels = {Path(name).name.split("-")[0] for name in zipfile.ZipFile(built_zip).namelist() if name.endswith(".whl")}
    assert {"onnxruntime", "pillow"} <= wheels
    assert "engine/sketchhead/assets/encoder.onnx" in zipfile.ZipFile(built_zip).namelist()
    assert not {"numpy", "numba", "torch", "scipy"} & wheels
    assert built_zip.stat().st_size < 250e6


def test_the_zip_holds_the_credits_and_no_path_too_long_for_windows(built_zip):
    with zipfile.ZipFile(built_zip) as archive:
        assert {"LICENSE", "CREDITS.md"} <= set(archive.namelist())
        wheels = [zipfile.ZipFile(archive.open(name)) for name in archive.namelist() if name.endswith(".whl")]
        longest = max((name for wheel in wheels for name in wheel.namelist()), key=len)
    assert len(WINDOWS_WHEELS + longest) < 260


def write_expected(folder, heads, woman):
    """What the backend makes outside Blender, for the tests inside it."""
    head, pose = heads["old_man"], np.random.default_rng(0).normal(0, 0.25, (1, 5, 3))
    posed = skin(head.vertices[None], head.joints[None], from_axis_angle(pose), head.model.flame.skin_weights)
    splats, front = splats_of(woman), render_head(woman, Camera.orbiting(np.array([0, 0.135, 0]), 0.34, 0, 0, 384))
    np.savez(
        folder / "expected.npz", drawn=head.vertices, pose=pose[0], posed=posed[0], smiley=heads["smiley"].vertices,
        cheek=front[208:232, 136:156].mean((0, 1)) / 255, python=sys.executable,
        **vars(splats[::1000]),
    )  # fmt: skip
    for kind in ("glb", "obj"):
        save(heads["smiley"], folder / f"smiley.{kind}", overwrite=True)
    for kind in ("ply", "spz", "glb"):
        save(woman, folder / f"splats.{kind}", splats=True, overwrite=True)


def test_inside_blender(blender, built_zip, heads, woman, tmp_path):
    write_expected(tmp_path, heads, woman)
    variables = {
        "BLENDER_USER_RESOURCES": str(tmp_path / "Художник's profile"),
        "SKETCHHEAD_ZIP": str(built_zip),
        "SKETCHHEAD_EXPECTED": str(tmp_path),
    }
    folder = ROOT / "tests/blender"
    command = [blender, "-m", "pytest", "-q", "--confcutdir", folder, "-p", "no:cacheprovider", folder]
    result = subprocess.run(
        command, env=os.environ | variables, cwd=tmp_path, capture_output=True, text=True, timeout=900
    )
    assert result.returncode == 0, result.stdout[-8000:] + result.stderr[-2000:]
    assert " passed" in result.stdout
