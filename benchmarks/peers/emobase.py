"""The processor time that openSMILE's emobase set takes for a segment.

    python emobase.py SEGMENTS.npy

The file holds (segments, samples) at 16 kHz. Prints the seconds a segment.
"""

import sys
import time

import numpy as np
import opensmile

if __name__ == "__main__":
    segments, smile = np.load(sys.argv[1]), opensmile.Smile(opensmile.FeatureSet.emobase)
    assert np.isfinite(smile(segments[0], 16_000)).all()
    began = time.process_time()
    for segment in segments:
        smile(segment, 16_000)  # the call that skips pandas
    print((time.process_time() - began) / len(segments))
