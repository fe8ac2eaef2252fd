"""Build the Blender extension zip, with the backend, its weights and its libraries inside."""

import argparse
import json
import platform
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
# Blender's name for each platform, and the wheel tags that run there.
PLATFORMS = {
    "linux-x64": ["manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux_2_17_x86_64", "manylinux2014_x86_64"],
    "windows-x64": ["win_amd64"],
    "macos-arm64": ["macosx_14_0_arm64"],
}
LOCK = ROOT / "blender_addon/wheels.txt"
HERE = {"Linux": "linux-x64", "Windows": "windows-x64", "Darwin": "macos-arm64"}.get(platform.system())


def pip(*words: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *words], check=True)


def add_backend(archive: zipfile.ZipFile, folder: Path) -> None:
    """As plain files. Blender would keep an installed wheel of the same version, however old its code."""
    pip("wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    with zipfile.ZipFile(next(folder.glob("sketchhead-*.whl"))) as wheel:
        for name in (name for name in wheel.namelist() if not name.startswith("sketchhead_models/")):
            archive.writestr(f"engine/{name}", wheel.read(name))


def collect_wheels(folder: Path, target: str, python: str) -> list[Path]:
    tags = [f"--platform={tag}" for tag in PLATFORMS[target]]
    pip(
        "download",
        "--only-binary=:all:",
        "--no-deps",
        f"--python-version={python}",
        *tags,
        "--dest",
        folder,
        "--requirement",
        LOCK,
    )
    return sorted(folder.iterdir())


def build(output: Path, target: str, python: str) -> Path:
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    path = output / f"sketchhead-{version}-{target}-python{python}.zip"
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output) as scratch:
        wheels = collect_wheels(Path(scratch), target, python)
        additions = {"version": version, "platforms": [target], "wheels": [f"./wheels/{w.name}" for w in wheels]}
        manifest = (ROOT / "blender_addon/blender_manifest.toml").read_text("utf-8")
        manifest += "".join(f"{key} = {json.dumps(value)}\n" for key, value in additions.items())
        draft = Path(scratch, path.name)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr("blender_manifest.toml", manifest)
            for file in [
                *sorted(ROOT.glob("blender_addon/*.py")),
                ROOT / "blender_addon/example.json",
                ROOT / "LICENSE",
                ROOT / "CREDITS.md",
            ]:
                archive.write(file, file.name)
            add_backend(archive, Path(scratch))
            for wheel in wheels:
                archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
        draft.replace(path)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", choices=PLATFORMS, default=HERE, required=HERE is None)
    parser.add_argument("--python", action="append", metavar="X.Y",
                        help="Blender's Python; by default 3.11 (Blender 4.5) and 3.13 (5.2 and 5.3)")  # fmt: skip
    parser.add_argument("--output", type=Path, default=ROOT / "dist")
    arguments = parser.parse_args()
    for python in arguments.python or ("3.11", "3.13"):
        print(build(arguments.output, arguments.platform, python))


if __name__ == "__main__":
    main()
