"""SciPy, loaded when it is first used. All of it would add a second to every start.

SciPy can do that itself, but two threads that then load different parts can deadlock.
"""

from importlib import import_module
from threading import RLock
from typing import Any

#: These come together, since the others import them, and SciPy would load a part of a part outside the lock.
CORE = ("linalg", "special", "fft", "ndimage", "sparse.csgraph")
#: Also for a request that imports scikit-learn, which imports SciPy.
LOADING = RLock()


def __getattr__(part: str) -> Any:
    if part.startswith("_"):
        raise AttributeError(part)
    with LOADING:
        globals()[part] = [import_module(f"scipy.{name}") for name in (*CORE, part)][-1]
    return globals()[part]
