"""Chapter 9 of Schulze's thesis again: its classifiers and its features, frame by frame, on its kind of mix.

They are trained in synthetic rooms and tested in a measured one, with other speakers and noises.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import fft, signal, special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.bench import table
from benchmarks.voice_material import Recording, read_speech
from ml.arrays import Floats, Mask
from ml.audio import mel
from ml.features import classic
from ml.voice.forest import COEFFICIENTS, with_deltas

TRAINING_FRAMES, TEST_FRAMES = 50_000, 20_000
#: The kernel's cost grows with the square of this.
SVM_FRAMES = 10_000
EXTRAS = "pitch, zero crossings, entropy"
FEATURE_SETS = (["MFCC"], ["MFCC", EXTRAS], ["RASTA-PLP"], ["RASTA-PLP", EXTRAS])


class Mixtures(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Eight Gaussians for voice against eight for the rest."""

    def fit(self, rows: Floats, voice: Mask) -> Self:
        self.mixtures_ = [
            GaussianMixture(8, covariance_type="diag", random_state=0).fit(rows[voice == n]) for n in (0, 1)
        ]
        return self

    def decision_function(self, rows: Floats) -> Any:
        return self.mixtures_[1].score_samples(rows) - self.mixtures_[0].score_samples(rows)


CLASSIFIERS = {
    "Random forest, 10 trees": RandomForestClassifier(10, criterion="entropy", random_state=0),
    "SVM, RBF": SVC(C=1.6),
    "Linear SVM by SGD": SGDClassifier(alpha=0.001, random_state=0),
    "Perceptron, 144 units": MLPClassifier([144], early_stopping=True, n_iter_no_change=3, random_state=0),
    "GMM, 8 components": Mixtures(),
    "Naive Bayes": GaussianNB(),
    "Logistic regression": LogisticRegression(max_iter=1000),
}


def rasta_plp(bands: Floats) -> Floats:
    """(frames, bands) powers → (frames, COEFFICIENTS), after Hermansky and Morgan (1994)."""
    logs = np.log(bands)
    changes = signal.lfilter([0.2, 0.1, 0, -0.1, -0.2], [1, -0.94], logs - logs[0], axis=0)
    heard = np.cbrt(np.exp(changes) * classic.equal_loudness())
    cepstra = classic.cepstra(classic.linear_prediction(fft.irfft(heard), COEFFICIENTS - 1))
    return np.column_stack([np.log(heard).mean(axis=1), cepstra])


def features(samples: Floats) -> dict[str, Floats]:
    """Each is (frames of 10 ms, values)."""
    power = mel.power_spectra(framed := mel.frames(samples), classic.FFT_SIZE) + classic.TINY
    bands = power @ mel.mel_filters(classic.BANDS, classic.FFT_SIZE)
    crossings = np.diff(np.signbit(framed)).mean(axis=1)
    entropy = special.entr(power / power.sum(axis=1, keepdims=True)).sum(axis=1)
    return {
        "MFCC": with_deltas(fft.dct(np.log(bands), norm="ortho")[:, :COEFFICIENTS]),
        "RASTA-PLP": with_deltas(rasta_plp(bands)),
        EXTRAS: np.column_stack([classic.pitch(samples)[0], crossings, entropy]),
    }


def frames(recordings: Sequence[Recording], count: int) -> tuple[dict[str, Floats], Mask]:
    """Drawn at random."""
    every = [features(each.samples) for each in recordings]
    truth = np.concatenate([r.truth.repeat(2)[: len(f["MFCC"])] for r, f in zip(recordings, every, strict=True)])
    chosen = np.random.default_rng(0).choice(len(truth), count, replace=False)
    return {name: np.vstack([each[name] for each in every])[chosen] for name in every[0]}, truth[chosen]


if __name__ == "__main__":
    (known, voice), (unknown, truth) = (
        frames(read_speech("train"), TRAINING_FRAMES),
        frames(read_speech("test"), TEST_FRAMES),
    )

    def auc(model: Any, names: Sequence[str]) -> str:
        rows, tests = (np.hstack([part[name] for name in names]) for part in (known, unknown))
        scaler, most = StandardScaler().fit(rows), SVM_FRAMES if isinstance(model, SVC) else None
        model.fit(scaler.transform(rows)[:most], voice[:most])
        tests = scaler.transform(tests)
        scores = (
            model.decision_function(tests) if hasattr(model, "decision_function") else model.predict_proba(tests)[:, 1]
        )
        return f"{roc_auc_score(truth, scores):.3f}"

    table(
        ["AUC", *(" + ".join(names) for names in FEATURE_SETS)],
        ([name, *(auc(model, names) for names in FEATURE_SETS)] for name, model in CLASSIFIERS.items()),
    )
