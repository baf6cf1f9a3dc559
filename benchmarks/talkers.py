"""LibriSpeech's ten speakers, of whom no shipped weights have heard."""

from functools import cache

from benchmarks.bench import DATA
from ml.arrays import Floats
from ml.audio.load import load

FOLDER = DATA / "librispeech" / "ten-speakers"
TALKERS = sorted({file.name.split("-")[0] for file in FOLDER.glob("*.opus")})


@cache
def utterances(talker: str) -> list[Floats]:
    return [load(file) for file in sorted(FOLDER.glob(f"{talker}-*.opus"))]
