import io
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import soundfile

from annotation.management.base import EarmarkCommand
from annotation.services.folders import write_file
from ml.arrays import Floats
from ml.audio.decode import MAX_RATE, UnreadableAudio
from ml.audio.load import load
from ml.errors import EarmarkError
from ml.mixing.sweeps import impulse_response, sweep

LONGEST_S = 300


class Command(EarmarkCommand):
    help = "Write a sweep to play in a room or, given a recording of it, that room's impulse response."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("recorded", nargs="?", type=Path, help="one playing of the sweep, with some quiet after it")
        parser.add_argument("--played", type=Path, metavar="FILE", help="the signal that was played, if it was another")
        parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.wav")

    def handle(self, *, recorded: Path | None, played: Path | None, output: Path, **options: Any) -> None:
        if played and not recorded:
            raise EarmarkError("Give the recording too.")
        if output.suffix.lower() != ".wav" or output.exists():
            raise EarmarkError(f"{output} exists, or is no .wav file. Name a new one.")
        signal = _read(played) if played else sweep(MAX_RATE)
        samples = impulse_response(signal, _read(recorded), MAX_RATE) if recorded else signal
        soundfile.write(wav := io.BytesIO(), samples, MAX_RATE, "FLOAT" if recorded else "PCM_16", format="WAV")
        write_file(output, [wav.getvalue()])
        self.say(
            f"The response lasts {len(samples) / MAX_RATE:.2f} s. Give it to `earmark mix --rooms`."
            if recorded
            else "Record this as it plays once in the room. Then run: earmark sweep RECORDING -o room.wav"
        )


def _read(path: Path) -> Floats:
    try:
        return load(path, MAX_RATE, LONGEST_S)
    except UnreadableAudio as error:
        raise EarmarkError(f"{path}: {error}") from error
