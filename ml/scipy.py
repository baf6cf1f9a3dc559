"""SciPy, with each part loaded when it is first used. Together they would add a second to every start.

SciPy can do that itself, but two threads that then load different parts can deadlock.
"""

from importlib import import_module
from threading import RLock
from typing import Any

_loading = RLock()


def __getattr__(part: str) -> Any:
    if part.startswith("_"):
        raise AttributeError(part)
    with _loading:
        globals()[part] = import_module(f"scipy.{part}")
    return globals()[part]
