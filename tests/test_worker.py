import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conftest import EXAMPLES
from sketchhead.worker.message import parse_message, write_message
from sketchhead.worker.requests import REQUESTS

GOOD = {
    "do": "generate",
    "sketches": [{"path": str(EXAMPLES / "woman.png")}],
    "options": {},
    "look": None,
    "reference": {},
    "show": "mesh",
}
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["", "mesh", "\0"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["head", "pins", "face", "detail", "seed"]), inner, max_size=3)
    ),
    max_leaves=6,
)


class Worker:
    def __init__(self, mailbox):
        self.mailbox, self.sent = mailbox, 0
        command = [sys.executable, "-m", "sketchhead.worker", mailbox]
        self.process = psutil.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0)

    def ask(self, message):
        self.sent += 1
        request = self.mailbox / f"{self.sent}.request"
        if isinstance(message, bytes):
            request.write_bytes(message)
        else:
            write_message(request, message, {"head": np.zeros(9, np.uint8)})
        self.process.stdin.write(b"%d\n" % self.sent)
        while not (reply := self.mailbox / f"{self.sent}.reply").exists():
            assert self.process.poll() is None
            time.sleep(0.003)
        return parse_message(reply.read_bytes())[0]


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    worker = Worker(tmp_path_factory.mktemp("mailbox"))
    yield worker
    worker.process.stdin.close()
    assert worker.process.wait(30) == 0 and not worker.mailbox.exists()


@given(st.binary(max_size=200))
def test_bytes_that_are_no_request_get_an_error(worker, content):
    assert "error" in worker.ask(content)


@settings(max_examples=40)
@given(st.sampled_from(sorted(REQUESTS.keys() - {"check"})), st.sampled_from([*GOOD, "head", "view"]), ANYTHING)
def test_any_spoiled_request_gets_an_answer(worker, do, field, value):
    assert worker.ask(GOOD | {"do": do, field: value}).keys() & {"error", "head"} or do == "settle"


def test_it_still_works_afterwards_and_opens_no_socket(worker):
    assert "head" in worker.ask(GOOD)
    assert not worker.process.net_connections("all")
