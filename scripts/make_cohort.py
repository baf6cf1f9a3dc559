"""Enrol the strangers that live listening measures a score against: python -m scripts.make_cohort

They are LibriSpeech's background readers. Run it again whenever the speaker network is trained.
"""

from pathlib import Path

import numpy as np

from conversations.ml.voiceprints import COHORT, enrolled
from conversations.ml.windows import mel_powers
from ml.speaker.enrolment import WINDOW
from scripts.train_speaker.corpus import readers

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
WINDOWS = 3

if __name__ == "__main__":
    samples = [speech[: WINDOWS * WINDOW] for speech in readers(DATA) if len(speech) >= WINDOWS * WINDOW]
    voices = [enrolled([mel_powers(window) for window in np.split(each, WINDOWS)]) for each in samples]
    np.save(COHORT, np.array(voices, np.float16))
    print(f"{len(voices)} voices in {COHORT}")
