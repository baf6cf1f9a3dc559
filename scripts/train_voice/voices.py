"""Voice other than read speech, which the permitted data lacks: a source and a filter for each kind of sound."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import fft, signal

from ml.arrays import Floats
from ml.audio import mel
from ml.audio.mel import RATE
from scripts.train_voice.synthesis import (
    HZ,
    above,
    below,
    between,
    burst,
    colour,
    curve,
    decibels,
    filtered,
    hiss,
    placed,
    pulses,
    sine,
    swell,
    times,
    turns,
    unit,
    wander,
)

FORMANTS_HZ = np.array([(280, 900), (850, 2200), (2300, 3000), (3200, 3900), (4200, 4900), (5200, 5900), (6200, 6900)])
QUEFRENCIES = 30


def envelopes(spectra: Floats) -> Floats:
    """(…, bins) complex or magnitudes → magnitudes without their harmonics."""
    cepstra = fft.irfft(np.log(np.abs(spectra) + 1e-7))
    cepstra[..., QUEFRENCIES:-QUEFRENCIES] = 0
    smooth: Floats = np.exp(fft.rfft(cepstra).real)
    return smooth


def vowels(speech: Floats, rng: Generator) -> Floats:
    """(12, len(HZ)) spectra of the vocal tract at loud moments of an utterance."""
    framed = mel.frames(speech)
    loud = rng.choice(np.argsort(framed.std(axis=1))[-len(framed) // 4 :], 12)
    tracts: Floats = envelopes(fft.rfft(framed[loud] * mel.HANN, 2 * (len(HZ) - 1))) / below(500, 1)
    return tracts


def whispered(speech: Floats, rng: Generator) -> Floats:
    """The same words with noise for a source."""
    _, _, spectra = signal.stft(np.stack([speech, hiss(rng, len(speech))]), nperseg=400, noverlap=200)
    noise = signal.istft(envelopes(spectra[0].T).T * spectra[1], nperseg=400, noverlap=200)[1]
    return filtered(noise[: len(speech)].astype(np.float32), above(between(rng, 400, 1200)))


@dataclass(frozen=True)
class Mouth:
    rng: Generator
    #: Spectra of real vowels.
    vowels: Floats

    def tract(self, damping: float = 1) -> Floats:
        rng = self.rng
        if rng.random() < 0.45:
            real: Floats = self.vowels[rng.integers(len(self.vowels))] ** rng.uniform(0.8, 1.3)
            return real
        hz = rng.uniform(*FORMANTS_HZ.T) * rng.uniform(0.9, 1.15)
        widths = (50 + hz / 30) * damping * rng.uniform(0.6, 2, len(hz))
        poles, z = np.exp((2j * hz - widths) * np.pi / RATE)[:, None], np.exp(2j * np.pi * HZ / RATE)
        spectrum: Floats = 1 / np.abs((z - poles) * (z - poles.conj())).prod(axis=0)
        # Only the peaks are kept: where the poles happen to lie would otherwise set the slope.
        slope = np.polynomial.Polynomial.fit(HZ, np.log(spectrum), 2)(HZ)
        peaks: Floats = spectrum / np.exp(slope)
        return peaks * below(between(rng, 1500, 5000), 1) * colour(rng, 3)

    def airway(self) -> Floats:
        """With the glottis open."""
        rng = self.rng
        return self.tract(rng.uniform(1, 2.5)) * above(between(rng, 150, 1000)) * below(between(rng, 1200, 8000), 1)

    def air(self, envelope: Floats, airway: Floats, flutter: float = 0.15) -> Floats:
        rng, length = self.rng, len(envelope)
        noise = hiss(rng, length) * np.exp(flutter * wander(rng, length, 60))
        moved = curve(length, [0, rng.uniform(0, 0.7)])
        sound: Floats = (filtered(noise, airway) * (1 - moved) + filtered(noise, self.airway()) * moved) * envelope
        return sound

    def tone(self, envelope: Floats, hz: Floats, tract: Floats, roughness: float) -> Floats:
        rng, length = self.rng, len(envelope)
        source = pulses(rng, hz * np.exp(roughness * wander(rng, length, 150)), 0.03 + 4 * roughness)
        slope, moved = below(between(rng, 200, 1200), 1), curve(length, [0, rng.random() ** 2])
        first, last = (filtered(source, each * slope) for each in (tract, self.tract()))
        sound: Floats = (first * (1 - moved) + last * moved) * envelope
        return sound

    def nose(self) -> Floats:
        """With the lips closed."""
        return self.tract() * (below(between(self.rng, 250, 600), 3) + decibels(self.rng, -35, -15))

    def cough(self) -> Floats:
        rng, airway, tract, hz = self.rng, self.airway(), self.tract(), between(self.rng, 130, 420)
        sounds, at = [], 0.0
        for n in range(rng.integers(1, 5)):
            length, level = len(times(rng.uniform(0.15, 0.45))), decibels(rng, -3 - 3 * n, 0)
            blast = curve(length, [0, 1, rng.uniform(0.15, 0.7), rng.uniform(0.05, 0.4), 0], [0, 0.03, 0.2, 0.6, 1])
            sound = self.air(blast, airway, rng.uniform(0.1, 0.6))
            for place in (0.05, 0.75):
                if rng.random() < 0.6:
                    pitch = hz * curve(length, rng.uniform([1, 0.9, 0.6], [1.3, 1.1, 1]))
                    voiced = swell(length, place, rng.uniform(2, 6)) ** (4 if place > 0.5 else 1)
                    sound += self.tone(voiced, pitch, tract, between(rng, 0.02, 0.2)) * decibels(rng, -12, 5)
            sounds.append((at, sound * level))
            at += length / RATE + between(rng, 0.02, 0.4)
        return placed(sounds)

    def laugh(self) -> Floats:
        rng, hz, period = self.rng, between(self.rng, 110, 520), self.rng.uniform(0.14, 0.3)
        tract = self.tract() if rng.random() < 0.75 else self.nose()
        airway, voicing = tract * above(between(rng, 200, 900)), decibels(rng, -8, 22) * (rng.random() < 0.85)
        sounds, at, level, duty = [], 0.0, 1.0, rng.uniform(0.35, 0.8)
        for _ in range(rng.integers(2, 13)):
            length = len(times(period * duty * rng.uniform(0.8, 1.25)))
            pitch = hz * curve(length, rng.uniform([0.85, 1, 0.7], [1.15, 1.15, 1]))
            call = self.tone(swell(length, rng.uniform(0.15, 0.5)), pitch, tract, between(rng, 0.008, 0.08))
            sounds += [(at, self.air(swell(len(times(period)), 0.3, 2), airway) * level)]
            sounds += [(at + period / 6, call * voicing * level)]
            at += period * rng.uniform(0.9, 1.2)
            hz, level = hz * rng.uniform(0.9, 1.06), level * decibels(rng, -3, 1.5)
        if rng.random() < 0.4:
            sounds.append((at + 0.1, self.breath(rng.uniform(0.2, 0.5), self.airway()) * (1 + voicing) * level / 3))
        return placed(sounds)

    def breath(self, seconds: float, airway: Floats) -> Floats:
        rng, length = self.rng, len(times(seconds))
        envelope = swell(length, rng.uniform(0.1, 0.7)) ** rng.uniform(0.5, 1.5)
        sound = self.air(envelope, airway, rng.uniform(0.05, 0.3))
        if rng.random() < 0.2:  # it blows on the microphone
            sound += filtered(hiss(rng, length), below(between(rng, 60, 250))) * envelope**2 * decibels(rng, -10, 8)
        return sound

    def sigh(self) -> Floats:
        rng, length = self.rng, len(times(self.rng.uniform(0.5, 1.8)))
        sound = self.air(swell(length, rng.uniform(0.05, 0.35), rng.uniform(0.8, 2.5)), self.airway())
        if rng.random() < 0.5:
            pitch = between(rng, 110, 330) * curve(length, [1, rng.uniform(0.7, 1), rng.uniform(0.55, 0.8)])
            voiced = swell(length, rng.uniform(0.05, 0.3), rng.uniform(1, 6))
            sound += self.tone(voiced, pitch, self.tract(), between(rng, 0.005, 0.04)) * decibels(rng, -8, 15)
        if rng.random() < 0.6:
            return sound
        before = self.breath(rng.uniform(0.4, 1), self.airway()) * decibels(rng, -18, -3)
        return placed([(0, before), (len(before) / RATE + rng.uniform(0.05, 0.3), sound)])

    def pant(self) -> Floats:
        rng, seconds = self.rng, between(self.rng, 0.13, 0.7)
        ways, inward = (self.airway(), self.airway()), decibels(rng, -20, 0)
        sounds, at = [], 0.0
        for n in range(rng.integers(2, 3 + int(3 / seconds))):
            sound = self.breath(seconds * rng.uniform(0.75, 1.25), ways[n % 2]) * decibels(rng, -3, 3)
            sounds.append((at, sound * (inward if n % 2 else 1)))
            at += len(sound) / RATE + seconds * rng.uniform(0, 0.4)
        return placed(sounds)

    def throat(self) -> Floats:
        rng, hz = self.rng, between(self.rng, 80, 280)
        tract, sounds, at = self.nose() if rng.random() < 0.6 else self.tract(), [], 0.0
        for _ in range(rng.integers(1, 4)):
            length = len(times(between(rng, 0.1, 0.5)))
            envelope = swell(length, rng.uniform(0.05, 0.5)) ** 0.7 * np.exp(0.4 * wander(rng, length, 30))
            pitch = hz * np.exp(0.15 * wander(rng, length, 10))
            rasp = self.air(envelope, tract * above(300), 0.7) * decibels(rng, -18, 3)
            sounds.append((at, self.tone(envelope, pitch, tract, between(rng, 0.02, 0.25)) + rasp))
            at += length / RATE + between(rng, 0.03, 0.3)
        return placed(sounds)

    def moan(self) -> Floats:
        """Also a hum, a sob, a groan or a scream."""
        rng, hz = self.rng, between(self.rng, 85, 600)
        tract, sounds, at = self.nose() if rng.random() < 0.45 else self.tract(), [], 0.0
        for _ in range(rng.integers(1, 4)):
            length = len(t := times(between(rng, 0.2, 2)))
            tremor = sine(turns(rng.uniform(4, 8) * np.exp(0.2 * wander(rng, length, 4)))) * rng.random() ** 2
            drift = rng.uniform(0.03, 0.12) * wander(rng, length, 3) + 0.012 * wander(rng, length, 20) + 0.03 * tremor
            pitch = hz * np.exp(drift) * curve(length, rng.uniform([0.8, 1, 0.65], [1.05, 1.2, 1.05]))
            envelope = swell(length, rng.uniform(0.1, 0.6)) ** 0.5 * np.exp(0.3 * wander(rng, length, 6) + 0.5 * tremor)
            breathy = self.air(envelope, tract * above(500)) * decibels(rng, -35, -8)
            sounds.append((at, self.tone(envelope, pitch, tract, between(rng, 0.003, 0.04)) + breathy))
            at += t[-1] + between(rng, 0.08, 0.6)
        return placed(sounds)

    def click(self) -> Floats:
        """Of the tongue, the lips or the teeth: one impulse into a small cavity, at a rate that a person keeps."""
        rng = self.rng
        low, high, decay_s, snap_db, period = [
            (800, 3500, between(rng, 0.0015, 0.01), (-20, 0), between(rng, 0.2, 0.9)),
            (250, 1300, between(rng, 0.004, 0.02), (-30, -5), between(rng, 0.3, 1.2)),
            (500, 4500, between(rng, 0.0007, 0.003), (-6, 10), between(rng, 0.11, 0.55)),
        ][rng.integers(3)]
        hz, snap, t = between(rng, low, high), decibels(rng, *snap_db), times(7 * decay_s)
        cavity, glide = self.tract(2) * above(low) * colour(rng, 4), rng.uniform(-0.1, 0.5)
        sounds, at, unsteady = [], 0.0, rng.uniform(0.03, 0.15)
        for _ in range(rng.integers(1, 3 + int(3.5 / period))):
            ring = sine(turns(hz * rng.uniform(0.88, 1.12) * curve(len(t), [1, 1 + glide]))) * np.exp(-t / decay_s)
            crack = burst(rng, cavity, between(rng, 0.0005, 0.003))
            level = decibels(rng, -4, 4)
            sounds += [(at, ring / np.linalg.norm(ring) * level), (at, crack / np.linalg.norm(crack) * snap * level)]
            at += period * np.exp(rng.normal(0, unsteady))
        return unit(placed(sounds))


EVENTS: Sequence[Callable[[Mouth], Floats]] = (
    Mouth.cough, Mouth.laugh, Mouth.sigh, Mouth.pant, Mouth.throat, Mouth.moan,
)  # fmt: skip
