"""Runs independent fits on every core. The number of cores changes only the speed."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

Result = TypeVar("Result")


@contextmanager
def started(jobs: Sequence[Callable[[], Result]]) -> Iterator[Iterator[Result]]:
    """Gives the jobs' results in order. The caller may do other work before it asks for them.

    A new process needs longer to import scikit-learn than a short table needs to train, so the
    workers are forks. Where forking is unsafe, jobs run here, or as `joblib.parallel_config` says.
    """
    with threadpool_limits(1, "blas"):  # forks inherit it, and sums then round alike everywhere
        workers = min(effective_n_jobs(-1), len(jobs)) if _may_fork() else 1
        if workers < 2:
            yield Parallel(return_as="generator")(delayed(job)() for job in jobs)
            return
        context = multiprocessing.get_context("fork")
        pool = ProcessPoolExecutor(workers, context=context, initializer=_become_worker)
        try:
            futures = [pool.submit(job) for job in jobs]
            yield (future.result() for future in futures)
        except BaseException:
            pool.shutdown(kill_workers=True)
            raise
        pool.shutdown()


def _may_fork() -> bool:
    """Another thread might hold a lock that the fork needs, and a daemon may have no children."""
    is_alone = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    return is_alone and sys.platform == "linux"


def _become_worker() -> None:
    gc.freeze()  # a search for garbage would copy every page of the parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
