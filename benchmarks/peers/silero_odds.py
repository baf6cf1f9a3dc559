"""Silero VAD with its default settings.

    python silero_odds.py RECORDINGS.npz

Prints, as JSON, each 16 kHz recording's segments in milliseconds and its probability of speech every 32 ms.
"""

import json
import sys

import numpy as np
import silero_vad

if __name__ == "__main__":
    detector, results = silero_vad.load_silero_vad(sequence=True), []
    for samples in np.load(sys.argv[1]).values():
        segments = silero_vad.get_speech_timestamps_sequence(samples, detector)
        spans = [(segment["start"] // 16, segment["end"] // 16) for segment in segments]
        results.append((spans, detector.audio_forward(samples).tolist()))
    print(json.dumps(results))
