"""What a simulation is to try. The web server reads this, so it names the parts and imports none of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import ceil

from ml.errors import EarmarkError

STRATEGIES = {
    "default": "what the label page uses",
    "random": "no choosing at all",
    "margin": "where two labels are closest",
    "entropy": "where all labels are most alike",
    "outliers": "the most unusual sounds",
    "paper-svdd": "Thiam et al., with their SVDD grid",
    "paper-gmm": "Thiam et al., with their GMM",
}
FEATURES = ("encoder", "classic")
MODELS = {"earmark": "Earmark’s SVM", "forest": "random forest", "rbf": "RBF SVM", "mlp": "MLP"}
SCORES = {"uar": "UAR", "accuracy": "accuracy", "f1": "macro F1", "gmean": "gmean"}
FOLDS = {
    "auto": "automatic",
    "given": "as given",
    "speaker": "by speaker",
    "recording": "by recording",
    "time": "blocked in time",
    "random": "at random",
}

MOST_ITEMS = 250_000
MOST_CLASSES = 2_000
MOST_FOLDS = 100
MOST_SEEDS = 100
#: In one run.
MOST_ROUNDS = 2_000


@dataclass(frozen=True)
class Plan:
    #: Names, or import paths where those are allowed.
    strategies: Sequence[str] = ("default", "random", "margin")
    features: Sequence[str] = ("encoder",)
    #: What is scored. A strategy chooses with its own classifier, whichever this is.
    model: str = "earmark"
    score: str = "uar"
    #: The labels that a run may ask for: a number, or a percentage of all that it could.
    budget: int = 200
    is_percentage: bool = False
    batch: int = 10
    seeds: int = 3
    folds: str = "auto"
    #: Unless they are given.
    fold_count: int = 5
    checks: bool = False
    #: Whether the model is told who speaks, and so may centre each speaker's vectors.
    known_speakers: bool = False

    def __post_init__(self) -> None:
        if not (self.strategies and self.features):
            raise EarmarkError("Choose at least one strategy and one kind of features.")
        for name in ("strategies", "features"):
            object.__setattr__(self, name, tuple(dict.fromkeys(getattr(self, name))))
        for features in self.features:
            _among("features", features, FEATURES)
        _among("model", self.model, MODELS)
        _among("score", self.score, SCORES)
        _among("folds", self.folds, FOLDS)
        _within("The budget", self.budget, 1, 100 if self.is_percentage else MOST_ITEMS)
        _within("The batch", self.batch, 1, MOST_ITEMS)
        _within("The number of seeds", self.seeds, 1, MOST_SEEDS)
        _within("The number of folds", self.fold_count, 2, MOST_FOLDS)

    def counts(self, askable: int) -> list[int]:
        """How many labels there are after each round, if `askable` items can be asked about."""
        budget = ceil(askable * self.budget / 100) if self.is_percentage else min(self.budget, askable)
        if budget > MOST_ROUNDS * self.batch:
            raise EarmarkError(
                f"{budget:,} labels in batches of {self.batch} take more than {MOST_ROUNDS:,} rounds. "
                "Lower the budget, or raise the batch."
            )
        return [*range(self.batch, budget, self.batch), budget]

    def rounds(self, askable: int, folds: int) -> int:
        """In all runs together."""
        return len(self.counts(askable)) * len(self.strategies) * len(self.features) * self.seeds * folds


def _among(what: str, name: str, names: Collection[str]) -> None:
    if name not in names:
        raise EarmarkError(f'"{name}" is no choice of {what}. Choose from {", ".join(names)}.')


def _within(what: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise EarmarkError(f"{what} is {value:,}, but must be from {least} to {most:,}.")
