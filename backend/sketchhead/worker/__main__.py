"""The backend that Blender keeps warm: python -m sketchhead.worker MAILBOX

Each line on standard input numbers a request in the MAILBOX folder; docs/architecture.md has the
messages. The worker ends, and removes the folder, when that input closes.
"""

import contextlib
import shutil
import sys
import traceback
from pathlib import Path

from sketchhead import pipeline
from sketchhead.errors import SketchHeadError
from sketchhead.threads import one_blas_thread
from sketchhead.worker.message import Message, parse_message, write_message
from sketchhead.worker.requests import REQUESTS


@one_blas_thread
def answer(request: Path) -> Message:
    try:
        fields, arrays = parse_message(request.read_bytes())
        return REQUESTS[fields["do"]](fields | {"progress": request.with_suffix(".progress")}, arrays)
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
            draft = mailbox / "draft"
            write_message(draft, fields, arrays)
            draft.replace(request.with_suffix(".reply"))
    except OSError as error:
        raise SystemExit(f"It cannot write to {mailbox.parent}: {error.strerror or error}.") from error
    shutil.rmtree(mailbox, ignore_errors=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
