"""BLAS on one thread: the matrices here are too small to gain from more, and the digits then never vary."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

_pools = cache(ThreadpoolController)  # finding the libraries takes longer than a solve


def one_thread() -> AbstractContextManager:
    return _pools().limit(limits=1, user_api="blas")
