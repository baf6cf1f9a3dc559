"""The folder that holds all of Earmark's state."""

import os
import secrets
import stat
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path

from ml.files import replacing

#: Held while the folder or its database is set up, since several commands may be the first.
LOCK = "setup.lock"
KEY = "secret-key"


def open_data_folder() -> tuple[Path, str]:
    """The folder and the secret key in it. Both are made on first use, readable by this user alone."""
    folder = Path(os.environ.get("EARMARK_DATA") or user_data_path("earmark", appauthor=False)).expanduser().resolve()
    key = folder / KEY
    try:
        if not key.exists():
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / LOCK):
                if not key.exists():
                    # Not a folder that has other uses, such as a home or /tmp.
                    if [file.name for file in folder.iterdir()] == [LOCK] and not folder.stat().st_mode & stat.S_ISVTX:
                        folder.chmod(0o700)
                    with replacing(key, durable=True) as temporary:
                        temporary.touch(0o600)
                        temporary.write_text(secrets.token_urlsafe(50))
        return folder, key.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder {folder} cannot be used ({error.strerror}). Set EARMARK_DATA to another."
        ) from error
