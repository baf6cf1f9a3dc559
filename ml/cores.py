import os

_present = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_allowed = os.environ.get("EARMARK_CORES", "")

#: The cores that this process may use.
CORES = max(1, min(_present, int(_allowed))) if _allowed.isdecimal() else _present
