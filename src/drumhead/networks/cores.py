"""Keep a CPU busy with arithmetic, rather than with moving activations between cores or to the kernel."""

import ctypes
import os
import platform
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import TypeVar

import torch

Piece = TypeVar("Piece")
Result = TypeVar("Result")

M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_MAX = -1, -2, -4  # from glibc's malloc.h


def keep_freed_memory() -> None:
    """Stop glibc from returning activations to the kernel: faulting them in again outweighs the work."""
    if platform.libc_ver()[0] == "glibc":
        for setting, value in {M_TRIM_THRESHOLD: 2**31 - 1, M_TOP_PAD: 2**26, M_MMAP_MAX: 0}.items():
            ctypes.CDLL(None).mallopt(setting, value)


def deal(function: Callable[[Sequence[Piece]], Result], pieces: Sequence[Piece]) -> list[Result]:
    """Give each of torch's threads a run of the pieces, instead of a part of every operation.

    Successive operations divide a tensor among threads in different ways, so that most of it crosses from one
    core's cache to another's each time. A piece that stays on one core avoids that.
    """
    threads = torch.get_num_threads()
    workers = min(threads, len(pieces))
    if workers < 2:
        return [function(pieces)]
    ends = [len(pieces) * worker // workers for worker in range(workers + 1)]
    runs = [pieces[start:stop] for start, stop in pairwise(ends)]
    return list(_pool(workers, threads, os.getpid()).map(function, runs))


@cache
def _pool(workers: int, threads: int, process: int) -> ThreadPoolExecutor:
    """Lasting threads, since each keeps its compiled kernels. A forked `process` needs its own."""
    all_started = threading.Barrier(workers)

    def take_share(_: int) -> None:
        torch.get_num_threads()  # a thread's first call would otherwise overwrite the setting below
        torch.set_num_threads(threads // workers)
        all_started.wait()

    pool = ThreadPoolExecutor(workers)
    list(pool.map(take_share, range(workers)))
    torch.set_num_threads(threads)  # the workers also changed the default for later threads
    return pool
