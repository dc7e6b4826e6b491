import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from joblib import cpu_count

from chromaloop.inference.parallel import started

forks = pytest.mark.skipif(sys.platform != "linux" or cpu_count() < 2, reason="nothing forks here")

# A script as people write them, with no `__main__` guard.
SCRIPT = """
import multiprocessing, os, signal, time
from chromaloop.config.errors import InputError
from chromaloop.inference.parallel import started

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it

def refuse():
    raise InputError("too few rows")

def stays_in_its_worker():
    with started([os.getpid] * 2) as results:
        return set(results) == {os.getpid()}

def work_long():
    os.write(1, b"working\\n")
    time.sleep(40)

with started([lambda n=n: (n, os.getpid()) for n in range(9)]) as results:
    numbers, processes = zip(*results)
assert numbers == tuple(range(9)) and os.getpid() not in processes
with started([stays_in_its_worker] * 2) as results:
    assert all(results)
try:
    with started([refuse, lambda: time.sleep(40)]) as results:
        list(results)
except InputError as error:
    print(error, multiprocessing.active_children(), flush=True)
try:
    with started([lambda: os._exit(1)] * 2) as results:
        list(results)
except RuntimeError as error:
    print(str(error).split(",")[0], flush=True)
try:
    with started([work_long] * 2) as results:
        list(results)
except KeyboardInterrupt:
    print("interrupted")
"""


@forks
@pytest.mark.parametrize("ending", ["Ctrl-C", "kill"])
def test_no_worker_outlives_an_error_or_its_parent(ending):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SCRIPT], **pipes, process_group=0) as script:
        said = [script.stdout.readline() for _ in range(4)]
        if ending == "kill":
            script.kill()
        else:
            os.killpg(script.pid, signal.SIGINT)
        rest = script.communicate(timeout=20)  # a living worker would hold the pipes open
    assert said == ["too few rows []\n", "A training process was killed\n", *["working\n"] * 2]
    assert rest == ("" if ending == "kill" else "interrupted\n", "")


def test_a_program_with_threads_is_not_forked():
    def processes():
        with started([os.getpid] * 3) as results:
            return list(results)

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(processes).result() == [os.getpid()] * 3
