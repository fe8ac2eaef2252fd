"""Run every check: python check.py [pytest options]

The first run makes two environments beside this file: .venv-check for the project, and .venv-blender
with Blender as a module. Blender gets its own so that the add-on is tested on the zip's contents alone.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
# Torch is pinned because the weights' export is checked against it.
TOOLS = ["torch==2.13.0", "ruff", "mypy", "import-linter", "pytest", "hypothesis", "trimesh", "psutil"]
BLENDER = {(3, 11): "bpy==4.5.*", (3, 13): "bpy==5.3.*"}
BLENDER_LIBRARIES = (
    "libgl1 libx11-6 libxext6 libxfixes3 libxi6 libxrender1 libxkbcommon0 libxxf86vm1 libsm6 libice6 libxt6"
)


def environment(name: str, requirements: list[str]) -> Path:
    """The scripts folder of an environment that holds `requirements`."""
    folder = ROOT / name
    scripts, stamp = folder / ("Scripts" if os.name == "nt" else "bin"), folder / "installed.txt"
    wanted = "\n".join([*requirements, (ROOT / "pyproject.toml").read_text("utf-8")])
    if not stamp.exists() or stamp.read_text("utf-8") != wanted:
        print(f"Installing into {name} ...", flush=True)
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([scripts / "python", "-m", "pip", "install", "--quiet", *requirements], cwd=ROOT, check=True)
        stamp.write_text(wanted, "utf-8")
    return scripts


def provide_blenders_libraries(python: Path) -> None:
    """A desktop has them already; a bare Debian or Ubuntu container does not."""
    if not subprocess.run([python, "-c", "import bpy"], capture_output=True).returncode or not shutil.which("apt-get"):
        return
    install = ["apt-get", "install", "--yes", "--quiet", "--no-install-recommends", *BLENDER_LIBRARIES.split()]
    if os.geteuid():
        raise SystemExit(f"Blender's module cannot load. Run: sudo {' '.join(install)}")
    subprocess.run(["apt-get", "update", "--quiet"], check=True)
    subprocess.run(install, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}, check=True)


def main() -> int:
    if sys.version_info[:2] not in BLENDER:
        raise SystemExit("Blender's module needs Python 3.11 or 3.13. Run this with one of those.")
    tools = environment(".venv-check", [*TOOLS, "--editable", ".[train,cluster]"])
    blender = environment(".venv-blender", [BLENDER[sys.version_info[0], sys.version_info[1]], "pytest"])
    provide_blenders_libraries(blender / "python")
    commands: list[list[str | Path]] = [
        [tools / "ruff", "check"],
        [tools / "ruff", "format", "--check"],
        [tools / "mypy"],
        [tools / "lint-imports"],
        [tools / "python", "-m", "pytest", *sys.argv[1:]],
    ]
    variables = {"SKETCHHEAD_BLENDER_PYTHON": str(blender / "python")} | os.environ
    failed = [command for command in commands if subprocess.run(command, cwd=ROOT, env=variables).returncode]
    for command in failed:
        print("Failed:", *command)
    return len(failed)


if __name__ == "__main__":
    raise SystemExit(main())
