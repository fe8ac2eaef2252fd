import importlib.util
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np

from conftest import example_head

EMPTY_ZIP = b"PK\5\6" + bytes(18)


def test_the_backends_libraries_never_load_in_blender(settings):
    """They would clash with Blender's own, and its NumPy serves every add-on."""
    example_head(settings, "SPLATS")
    assert not {"onnxruntime", "cv2", "PIL", "google.protobuf", "sketchhead"} & sys.modules.keys()
    wheels = Path(importlib.util.find_spec("onnxruntime").origin).parents[1]
    assert not (wheels / "numpy").exists() and wheels not in Path(np.__file__).parents


def test_a_zip_for_another_python_is_refused_by_name(tmp_path):
    """Blender tells by the names of the wheels alone."""
    with zipfile.ZipFile(os.environ["SKETCHHEAD_ZIP"]) as ours, zipfile.ZipFile(tmp_path / "old.zip", "w") as old:
        tag = f"cp3{sys.version_info.minor}"
        for name in ours.namelist():
            content = EMPTY_ZIP if name.endswith(".whl") else ours.read(name).replace(tag.encode(), b"cp310")
            old.writestr(name.replace(tag, "cp310"), content)
    script = f"import bpy; bpy.ops.extensions.package_install_files(filepath={old.filename!r}, repo='user_default')"
    variables = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path / "profile")}
    said = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True, text=True, timeout=120)
    assert f"This Python version (3.{sys.version_info.minor}) isn't compatible" in said.stdout + said.stderr
