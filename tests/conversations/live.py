"""A device, as the live listening API sees one."""

from base64 import b64encode
from functools import cache
from uuid import uuid4

import numpy as np

from conversations.ml.windows import packed
from ml.audio.load import load
from ml.speaker.enrolment import WINDOW

URL = "/api/projects/study/listening/"


def features_of(samples):
    whole = samples[: len(samples) // WINDOW * WINDOW].reshape(-1, WINDOW)
    return [b64encode(packed(window)).decode() for window in whole]


SILENCE = features_of(np.zeros(WINDOW, np.float32))[0]


@cache
def reading(data, reader, half):
    """The windows of five of a test reader's ten utterances."""
    files = sorted((data / "librispeech" / "ten-speakers").glob(f"{reader}-*.opus"))
    return features_of(np.concatenate([load(file) for file in files[5 * half :][:5]]))


def window(features, age_ms=0):
    return {"id": str(uuid4()), "age_ms": age_ms, "features": features}


def send(client, *windows):
    response = client.post(f"{URL}windows/", {"windows": windows})
    assert response.status_code == 200, response.content
    return response.json()
