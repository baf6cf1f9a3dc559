"""Learning from unlabelled segments, in made-up pools whose speakers and classes are known."""

import numpy as np
import pytest

from ml.learning import survey, voices
from ml.learning.belief import RULED_OUT
from ml.learning.centring import Centring
from ml.learning.learn import learn
from ml.learning.pool import Pool
from ml.learning.space import Space

DIMS, SPEAKERS, EACH = 600, 12, 60
WHO = np.repeat(np.arange(1, SPEAKERS + 1), EACH)
MOOD = np.tile([1, 2, 3], len(WHO) // 3)


@pytest.fixture(scope="module")
def raw():
    """Manner varies widely in six directions. Moods lie among those, where each speaker has a habit of their own."""
    rng = np.random.default_rng(0)
    manner = rng.normal(size=(4, 6))[MOOD] + 1.5 * rng.normal(size=(SPEAKERS + 1, 6))[WHO]
    manner += 0.7 * rng.normal(size=manner.shape)
    timbre = 0.4 * rng.normal(size=(SPEAKERS + 1, DIMS))[WHO]
    return manner @ rng.normal(size=(6, DIMS)) + timbre + rng.normal(size=(len(WHO), DIMS))


@pytest.fixture(scope="module")
def pool(raw):
    return pool_of(raw)


def pool_of(raw, cuts=(250,), studied=None):
    space = Space.fit(raw if studied is None else raw[studied], np.random.default_rng(0))
    return Pool([space.project(piece) for piece in np.split(raw, cuts)], studied)


def some(truth, n, seed=0):
    return truth * (np.random.default_rng(seed).permutation(len(truth)) < n)


def accuracy(pool, truth, n, **how):
    """Over the unlabelled segments, and five draws of labels."""
    given = [some(truth, n, seed) for seed in range(5)]
    return np.mean([(learn(pool, each, **how)[0].suggestions()["label"] == truth)[each == 0] for each in given])


def test_unlabelled_segments_help_to_tell_speakers_apart(pool):
    assert accuracy(pool, WHO, 48) > accuracy(pool, WHO, 48, plain=True) + 0.03


def test_the_groups_of_voices_are_mostly_one_speaker_each(pool):
    shares = pool.voices.shares(pool.survey.coordinates @ pool.voices.gates)
    np.testing.assert_allclose(shares.sum(axis=1), 1, rtol=1e-4)
    by_speaker = np.eye(SPEAKERS + 1)[WHO].T @ shares
    assert by_speaker.max(axis=0).sum() / len(WHO) > 0.5  # by chance it would be about a twelfth


def test_centring_is_chosen_and_helps_where_everyone_shows_every_class(pool):
    assert learn(pool, some(MOOD, 30))[0].classifier.choice == "centred on similar voices"
    assert learn(pool, some(MOOD, 30), speakers=WHO)[0].classifier.choice == "centred on each speaker"
    assert accuracy(pool, MOOD, 30, plain=True) + 0.03 < accuracy(pool, MOOD, 30)
    assert accuracy(pool, MOOD, 30) < accuracy(pool, MOOD, 30, speakers=WHO)


def test_centring_is_refused_where_each_speaker_shows_one_class(pool):
    assert learn(pool, some(WHO % 3 + 1, 40), speakers=WHO)[0].classifier.choice == ""


def test_a_speakers_shrunk_mean_is_subtracted_and_the_unknown_are_left_alone(pool):
    speakers, vectors = np.where(WHO > 10, 0, 1000 * WHO), pool.vectors(np.arange(len(pool)))
    expected = vectors.copy()
    for speaker in range(1, 11):
        expected[speaker == WHO] -= vectors[speaker == WHO].mean(axis=0) * EACH / (EACH + 4)
    centring = Centring.by_speaker(pool, speakers)
    np.testing.assert_allclose(centring.times(pool, np.eye(DIMS, dtype=np.float32)), expected, atol=1e-5)
    np.testing.assert_array_equal(centring.centre(vectors), vectors)


def test_the_classifier_scores_a_vector_as_the_round_scored_its_segment(pool):
    belief = learn(pool, some(MOOD, 30))[0]
    assert belief.classifier.choice
    np.testing.assert_allclose(belief.classifier.scores(pool.vectors(np.arange(len(pool)))), belief.scores, atol=1e-3)


def test_labels_that_mean_nothing_are_held_out_at_chance(pool):
    """Any leak of an example's own label, through guesses or the choice of centring, would show here."""
    rights = []
    for seed in range(20):
        labels = some(np.random.default_rng([1, seed]).integers(1, 4, len(pool)), 60, seed)
        rights.append(learn(pool, labels, speakers=WHO)[1].probabilities.argmax(axis=1) + 1 == labels[labels > 0])
    assert np.mean(rights) == pytest.approx(1 / 3, abs=0.04)


def test_held_out_accuracy_and_confidence_are_those_of_the_unlabelled(pool):
    found = []
    for seed in range(15):
        labels = some(MOOD, 60, seed)
        belief, held_out = learn(pool, labels)
        rest = belief.suggestions()[labels == 0]
        found.append([np.mean(rest["label"] == MOOD[labels == 0]), held_out.accuracy, rest["confidence"].mean()])
    true, *claimed = np.mean(found, axis=0)
    assert claimed == pytest.approx([true, true], abs=0.04)


def test_an_example_from_outside_the_pool_is_held_out_after_the_pools_own(pool):
    labels, outside = some(WHO, 100), np.array([5, 700])
    belief, held_out = learn(pool, labels, (pool.part_of(outside), np.array([12, 1])))
    assert len(held_out.probabilities) == 102
    assert belief.classifier.classes[held_out.probabilities[-2:].argmax(axis=1)].tolist() == [1, 12]


def test_rows_that_are_not_studied_do_not_shape_the_model(raw):
    studied, labels = np.arange(600), some(MOOD, 60) * (WHO <= 10)
    other = np.vstack([raw[:600], raw[:120][::-1] * 2])
    first, second = (learn(pool_of(each, studied=studied), labels)[0].scores for each in (raw, other))
    np.testing.assert_allclose(first[:600], second[:600], atol=1e-5)


def test_a_pool_larger_than_the_sample_still_gains(raw, monkeypatch):
    monkeypatch.setattr("ml.learning.pool.SAMPLE", 500)
    monkeypatch.setattr(voices, "LARGE_POOL", 500)
    large = pool_of(raw)
    assert len(large.survey.rows) == 500
    assert accuracy(large, WHO, 48) > accuracy(large, WHO, 48, plain=True) + 0.02


def test_a_rare_class_is_not_swamped_by_guesses():
    rng = np.random.default_rng(0)
    truth = np.repeat([1, 2, 3], [980, 12, 8])
    raw = rng.normal(size=(4, DIMS))[truth] + 1.5 * rng.normal(size=(1000, DIMS))
    labels = truth * np.isin(np.arange(1000), [*range(40), 980, 981, 999])
    assert np.mean(learn(pool_of(raw), labels)[0].suggestions()["label"] == truth) == 1


@pytest.mark.parametrize("classes", [2, survey.AXES, 2000])
def test_one_example_of_each_class_is_suggested_its_own_label_unless_ruled_out(classes):
    raw = np.random.default_rng(0).normal(size=(classes + 100, 400))
    pool, labels = pool_of(raw, ()), np.r_[np.arange(classes) + 1, np.zeros(100, int)]
    pool.segments["recording"][0] = 7
    belief, held_out = learn(pool, labels, allowed={7: [2]}, speakers=np.arange(len(pool)) % 3)
    assert held_out is None
    assert belief.scores[0, 0] == RULED_OUT
    assert belief.suggestions()["label"][:classes].tolist() == [2, *range(2, classes + 1)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [2, 3, 300])
def test_identical_segments_get_an_even_chance(size):
    labels = np.r_[1, 2, np.zeros(size - 2, int)]
    belief = learn(pool_of(np.ones((size, 20)), ()), labels, speakers=np.ones(size, int))[0]
    np.testing.assert_allclose(belief.predict_proba(np.arange(size)), 0.5, atol=0.01)
