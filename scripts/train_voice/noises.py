"""Sounds that are not voice, and that the permitted data lacks: music, machines, typing and the clatter of a room."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from ml.arrays import Floats
from ml.audio.mel import RATE
from scripts.train_voice.synthesis import (
    HZ,
    above,
    at_speed,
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
    ringing,
    sine,
    swell,
    times,
    turns,
    unit,
    wander,
)

SECONDS = 6
LENGTH = SECONDS * RATE
SCALES = [(0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 3, 5, 7, 10)]
TABLE = 2048


def _instrument(rng: Generator) -> Callable[[float, float], Floats]:
    """Plays a pitch in Hz for some seconds: struck, plucked, bowed or blown."""
    orders = np.arange(1, 41)
    partials = orders ** -rng.uniform(0.3, 2.2) * 10 ** (rng.normal(0, 5, 40) / 20)
    partials[1::2] *= rng.choice([1, 1, 0.1])
    body, struck = colour(rng, rng.uniform(0, 7), 16), rng.random() < 0.55
    attack_s = between(rng, 0.002, 0.01) if struck else between(rng, 0.015, 0.2)
    decay_s = between(rng, 0.12, 1.2) if struck else 30
    vibrato, vibrato_hz = (not struck) * rng.choice([0, rng.uniform(0, 0.015)]), rng.uniform(4.5, 7)
    release_s, noise = between(rng, 0.03, 0.4), decibels(rng, -50, -22)

    def play(hz: float, seconds: float) -> Floats:
        t = times(seconds + release_s)
        heights = partials * np.interp(orders * hz, HZ, body, right=0)
        cycles = hz * (t + vibrato / (2 * np.pi * vibrato_hz) * sine(vibrato_hz * t))
        place = (cycles * TABLE).astype(np.int32) % TABLE
        bright, dull = (unit(np.fft.irfft(np.r_[0, 1j * heights / orders**dulled], TABLE)) for dulled in (0, 1.5))
        fading = np.exp(-2 * t / decay_s)
        envelope = np.minimum(np.minimum(t / attack_s, (t[-1] - t) / release_s), 1) * np.exp(-t / decay_s)
        note: Floats = (bright[place] * fading + dull[place] * (1 - fading) + noise * hiss(rng, len(t))) * envelope
        return note

    return play


def _drums(rng: Generator, beat: float) -> Floats:
    t = times(0.3)
    kick = unit(sine(turns(between(rng, 45, 160) * (1 + 1.5 * np.exp(-t / 0.02)))) * np.exp(-t / 0.07))
    snare = burst(rng, colour(rng, 5) * above(180), between(rng, 0.03, 0.1))
    hat = burst(rng, above(5000, 3) * colour(rng, 4, 30), between(rng, 0.01, 0.15)) * decibels(rng, -18, -4)
    bars = [(drum, rng.random(8) < share) for drum, share in [(kick, 0.4), (snare, 0.3), (hat, 0.85)]]
    steps = range(int(2 * SECONDS / beat))
    hits = [(n * beat / 2, drum * decibels(rng, -3, 0)) for drum, bar in bars for n in steps if bar[n % 8]]
    return placed([(0, kick), *hits])


def music(rng: Generator) -> Floats:
    beat, key, scale = rng.uniform(0.3, 0.8), between(rng, 110, 220), SCALES[rng.integers(len(SCALES))]
    parts = []
    for role in rng.permutation(["tune", "tune", "chords", "bass", "drums"])[: rng.integers(1, 6)]:
        if role == "drums":
            parts.append(_drums(rng, beat))
            continue
        play, notes, at, degree = _instrument(rng), [], 0.0, int(rng.integers(7))
        octave = {"tune": int(rng.integers(3)), "chords": int(rng.integers(2)), "bass": -1}[role]
        while at < SECONDS:
            seconds = beat * rng.choice([1, 2, 4] if role == "chords" else [0.25, 0.5, 0.5, 1, 1, 2])
            degree = int(np.clip(degree + rng.integers(-3, 4), -2, 11))
            for n, step in enumerate([degree, degree + 2, degree + 4] if role == "chords" else [degree]):
                hz = key * 2 ** (octave + step // len(scale) + scale[step % len(scale)] / 12)
                notes.append(
                    (at + n * rng.uniform(0, 0.02), play(hz, seconds * rng.uniform(0.6, 1)) * decibels(rng, -5, 0))
                )
            at += seconds * (1 if rng.random() < 0.9 else 2)
        part = unit(placed(notes))
        if rng.random() < 0.3:  # a section, whose players are never quite in tune
            part = placed([(0, part), *((0.02 * rng.random(), at_speed(part, rng.normal(1, 0.004))) for _ in range(2))])
        if rng.random() < 0.2:  # an overdriven amplifier
            part = filtered(np.tanh(part * between(rng, 1, 15)), colour(rng, 5, 16) * below(4000))
        parts.append(part)
    return placed((0, unit(part) * decibels(rng, -9, 0)) for part in parts)[:LENGTH]


def _switched(rng: Generator) -> Floats:
    """(LENGTH,): on throughout, or for a while."""
    if rng.random() < 0.5:
        return np.ones(LENGTH, np.float32)
    start, ramp = rng.uniform(0, 0.3), between(rng, 0.002, 0.15)
    end = start + ramp + rng.uniform(0.15, 0.5)
    return curve(LENGTH, [0, 1, 1, 0], [start, start + ramp, end, end + ramp])


def motor(rng: Generator) -> Floats:
    """Also a fan, a drill or mains hum."""
    running = _switched(rng)
    speed = np.exp(between(rng, 0.001, 0.15) * wander(rng, LENGTH, between(rng, 0.2, 1.5)))
    speed *= 1 - rng.choice([0, 0.5]) * (1 - running)
    firing = filtered(
        pulses(rng, between(rng, 12, 450) * speed, rng.uniform(0, 0.3)),
        colour(rng, 7, 20) * below(between(rng, 300, 8000), 1),
    )
    whine = sine(turns(between(rng, 300, 5000) * speed)) * decibels(rng, -35, 3)
    rush = filtered(hiss(rng, LENGTH), colour(rng, 6, 14) * below(between(rng, 200, 8000), 1)) * decibels(rng, -25, 12)
    throb = 1 + rng.random() ** 2 * sine(turns(between(rng, 0.7, 25) * speed))
    sound: Floats = (firing + whine + rush) * throb * running
    return sound


def signals(rng: Generator) -> Floats:
    """Beeps, telephones, horns and sirens."""
    t, hz = times(SECONDS), between(rng, 250, 3500)
    if rng.random() < 0.3:
        sweep = rng.choice([sine(between(rng, 0.15, 5) * t), np.sign(sine(between(rng, 0.5, 12) * t))])
        tones, gate = [turns(min(hz, 1400) * (1 + rng.uniform(0.08, 0.35) * sweep))], _switched(rng)
    else:
        tones = [hz * ratio * t.astype(np.float64) for ratio in [1, rng.uniform(1.05, 1.8)][: rng.integers(1, 3)]]
        beeping = t / between(rng, 0.1, 2) % 1 < rng.uniform(0.1, 0.7)
        gate = (beeping & (t / between(rng, 1, 6) % 1 < 0.7)).astype(np.float32)
    slope, orders = rng.uniform(0.3, 5), range(1, min(9, 1 + int(6500 / hz)), rng.integers(1, 3))
    return unit(np.sum([sine(order * tone) / order**slope for tone in tones for order in orders], axis=0) * gate)


def _impact(rng: Generator, low: float, high: float, decay_s: float) -> Callable[[], Floats]:
    """An object with many modes, that sounds a little different each time."""
    modes = np.array([between(rng, low, high) for _ in range(rng.integers(5, 16))])
    spectrum, rattle = colour(rng, 6, 24) * above(low, 1) * below(high), decibels(rng, -12, 12)
    return lambda: placed([(0, ringing(rng, modes, decay_s)), (0, burst(rng, spectrum, decay_s * 0.6) * rattle)])


def typing(rng: Generator) -> Floats:
    keys = [_impact(rng, between(rng, 150, 1500), 8000, between(rng, 0.002, 0.02)) for _ in range(3)]
    desk, thump = _impact(rng, 80, 500, between(rng, 0.008, 0.03)), decibels(rng, -25, 0)
    sounds, at, period, release = [], 0.0, between(rng, 0.08, 0.35), decibels(rng, -18, 0)
    while at < SECONDS:
        key, level = keys[rng.choice(3, p=[0.6, 0.25, 0.15])], decibels(rng, -10, 0)
        sounds += [
            (at, key() * level / 3),
            (at + rng.uniform(0.005, 0.03), key() * level),
            (at, desk() * level * thump),
        ]
        sounds += [(at + rng.uniform(0.06, 0.14), key() * level * release)]
        at += period * np.exp(rng.normal(0, 0.45)) + (rng.uniform(0.3, 1.2) if rng.random() < 0.08 else 0)
    return placed(sounds)


def knocks(rng: Generator) -> Floats:
    """Steps, doors, cups, bells, claps and clocks."""
    low = between(rng, 50, 2000)
    decay_s = between(rng, 0.015, 0.4 if low > 300 else 0.1)
    things = [_impact(rng, low, min(8000, low * between(rng, 3, 30)), decay_s) for _ in range(2)]
    period, unsteady = between(rng, 0.15, 2), float(rng.choice([0, 0.05, 0.7]))
    sounds, at = [], 0.0
    while at < SECONDS:
        thing, level = things[rng.random() < 0.3], decibels(rng, -15 * unsteady, 0)
        sounds.append((at, thing() * level))
        if rng.random() < unsteady:  # it bounces
            sounds.append((at + rng.uniform(0.02, 0.15), thing() * level * decibels(rng, -15, 0)))
        at += period * np.exp(rng.normal(0, unsteady))
    return placed(sounds)


def rustle(rng: Generator) -> Floats:
    """Paper, cloth, a pocket or a handled microphone: many small grains."""
    grains = hiss(rng, LENGTH) * np.exp(rng.uniform(0.6, 1.6) * wander(rng, LENGTH, between(rng, 40, 800)))
    moving = np.exp(rng.uniform(0.7, 2) * wander(rng, LENGTH, between(rng, 1.5, 10)))
    side = above(between(rng, 300, 3000), 1) if rng.random() < 0.6 else below(between(rng, 80, 1000), 1.5)
    return filtered(grains * moving, colour(rng, 4) * side)


def weather(rng: Generator) -> Floats:
    """Wind, traffic, water or a quiet room."""
    gusts = rng.choice([0, rng.uniform(0.1, 1)])
    spectra = [
        colour(rng, 5, int(rng.integers(5, 20))) * below(between(rng, 60, 8000), rng.uniform(0.4, 1.2))
        for _ in range(2)
    ]
    layers = [
        filtered(hiss(rng, LENGTH), each) * np.exp(gusts * wander(rng, LENGTH, between(rng, 0.3, 2)))
        for each in spectra
    ]
    sound: Floats = (layers[0] + layers[1]) * _switched(rng)
    return sound


def chirps(rng: Generator) -> Floats:
    """Birds, squeaks and drops."""
    hz, seconds, sounds, at = between(rng, 1100, 6000), between(rng, 0.03, 0.4), [], 0.0
    shape, overtone = np.exp(rng.normal(0, 0.2, rng.integers(2, 7))), decibels(rng, -40, -5) * (hz < 3000)
    while at < SECONDS:
        length = len(times(seconds * rng.uniform(0.7, 1.3)))
        cycles = turns(hz * rng.uniform(0.9, 1.1) * curve(length, shape))
        sounds.append((at, (sine(cycles) + overtone * sine(2 * cycles)) * swell(length, 0.3) * decibels(rng, -10, 0)))
        at += length / RATE + between(rng, 0.02, 1)
    return placed(sounds)


NOISES: Sequence[Callable[[Generator], Floats]] = (
    music, music, music, music, motor, motor, signals, typing, typing, typing, knocks, knocks, rustle, weather, chirps,
)  # fmt: skip
