"""Spreading work over processes. Short clips and small rounds hold the GIL, so threads would not do."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from threading import Thread
from typing import Any

import scipy.linalg  # noqa: F401  # a limit holds only for the libraries that are loaded
from threadpoolctl import threadpool_limits

from ml.errors import EarmarkError

#: Told how many more steps are done, which may be none. It can raise an exception to stop the work.
type Tick = Callable[[int], None]

LOOK_EVERY_S = 0.2

_steps: Any = None
_stopped: Any = None


def each_of[Work, Result](
    function: Callable[[Work, Tick], Result], works: Sequence[Work], processes: int, tick: Tick
) -> Generator[Result]:
    """The results in order. `function` must be importable, and call its own tick often: that is where it is stopped."""
    if min(processes, len(works)) < 2:
        # One thread here too, so that rounding, and with it the results, never depend on the number of cores.
        with threadpool_limits(1):
            yield from (function(work, tick) for work in works)
        return
    context = multiprocessing.get_context("spawn")  # scikit-learn's OpenMP hangs after a fork
    steps, stopped, told = context.Value("q", 0), context.RawValue("b", 0), 0
    pool = ProcessPoolExecutor(min(processes, len(works)), context, _start, (steps, stopped, function))
    try:
        for future in [pool.submit(_do, function, work) for work in works]:
            is_done = False
            while not is_done:
                is_done = bool(wait([future], LOOK_EVERY_S).done)
                before, told = told, steps.get_obj().value
                tick(told - before)
            yield future.result()
    except BrokenProcessPool as error:
        raise EarmarkError("One of the processes died. The machine may be short of memory.") from error
    finally:
        stopped.value = 1
        pool.shutdown(cancel_futures=True)


def _start(steps: Any, stopped: Any, function: Any) -> None:
    """Receiving `function` has loaded its libraries, whose threads can now be limited."""
    global _steps, _stopped
    _steps, _stopped = steps, stopped
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threadpool_limits(1)
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do[Work, Result](function: Callable[[Work, Tick], Result], work: Work) -> Result:
    return function(work, _tick)


def _tick(steps: int) -> None:
    if _stopped.value:
        raise InterruptedError
    with _steps.get_lock():
        _steps.value += steps
