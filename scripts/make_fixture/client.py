from typing import Any

from django.contrib.auth.models import User
from rest_framework.test import APIClient

from annotation.models import Recording

PROJECT = "study"


class Client:
    """Someone who works in the project through its API, so that the rows are those that pages would make."""

    def __init__(self, user: User) -> None:
        self.user, self._client = user, APIClient(SERVER_NAME="localhost")
        self._client.force_authenticate(user)

    def send(self, method: str, path: str, data: Any = None, **how: Any) -> Any:
        url = path if path.startswith("/") else f"/api/projects/{PROJECT}/{path}"
        response = getattr(self._client, method.lower())(url, data, **(how or {"format": "json"}))
        if response.status_code >= 300:
            raise RuntimeError(f"{method} {url}: {response.status_code} {response.text}")
        return response

    def post(self, path: str, **body: Any) -> Any:
        return self.send("POST", path, body).data


def turn(recording: Recording, n: int) -> dict[str, int]:
    """Where `tests.sounds.turns` puts its n-th vowel."""
    return {"recording": recording.pk, "start_ms": 2000 * n + 500, "end_ms": 2000 * n + 1500}
