"""torch on one thread for small arrays, where waking a second one triples the cost of a matrix product."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController


def serial_if(small: bool) -> AbstractContextManager:
    """Unlike `torch.set_num_threads`, this affects only the calling thread and leaves nothing changed."""
    return _openmp().limit(limits=1) if small else nullcontext()


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
