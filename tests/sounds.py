"""Test signals whose times and levels are known."""

import av
import numpy as np
import soundfile

RATE = 16_000
LOW, HIGH = 110, 330  # two voices that any feature tells apart
#: A project for these signals: they are no real voices, so a trained detector would pass over them.
PLAIN = {"features": "classic", "detector": "energy", "splits": False}
PLAIN_OPTIONS = ("--features", "classic", "--detector", "energy", "--no-splits")


def tone(seconds, hz=1000, rate=RATE, level=0.5):
    return (level * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def noise(seconds, level=0.001, rate=RATE, seed=0):
    return np.random.default_rng(seed).normal(0, level, round(seconds * rate)).astype(np.float32)


def vowel(seconds, hz, rate=RATE):
    return sum(tone(seconds, hz * n, rate, 0.2 / n) for n in range(1, 11))


def with_sounds(background, sounds, rate=RATE):
    """`sounds` maps a start in seconds to samples."""
    mixed = background.copy()
    for start, samples in sounds.items():
        mixed[round(start * rate) :][: len(samples)] += samples
    return mixed


def turns(pitches, seed=0):
    """One vowel for each pitch: the i-th lasts from 2i + 0.5 to 2i + 1.5 seconds."""
    rng = np.random.default_rng(seed)
    sounds = {2 * i + 0.5: vowel(1, hz * rng.uniform(0.95, 1.05)) for i, hz in enumerate(pitches)}
    return with_sounds(noise(2 * len(pitches), seed=seed), sounds)


def wav(path, samples, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path


def encoded(path, samples, codec, rate=RATE, *, start=0, video=False):
    """Through FFmpeg. `samples` is (n,) or (n, 2), and begins `start` seconds into the file."""
    planes = np.ascontiguousarray(np.atleast_2d(samples.T))
    layout = "mono" if len(planes) == 1 else "stereo"
    with av.open(path, "w") as container:
        picture = container.add_stream("mpeg4", 5, width=32, height=32) if video else None
        stream = container.add_stream(codec, rate, layout=layout) if codec else None
        if picture:
            for _ in range(5):
                container.mux(picture.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")))
            container.mux(picture.encode(None))
        if stream:
            frame = av.AudioFrame.from_ndarray(planes, "fltp", layout)
            frame.sample_rate, frame.pts = rate, start * rate
            container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def interview(first, second, seconds):
    """Two microphones that each hear the other person 20 dB down. The sounds are as for `with_sounds`."""
    own = np.column_stack([with_sounds(np.zeros(seconds * RATE, np.float32), sounds) for sounds in (first, second)])
    return own + 0.1 * np.roll(own[:, ::-1], 50, axis=0) + np.column_stack([noise(seconds, seed=n) for n in (1, 2)])
