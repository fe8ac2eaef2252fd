"""Run every check: python check.py [--blender 4.5,5.2,5.3] [pytest options]

The first run makes environments beside this file: .venv-check for the project, and .venv-blender-X.Y for
each Blender, as a module. Blender gets its own so that the add-on is tested on the zip's contents alone.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
# Torch is pinned because the weights' export is checked against it.
TOOLS = ["torch==2.13.0", "ruff", "mypy", "import-linter", "pytest", "hypothesis", "trimesh", "psutil"]
# Heads made inside and outside Blender are compared, and they differ a little between releases of OpenCV.
LOCK = "blender_addon/wheels.txt"
PYTHON_OF_BLENDER = {"4.5": "3.11", "5.2": "3.13", "5.3": "3.13"}
OLDEST_AND_NEWEST = ["4.5", "5.3"]
BLENDERS = "SKETCHHEAD_BLENDER_PYTHON"  # tells tests/test_addon.py which Pythons have bpy
BLENDER_LIBRARIES = (
    "libgl1 libx11-6 libxext6 libxfixes3 libxi6 libxrender1 libxkbcommon0 libxxf86vm1 libsm6 libice6 libxt6"
)


def find_python(version: str) -> str | None:
    """This interpreter, or one from PATH, pyenv or Windows' launcher."""
    if sys.version.startswith(f"{version}."):
        return sys.executable
    launcher = ["py", f"-{version}"] if os.name == "nt" else [f"python{version}"]
    if not shutil.which(launcher[0]):
        return None
    # pyenv's shims run only a version that is selected.
    variables = os.environ | {"PYENV_VERSION": version, "PYTHONUTF8": "1"}
    command = [*launcher, "-c", "import sys; print(sys.executable)"]
    return subprocess.run(command, env=variables, capture_output=True, encoding="utf-8").stdout.strip() or None


def environment(name: str, python: str, requirements: list[str]) -> Path:
    """The scripts folder of an environment that holds `requirements`."""
    folder = ROOT / name
    scripts, stamp = folder / ("Scripts" if os.name == "nt" else "bin"), folder / "installed.txt"
    wanted = "\n".join([*requirements, *((ROOT / file).read_text("utf-8") for file in ("pyproject.toml", LOCK))])
    if not stamp.exists() or stamp.read_text("utf-8") != wanted:
        print(f"Installing into {name} ...", flush=True)
        subprocess.run([python, "-m", "venv", folder], check=True)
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


def blender_python(version: str, python: str) -> str:
    made = environment(f".venv-blender-{version}", python, [f"bpy=={version}.*", "pytest"]) / "python"
    provide_blenders_libraries(made)
    return str(made)


def main() -> int:
    parser = argparse.ArgumentParser(description="Run every check. Other options go to pytest.", allow_abbrev=False)
    parser.add_argument("--blender", metavar="X.Y,...", type=lambda text: text.split(","),
                        help=f"any of {', '.join(PYTHON_OF_BLENDER)} (default: the oldest and the newest)")  # fmt: skip
    arguments, for_pytest = parser.parse_known_args()
    versions = arguments.blender or OLDEST_AND_NEWEST
    if unknown := set(versions) - PYTHON_OF_BLENDER.keys():
        parser.error(f"Blender {min(unknown)} is not one of {', '.join(PYTHON_OF_BLENDER)}")
    pythons = {version: python for version in versions if (python := find_python(PYTHON_OF_BLENDER[version]))}
    absent = [
        f"Blender {v} needs Python {PYTHON_OF_BLENDER[v]}, which was not found." for v in versions if v not in pythons
    ]
    if absent and (arguments.blender or not pythons):
        raise SystemExit("\n".join(absent))
    tools = environment(
        ".venv-check", sys.executable, [*TOOLS, "--constraint", LOCK, "--editable", ".[train,cluster,gpu]"]
    )
    blenders = os.environ.get(BLENDERS) or os.pathsep.join(blender_python(*pair) for pair in pythons.items())
    commands: list[list[str | Path]] = [
        [tools / "ruff", "check"],
        [tools / "ruff", "format", "--check"],
        [tools / "mypy"],
        [tools / "lint-imports"],
        [tools / "python", "-m", "pytest", *for_pytest],
    ]
    variables = os.environ | {BLENDERS: blenders}
    failed = [command for command in commands if subprocess.run(command, cwd=ROOT, env=variables).returncode]
    for reason in absent:
        print(f"Skipped some add-on tests: {reason}")
    for command in failed:
        print("Failed:", *command)
    return len(failed)


if __name__ == "__main__":
    raise SystemExit(main())
