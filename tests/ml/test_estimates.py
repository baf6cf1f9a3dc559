"""Checks, and the estimates that follow from them, on populations whose truth is known."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import betabinom, binom

from ml.arrays import Floats, Ints, Records
from ml.estimates.accuracy import Assessment, assess
from ml.estimates.checks import CHECK, chances, draw
from ml.estimates.estimate import Estimate
from ml.estimates.evidence import Evidence
from ml.estimates.weights import draw_weights, effective_size, survival
from ml.learning.belief import RULED_OUT, Belief
from ml.learning.learn import learn
from ml.learning.pool import SEGMENT, Part, Pool
from ml.learning.svm import Classifier, HeldOut
from ml.simulation.replay import pool_of, replay


@dataclass
class World:
    """A model that ignores its examples, so that what it makes of them is held out already."""

    scores: Floats
    truth: Ints
    labels: Ints
    recordings: Ints
    rng: np.random.Generator
    checks: Records

    @classmethod
    def of(
        cls, n: int = 4000, seed: int = 0, shares: tuple[float, ...] = (1, 1, 1), spread: float = 2, boast: float = 1
    ) -> World:
        """Its confidences are true, unless it multiplies its scores by `boast`."""
        rng = np.random.default_rng(seed)
        scores = rng.normal(np.log(shares), spread, (n, len(shares)))
        truth = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1) + 1
        return cls(scores * boast, truth, np.zeros(n, np.int64), np.ones(n, np.int64), rng, np.zeros(0, CHECK))

    @property
    def suggested(self) -> Ints:
        suggested: Ints = self.scores.argmax(axis=1) + 1
        return suggested

    @property
    def right(self) -> Floats:
        """For the unlabelled segments."""
        right: Floats = (self.suggested == self.truth)[self.labels == 0].astype(float)
        return right

    def check(self, n: int, newest: int = 1) -> World:
        rows = np.flatnonzero((self.labels == 0) & (self.recordings <= newest))
        drawn, chance = draw(chances(self.suggested[rows]), n, self.rng)
        new = np.array([(row, own, newest) for row, own in zip(rows[drawn], chance, strict=True)], CHECK)
        self.checks = np.concatenate([self.checks, new])
        return self.label(new["row"])

    def label(self, rows: Ints) -> World:
        self.labels[rows] = self.truth[rows]
        return self

    def label_doubtful(self, n: int) -> World:
        rows = np.flatnonzero(self.labels == 0)
        return self.label(rows[np.argsort(softmax(self.scores[rows], axis=1).max(axis=1))[:n]])

    def fitted(self) -> tuple[Belief, HeldOut]:
        k, rows = self.scores.shape[1], np.flatnonzero(self.labels)
        segments = np.zeros(len(self.truth), SEGMENT)
        segments["recording"] = self.recordings
        pool = Pool([Part(segments, np.zeros((len(segments), 1), np.int8))])
        examples = np.bincount(self.labels, minlength=k + 1)[1:]
        classifier = Classifier(np.arange(k) + 1, examples, np.zeros((1, k)), np.zeros(k), 1.0)
        belief = Belief(pool, segments["place"][rows], self.labels[rows], classifier, self.scores)
        return belief, HeldOut(0, 0, softmax(self.scores[rows], axis=1))

    def assess(self) -> Assessment:
        return assess(*self.fitted(), self.labels, np.flatnonzero(self.labels == 0), self.checks)


def holds(estimate: Estimate | None, truth: float) -> bool:
    assert estimate
    assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1
    return bool(estimate.low <= truth <= estimate.high)


def width(estimate: Estimate | None) -> float:
    assert estimate
    return estimate.high - estimate.low


def test_half_of_the_chance_is_shared_equally_by_the_suggested_labels() -> None:
    assert chances(np.array([7, 7, 7, 2])) == pytest.approx([1 / 8 + 1 / 12] * 3 + [1 / 8 + 1 / 4])


def test_each_draw_happens_as_often_as_the_probability_stored_with_it() -> None:
    rng = np.random.default_rng(0)
    draws = [draw(np.array([0.6, 0.3, 0.1, 0]), 2, rng) for _ in range(3000)]
    after_first = [(rows[1], chance[1]) for rows, chance in draws if rows[0] == 0]
    assert len(after_first) / len(draws) == pytest.approx(0.6, abs=0.03)
    assert dict(after_first) == pytest.approx({1: 0.75, 2: 0.25})
    assert np.mean([row == 1 for row, _ in after_first]) == pytest.approx(0.75, abs=0.03)


def test_drawing_stops_when_nothing_is_left() -> None:
    rng = np.random.default_rng(0)
    assert sorted(draw(np.array([0.5, 0, 0.5]), 9, rng)[0]) == [0, 2]
    assert not len(draw(chances(np.zeros(0, int)), 3, rng)[0])


def test_a_check_stands_for_the_inverse_of_its_chance() -> None:
    checks = np.array([(0, 0.1, 1), (1, 0.025, 1)], CHECK)
    weights, reach = draw_weights(checks, np.ones(20, int), np.arange(20))
    assert weights == pytest.approx([5, 20])
    assert reach == pytest.approx(2)
    assert effective_size(weights) == pytest.approx(625 / 425)


def test_late_checks_stand_for_late_recordings_alone() -> None:
    # Ten draws from the first 100 segments, then ten from 200: fifteen checks in the first half, and five after.
    rows, early = np.r_[:15, 100:105], np.arange(20) < 10
    checks = np.zeros(20, CHECK)
    checks["row"], checks["chance"], checks["newest"] = rows, np.where(early, 0.01, 0.005), np.where(early, 1, 2)
    weights, reach = draw_weights(checks, np.repeat([1, 2, 3], 100), np.arange(300))
    assert weights == pytest.approx([100 / 15] * 15 + [20] * 5)
    assert reach[[0, 100, 200]] == pytest.approx([45, 15, 0])


def test_a_check_more_doubtful_than_anything_left_stands_for_little() -> None:
    doubtful, sure = survival(np.array([0.4, 0.95]), np.linspace(0.6, 1, 200), np.linspace(0.3, 0.59, 100), 100)
    assert doubtful < 0.05
    assert sure == 1


def test_without_a_prediction_the_interval_is_jeffreys() -> None:
    # The 5% and 95% points of Beta(10.5, 10.5).
    assert Evidence.of(0.9, 0.5, 20, 0).estimate(10**9) == pytest.approx((0.5, 0.3242, 0.6758), abs=1e-3)


@pytest.mark.parametrize(("share", "left"), [(1, 50), (0.7, 50), (0.9, 300), (0.5, 1)])
def test_a_small_pool_widens_the_interval_to_the_beta_binomial_one(share: float, left: int) -> None:
    exact = betabinom.ppf([0.05, 0.95], left, 40 * share + 0.5, 40 * (1 - share) + 0.5) / left
    assert Evidence(share, 40, 0).estimate(left)[1:] == pytest.approx(exact, abs=0.021)


@pytest.mark.parametrize("checks", [20, 60, 400])
@pytest.mark.parametrize("predicted", [0.3, 0.7, 0.95])
def test_however_wrong_the_prediction_the_interval_mostly_holds(predicted: float, checks: int) -> None:
    hits, truths = np.arange(checks + 1), np.linspace(0.2, 0.98, 157)[:, None]
    _, low, high = np.transpose([Evidence.of(predicted, n / checks, checks, 1e9).estimate(10**9) for n in hits])
    coverage = (binom.pmf(hits, checks, truths) * ((low <= truths) & (truths <= high))).sum(axis=1)
    assert coverage.mean() > 0.86
    assert coverage[np.abs(truths[:, 0] - predicted) < 0.008].mean() > 0.92


def test_hard_cases_that_were_labelled_since_do_not_lower_the_estimate() -> None:
    world = World.of(1500).check(200).label_doubtful(800)
    plain = np.average((world.suggested == world.truth)[world.checks["row"]], weights=1 / world.checks["chance"])
    assert plain < world.right.mean() - 0.1
    assessment = world.assess()
    assert holds(assessment.accuracy, world.right.mean())
    assert width(assessment.accuracy) < 0.12
    assert assessment.weights.sum() == pytest.approx(1)
    assert assessment.suggested.tolist() == world.suggested[world.checks["row"]].tolist()


def test_checks_that_are_harder_than_what_is_left_and_all_right_set_a_floor() -> None:
    world = World.of(1000)
    world.truth = world.suggested
    assert width(world.check(100).label_doubtful(800).assess().accuracy) < 0.05


def test_easy_checks_set_no_floor_once_the_sure_suggestions_were_accepted() -> None:
    world = World.of(3000).check(400)
    world.label(np.flatnonzero(softmax(world.scores, axis=1).max(axis=1) > 0.65))
    accuracy = world.assess().accuracy
    assert holds(accuracy, world.right.mean())
    assert width(accuracy) > 0.1


@pytest.mark.parametrize("wrong", [0, 0.3])
def test_intervals_hold_even_if_sure_suggestions_are_wrong_where_no_chosen_label_shows_it(wrong: float) -> None:
    held = []
    for seed in range(100):
        world = World.of(1000, seed, spread=4).label_doubtful(160)
        spoilt = (world.rng.random(1000) < wrong) & (world.labels == 0)
        world.truth[spoilt] = world.suggested[spoilt] % 3 + 1
        held.append(holds(world.check(40).assess().accuracy, world.right.mean()))
    assert np.mean(held) >= 0.83


def test_many_checks_give_every_recall_though_rare_suggestions_are_drawn_far_more_often() -> None:
    world = World.of(100_000, shares=(100, 2, 1), boast=2).check(6000).label_doubtful(100)
    assessment, truth = world.assess(), world.truth[world.labels == 0]
    recalls = [world.right[truth == label].mean() for label in (1, 2, 3)]
    assert recalls[0] > 0.9 > 0.5 > recalls[2]
    assert [assessment.recalls[label].value for label in (1, 2, 3)] == pytest.approx(recalls, abs=0.06)
    assert assessment.uar == pytest.approx([np.mean(recalls)] * 3, abs=0.05)
    assert assessment.accuracy == pytest.approx([world.right.mean()] * 3, abs=0.02)


def test_a_label_that_no_check_has_gets_no_recall() -> None:
    world = World.of().check(60).label_doubtful(50)
    world.checks = world.checks[world.truth[world.checks["row"]] != 3]
    assert set(world.assess().recalls) == {1, 2}


def test_checks_bring_boastful_confidences_down_to_what_they_say() -> None:
    world = World.of(20_000, boast=4).check(300).label_doubtful(300)
    own, calibrated = softmax(world.scores, axis=1).max(axis=1), world.assess().confidence
    assert world.right[own[world.labels == 0] > 0.9].mean() < 0.83
    assert world.right[calibrated[world.labels == 0] > 0.9].mean() > 0.9
    assert calibrated[world.labels == 0].mean() == pytest.approx(world.right.mean(), abs=0.04)
    for label in (1, 2, 3):
        same = world.suggested == label
        assert np.diff(calibrated[same][np.argsort(own[same])]).min() > -1e-6


def test_confidences_start_as_the_classifiers_own_and_leave_them_slowly() -> None:
    world = World.of(boast=4).label_doubtful(200)
    own = softmax(world.scores, axis=1).max(axis=1)
    assert world.assess().confidence == pytest.approx(own, abs=1e-6)
    assert world.check(1).assess().confidence == pytest.approx(own, abs=0.01)
    assert world.check(6).assess().accuracy is None
    assert world.check(1).assess().accuracy


def test_nothing_is_said_of_a_pool_whose_new_half_has_no_checks_and_then_they_speak_for_it() -> None:
    world = World.of(spread=6)
    world.recordings[2000:], world.truth[2000:] = 2, world.suggested[2000:] % 3 + 1
    assessment = world.check(300).assess()
    assert (assessment.accuracy, assessment.uar, assessment.recalls) == (None, None, {})
    assert assessment.unreached == pytest.approx(2000 / 3700)
    assessment = world.check(30, newest=2).assess()
    assert holds(assessment.accuracy, world.right.mean())
    assert width(assessment.accuracy) > 0.2
    assert assessment.weights[world.checks["row"] >= 2000].sum() == pytest.approx(0.54, abs=0.12)


def test_a_small_part_beyond_reach_could_be_all_wrong() -> None:
    world = World.of(spread=8)
    world.recordings[3400:], world.truth[3400:] = 2, world.suggested[3400:] % 3 + 1
    assert holds(world.check(300).assess().accuracy, world.right.mean())


def test_the_only_example_of_a_class_counts_as_a_mistake() -> None:
    world = World.of(shares=(1, 1, 1e-9)).check(20)
    row = world.checks["row"][0]
    world.labels[row], world.scores[row] = 3, [1, 0, 9]
    assert world.assess().suggested[0] == 1


def test_labels_that_are_ruled_out_are_not_suggested_for_checks_either() -> None:
    world = World.of().check(40).label_doubtful(40)
    belief, held_out = world.fitted()
    scores, nothing = world.scores.copy(), [world.checks["row"][0], np.flatnonzero(world.labels == 0)[0]]
    scores[:, 0] = scores[nothing] = RULED_OUT
    assessment = assess(
        replace(belief, scores=scores), held_out, world.labels, np.flatnonzero(world.labels == 0), world.checks
    )
    assert assessment.suggested.tolist() == [0, *(world.scores[world.checks["row"][1:], 1:].argmax(axis=1) + 2)]
    assert assessment.weights[0] == 0
    assert assessment.confidence[nothing].tolist() == [0, 0]
    assert assessment.recalls[1].high == 0


def test_a_check_counts_once_and_not_at_all_when_its_label_is_gone() -> None:
    world = World.of().check(30).label_doubtful(50)
    world.labels[world.checks["row"][0]] = 0
    once = replace(world, checks=world.checks[1:]).assess()
    twice = replace(world, checks=np.tile(world.checks, 2)).assess()
    assert (twice.accuracy, twice.uar, twice.recalls) == (once.accuracy, once.uar, once.recalls)
    assert twice.weights.tolist() == [0, *once.weights, *[0] * 30]


@pytest.mark.parametrize("missing", ["classifier", "held-out scores", "open rows", "checks"])
def test_nothing_is_estimated_without(missing: str) -> None:
    world = World.of(200).check(30)
    belief, held_out = world.fitted()
    checks = world.checks[:0] if missing == "checks" else world.checks
    assessment = assess(
        replace(belief, classifier=None) if missing == "classifier" else belief,
        None if missing == "held-out scores" else held_out,
        world.labels,
        np.zeros(0, int) if missing == "open rows" else np.flatnonzero(world.labels == 0),
        checks,
    )
    assert (assessment.accuracy, assessment.uar, assessment.recalls) == (None, None, {})
    assert np.isfinite(assessment.confidence).sum() == 200
    assert len(assessment.suggested) == len(assessment.weights) == len(checks)


def test_the_real_loop_is_estimated_fairly_though_it_labels_the_hard_cases() -> None:
    rng = np.random.default_rng(0)
    truth = rng.integers(1, 5, 600)
    pool = pool_of(rng.normal(0, 0.33, (5, 40))[truth] + rng.normal(size=(600, 40)), truth > 0, rng)
    held, errors = [], []
    for _ in range(12):
        *_, step = replay(pool, truth, budget=200, batch=20, rng=rng, checks=True)
        rows = np.flatnonzero(step.labels == 0)
        real = np.mean(step.belief.suggestions()["label"][rows] == truth[rows])
        estimate = assess(step.belief, step.held_out, step.labels, rows, step.checks).accuracy
        held.append(holds(estimate, real))
        errors.append(estimate.value - real if estimate else 1)
    assert sum(held) >= 10
    assert abs(np.mean(errors)) < 0.05
    extra = learn(pool, step.labels, (pool.part_of(rows[:5]), truth[rows[:5]]))
    assert holds(assess(*extra, step.labels, rows[5:], step.checks).accuracy, real)
