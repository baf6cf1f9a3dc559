"""The probabilities and ranges of a mix. The defaults are those of Schulze's section 7.4."""

from dataclasses import dataclass

from ml.errors import EarmarkError

#: A value is drawn evenly from between the two ends.
type Range = tuple[float, float]

MOST_SNIPPETS = 1000
LONGEST_PAUSE_S = 60
WIDEST_DB = 100


@dataclass(frozen=True)
class Recipe:
    #: How many snippets of speech make a scene.
    snippets: tuple[int, int] = (1, 5)
    #: Of the whole scene, against ReplayGain's reference loudness.
    gain_db: Range = (-20, 3)
    #: The chance that a snippet starts before the earlier ones have ended, and its own gain if it does.
    overlap: float = 0.44
    overlap_db: Range = (-10, 0)
    most_speakers: int = 3
    pause_s: Range = (0.5, 5)
    #: The chances that a scene has each kind of noise.
    ambient: float = 0.56
    pocket: float = 0.055
    snr_db: Range = (-2, 20)
    compress: bool = True

    def __post_init__(self) -> None:
        within = {
            "number of snippets": (self.snippets, 1, MOST_SNIPPETS),
            "gain": (self.gain_db, -WIDEST_DB, WIDEST_DB),
            "chance of an overlap": ([self.overlap], 0, 1),
            "gain of an overlap": (self.overlap_db, -WIDEST_DB, WIDEST_DB),
            "number of speakers at once": ([self.most_speakers], 1, MOST_SNIPPETS),
            "pause": (self.pause_s, 0, LONGEST_PAUSE_S),
            "chance of ambient noise": ([self.ambient], 0, 1),
            "chance of pocket noise": ([self.pocket], 0, 1),
            "SNR": (self.snr_db, -WIDEST_DB, WIDEST_DB),
        }
        for what, (values, low, high) in within.items():
            if not all(low <= value <= high for value in values):
                raise EarmarkError(f"The {what} must lie between {low} and {high}.")
            if list(values) != sorted(values):
                raise EarmarkError(f"The {what} runs from {values[0]:g} down to {values[1]:g}. Give the lower first.")
