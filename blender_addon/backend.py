"""The warm child process that does the inference.

Requests and replies are files in a private folder, so that nothing here ever waits on a pipe.
"""

import atexit
import contextlib
import importlib.util
import mmap
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
import weakref
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from .axes import Array
from .errors import UserError

Message: TypeAlias = tuple[dict[str, Any], dict[str, Array]]
ENGINE = Path(__file__).with_name("engine")  # where build.py puts the backend
_FORMAT = runpy.run_path(str(ENGINE / "sketchhead/worker/message.py"))
PATIENCE_SECONDS = 300
NO_CONSOLE_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def _environment(python: str) -> dict[str, str]:
    """Another `python` runs this add-on's own backend too, but with its libraries in place of Blender's."""
    variables = {name: value for name, value in os.environ.items() if not (python and name.startswith("PYTHON"))}
    folders = [ENGINE]
    if not python:
        wheel = importlib.util.find_spec("onnxruntime")
        if wheel is None or wheel.origin is None:
            version = f"{sys.version_info.major}.{sys.version_info.minor}"
            raise UserError(
                f"SketchHead's libraries are missing. Install the zip for this system and Python {version}."
            )
        folders += [Path(file).parent.parent for file in (wheel.origin, np.__file__)]
    return variables | {"PYTHONPATH": os.pathsep.join(map(str, folders)), "PYTHONUTF8": "1"}


class Worker:
    def __init__(self, python: str) -> None:
        self.python, environment = python, _environment(python)
        if python and not shutil.which(python):
            raise UserError(
                f'The Python "{python}" cannot be run. Correct it in the add-on\'s preferences, or clear it.'
            )
        self.mailbox = Path(tempfile.mkdtemp(prefix="sketchhead-"))
        self.sent, self.deadline, self.progress = 0, 0.0, ""
        self._awaited: tuple[Path, Path]  # the latest request's reply, and its progress
        self._mapped: weakref.ref[mmap.mmap] | None = None
        with (self.mailbox / "log").open("wb") as log:
            self.process = subprocess.Popen(
                [
                    python or sys.executable,
                    "-P",
                    *([] if python else ["-s"]),
                    "-m",
                    "sketchhead.worker",
                    str(self.mailbox),
                ],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                bufsize=0,
                env=environment,
                creationflags=NO_CONSOLE_WINDOW,
            )

    def send(self, fields: dict[str, Any], arrays: dict[str, Any]) -> int:
        """Start a request, and return its number. Any earlier one is dropped."""
        assert self.process.stdin is not None
        # Once nothing looks at the last reply, the next one can be written over it.
        if self._mapped and self._mapped() is None:
            with contextlib.suppress(OSError):
                self._awaited[0].replace(self.mailbox / "draft")
        self._mapped = None
        for stale in self.mailbox.glob("*.*"):
            # Windows will not remove a file that is open. It goes at a later request.
            with contextlib.suppress(OSError):
                stale.unlink()
        self.sent, self.deadline, self.progress = self.sent + 1, time.monotonic() + PATIENCE_SECONDS, ""
        self._awaited = self.mailbox / f"{self.sent}.reply", self.mailbox / f"{self.sent}.progress"
        _FORMAT["write_message"](self.mailbox / f"{self.sent}.request", fields, arrays)
        self.process.stdin.write(b"%d\n" % self.sent)
        return self.sent

    def reply(self) -> Message | None:
        """The answer to the latest request, if it has come."""
        path, note = self._awaited
        if path.exists():
            with path.open("rb") as stream:
                content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
            self._mapped = weakref.ref(content)
            fields, arrays = _FORMAT["parse_message"](content)
            if "error" in fields:
                raise UserError(fields["error"])
            return fields, arrays
        if note.exists() and (progress := note.read_text("utf-8")) not in ("", self.progress):
            self.progress, self.deadline = progress, time.monotonic() + PATIENCE_SECONDS
        if self.process.poll() is None and time.monotonic() < self.deadline:
            return None
        last_words = (self.mailbox / "log").read_text("utf-8", "replace").strip().rpartition("\n")[2]
        stop()
        raise UserError(f"SketchHead's backend stopped without an answer. Try again. {last_words}".strip())


_worker: Worker | None = None


def worker(python: str = "") -> Worker:
    """`python` runs the backend in place of Blender's own."""
    global _worker
    if (
        _worker is None
        or _worker.process.poll() is not None
        or not _worker.mailbox.is_dir()
        or _worker.python != python
    ):
        stop()
        _worker = Worker(python)
        atexit.register(stop)
    return _worker


def stop() -> None:
    global _worker
    if _worker is not None:
        with _worker.process as process:
            process.kill()
        shutil.rmtree(_worker.mailbox, ignore_errors=True)
        atexit.unregister(stop)
        _worker = None
