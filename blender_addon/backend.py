"""The warm child process that does the inference.

Requests and replies are files in a private folder, so that nothing here ever waits on a pipe.
"""

import atexit
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from .axes import Array
from .errors import UserError

Message: TypeAlias = tuple[dict[str, Any], dict[str, Array]]
PATIENCE_SECONDS = 300
NO_CONSOLE_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def _environment() -> dict[str, str]:
    package = importlib.util.find_spec("sketchhead")
    if package is None or package.origin is None:
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        raise UserError(f"SketchHead's backend is missing. Install the zip for this system and Python {version}.")
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(str(Path(file).parent.parent) for file in (package.origin, np.__file__)),
        "PYTHONUTF8": "1",
    }


class Worker:
    def __init__(self) -> None:
        environment = _environment()
        self.mailbox = Path(tempfile.mkdtemp(prefix="sketchhead-"))
        self.sent, self.deadline = 0, 0.0
        with (self.mailbox / "log").open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-s", "-m", "sketchhead.worker", str(self.mailbox)],
                stdin=subprocess.PIPE, stdout=log, stderr=log, bufsize=0, env=environment,
                creationflags=NO_CONSOLE_WINDOW,
            )  # fmt: skip

    def send(self, fields: dict[str, Any], arrays: dict[str, Any]) -> None:
        """Start a request. The reply to any earlier one is dropped."""
        assert self.process.stdin is not None
        for stale in self.mailbox.glob("*.reply"):
            stale.unlink()
        self.sent, self.deadline = self.sent + 1, time.monotonic() + PATIENCE_SECONDS
        with (self.mailbox / f"{self.sent}.request").open("wb") as stream:
            np.savez(stream, json=np.frombuffer(json.dumps(fields).encode(), np.uint8), **arrays)
        self.process.stdin.write(b"%d\n" % self.sent)

    def reply(self) -> Message | None:
        """The answer to the latest request, if it has come."""
        path = self.mailbox / f"{self.sent}.reply"
        if path.exists():
            with np.load(path) as content:
                arrays = dict(content)
            path.unlink()
            fields = json.loads(arrays.pop("json").tobytes())
            if "error" in fields:
                raise UserError(fields["error"])
            return fields, arrays
        if self.process.poll() is None and time.monotonic() < self.deadline:
            return None
        last_words = (self.mailbox / "log").read_text("utf-8", "replace").strip().rpartition("\n")[2]
        stop()
        raise UserError(f"SketchHead's backend stopped without an answer. Try again. {last_words}".strip())

    def wait(self) -> Message:
        while (reply := self.reply()) is None:
            time.sleep(0.002)
        return reply


_worker: Worker | None = None


def worker() -> Worker:
    global _worker
    if _worker is None or _worker.process.poll() is not None or not _worker.mailbox.is_dir():
        stop()
        _worker = Worker()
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
