from typing import Any

#: (prefix, view set) under `projects/NAME/`.
ROUTES: list[tuple[str, Any]] = []
