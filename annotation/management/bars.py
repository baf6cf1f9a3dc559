from typing import Any

from tqdm import tqdm


class Bar:
    """One progress bar at a time, drawn only on a terminal."""

    def __init__(self, subject: str = "") -> None:
        self._bar: tqdm[Any] | None = None
        self._subject, self._doing = subject, ""

    def show(self, doing: str, share: float) -> None:
        if self._bar is None or self._doing != doing:
            self.close()
            self._doing, title = doing, f"{self._subject}: {doing}" if self._subject else doing
            layout = "{desc} {percentage:3.0f}% {bar} {remaining} left"
            self._bar = tqdm(total=1, desc=title, bar_format=layout, disable=None, leave=False, miniters=0)
        self._bar.n = share
        self._bar.update(0)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None
