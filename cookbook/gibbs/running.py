"""Chains on threads, in slices short enough for a progress bar and a prompt Ctrl-C."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import wraps

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from cookbook.gibbs.chain import Chain

SLICE_SECONDS = 0.1
QUIET_SECONDS = 1  # a run shorter than this shows no bar


def one_blas_thread[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """The chains fill the cores, and on small matrices BLAS's own threads only wait and spin."""

    @wraps(function)
    def limited(*args: P.args, **kwargs: P.kwargs) -> T:
        with threadpool_limits(1, "blas"):
            return function(*args, **kwargs)

    return limited


def run_chains(
    chains: Sequence[Chain], tune: int, draws: int, thin: int, cores: int | None, progressbar: bool
) -> None:
    """Warm the chains up from where they stand and fill their traces, or raise."""
    total = tune + draws * thin
    done = [0] * len(chains)
    stop = threading.Event()

    def run(k: int) -> None:
        chains[k].begin(tune, thin)
        sweeps, clock = 1, time.thread_time()
        while done[k] < total and not stop.is_set():
            began = time.perf_counter()
            chains[k].advance(now := min(sweeps, total - done[k]))
            done[k] += now
            sweeps *= 2 if time.perf_counter() - began < SLICE_SECONDS else 1
        chains[k].cpu_seconds += time.thread_time() - clock

    pool = ThreadPoolExecutor(cores or os.cpu_count())
    title = "Sampling" if thin == 1 else f"Sampling, 1 sweep in {thin:,}"
    options = {"delay": QUIET_SECONDS, "leave": False, "disable": not progressbar}
    try:
        running = {pool.submit(run, k) for k in range(len(chains))}
        while not any(done) and not wait(running, 0.01, FIRST_COMPLETED).done:
            pass  # compiling
        with tqdm(desc=title, total=total * len(chains), unit=" sweeps", **options) as bar:
            while running:
                finished, running = wait(running, 0.1, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                bar.update(sum(done) - bar.n)
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)
