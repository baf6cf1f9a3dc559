"""The secrets in links and tokens. Only their hashes are kept, so a copy of the database signs nobody in."""

import hashlib
from secrets import token_urlsafe


def new_secret() -> str:
    return token_urlsafe(24)


def digest_of(secret: str) -> str:
    """A fast hash is enough: unlike a password, 192 random bits cannot be guessed."""
    return hashlib.sha256(secret.encode()).hexdigest()
