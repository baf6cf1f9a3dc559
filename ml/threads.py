"""Sharing array work among the cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

from ml import scipy
from ml.cores import CORES

#: With fewer examples one thread is the faster: NumPy and SciPy each have their own, which get in each other's way.
WORTH_THREADS = 5000
#: Fewer rows than this are not worth waking a thread for.
WORTH_SHARING = 20_000

_threads = ThreadPoolExecutor(CORES, "rows")


def threads_for(examples: int) -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = _libraries().limit(
        limits=1 if examples < WORTH_THREADS else None, user_api="blas"
    )
    return limit


def by_rows(work: Callable[[slice], object], rows: int, at_once: int) -> None:
    """Call `work` with each slice of `at_once` rows. It must write only to its own rows, since cores share them out.

    BLAS would share only the products, and leave the conversions and sums between them to one core.
    """
    pieces = [slice(first, first + at_once) for first in range(0, rows, at_once)]

    def share(pieces: list[slice]) -> None:
        for piece in pieces:
            work(piece)

    if rows < WORTH_SHARING:
        return share(pieces)
    with threads_for(0):
        list(_threads.map(share, [pieces[core::CORES] for core in range(CORES)]))
    return None


@cache
def _libraries() -> ThreadpoolController:
    assert scipy.linalg  # the controller knows only the libraries that are loaded by then
    return ThreadpoolController()
