"""How a reader, which may start no work, gets a derived file made again."""

from contextlib import suppress

from annotation import paths


def expected[T](project_id: int, content: T | None) -> T | None:
    """What was read from a file that should be there. If that is nothing, the server is told: see `mending`."""
    if content is None:
        with suppress(OSError):  # the next reader will try again
            (report := paths.damage_report(project_id)).parent.mkdir(exist_ok=True)
            report.touch()
    return content
