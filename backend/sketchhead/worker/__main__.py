"""The backend that Blender keeps warm: python -m sketchhead.worker MAILBOX

Each line on standard input numbers a request in the MAILBOX folder; docs/architecture.md has the
messages. The worker ends, and removes the folder, when that input closes.
"""

import contextlib
import json
import shutil
import sys
import traceback
from pathlib import Path

import numpy as np

from sketchhead import pipeline
from sketchhead.errors import SketchHeadError
from sketchhead.worker.replies import Message
from sketchhead.worker.requests import REQUESTS


def answer(request: Path) -> Message:
    try:
        with np.load(request) as content:
            arrays = dict(content)
        fields = json.loads(arrays.pop("json").tobytes()) | {"progress": request.with_suffix(".progress")}
        return REQUESTS[fields["do"]](fields, arrays)
    except SketchHeadError as error:
        return {"error": str(error)}, {}
    except Exception as error:
        traceback.print_exc()
        return {"error": f"The backend failed: {error}"}, {}


def serve(mailbox: Path) -> None:
    # The first request meets the same fault, and has somewhere to report it.
    with contextlib.suppress(SketchHeadError):
        pipeline.warm_up()
    try:
        for line in sys.stdin:
            request = mailbox / f"{int(line)}.request"
            # The sender takes back a request that a newer one has replaced.
            if not request.exists():
                continue
            fields, arrays = answer(request)
            request.unlink(missing_ok=True)
            draft = request.with_suffix(".draft")
            with draft.open("wb") as stream:
                np.savez(stream, json=np.frombuffer(json.dumps(fields).encode(), np.uint8), **arrays)
            draft.replace(request.with_suffix(".reply"))
    except OSError as error:
        raise SystemExit(f"It cannot write to {mailbox.parent}: {error.strerror}.") from error
    shutil.rmtree(mailbox, ignore_errors=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
