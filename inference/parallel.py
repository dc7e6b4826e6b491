"""Runs independent fits on every core. The number of cores changes only the speed."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

Result = TypeVar("Result")


@contextmanager
def started(jobs: Sequence[Callable[[], Result]]) -> Iterator[Iterator[Result]]:
    """Gives the jobs' results in order. The caller may do other work before it asks for them.

    A new process needs longer to import scikit-learn than a short table needs to train, so the
    workers are forks. Where forking is unsafe, jobs run here, or as `joblib.parallel_config` says.
    """
    count = min(cpu_count(), len(jobs)) if _may_fork() else 1
    # Forks inherit the limit, and sums then round alike everywhere.
    with threadpool_limits(1, "blas"), ExitStack() as workers:
        if count < 2:
            yield Parallel(return_as="generator")(delayed(job)() for job in jobs)
        else:
            pipes = [workers.enter_context(_worker(jobs[first::count])) for first in range(count)]
            yield (_result(pipes[index % count]) for index in range(len(jobs)))


def _may_fork() -> bool:
    """Another thread might hold a lock that the fork needs. A worker's cores are already busy."""
    is_alone = threading.active_count() == 1 and multiprocessing.parent_process() is None
    return is_alone and sys.platform == "linux"


@contextmanager
def _worker(jobs: Sequence[Callable[[], object]]) -> Iterator[Connection]:
    """Each has a pipe of its own. A pool shares its queues, and can hang if a worker is killed."""
    results, sender = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=_work, args=(jobs, sender))
    with sender:
        process.start()
    with results:
        try:
            yield results
        finally:
            process.kill()
            process.join()


def _work(jobs: Sequence[Callable[[], object]], sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    gc.freeze()  # a search for garbage would copy every page of the parent
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        for job in jobs:
            sender.send(job())
    except Exception as error:  # noqa: BLE001 - the parent raises it
        error.add_note(traceback.format_exc())
        sender.send(error)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _result(pipe: Connection) -> Any:
    try:
        result = pipe.recv()
    except EOFError:
        raise RuntimeError("A training process was killed, perhaps for lack of memory.") from None
    if isinstance(result, Exception):
        raise result
    return result
