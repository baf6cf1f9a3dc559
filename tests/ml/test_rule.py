import random
import statistics

import numpy as np
import pytest

from ml.agreement.groups import VOTE, groups, links
from ml.agreement.rule import is_plain, resolve

LAUGH, COUGH, SIGH = 1, 2, 3


def vote(author, label, start=0, end=1000, *, channel=0, rating=0, decided=False, recording=1):
    return recording, start, end, label, channel, False, rating, author, decided


def kept(*said):
    """The places in `said` of those that stand, and of those that wait."""
    outcome = resolve(np.array(list(said), VOTE))
    return np.flatnonzero(outcome.kept).tolist(), np.flatnonzero(outcome.waiting).tolist()


@pytest.mark.parametrize(
    ("said", "stand", "wait"),
    [
        pytest.param([vote(1, COUGH), vote(2, LAUGH), vote(3, LAUGH)], [1], [], id="a majority"),
        pytest.param([vote(1, LAUGH), vote(2, COUGH)], [], [0, 1], id="a tie"),
        pytest.param([vote(1, LAUGH), vote(2, LAUGH), vote(3, COUGH), vote(4, SIGH)], [0], [], id="the most votes"),
        pytest.param([vote(1, LAUGH), vote(1, LAUGH), vote(2, COUGH)], [], [0, 1, 2], id="one vote a person"),
        pytest.param([vote(1, LAUGH), vote(2, LAUGH), vote(3, COUGH, decided=True)], [2], [], id="a decision"),
        pytest.param([vote(1, LAUGH), vote(1, COUGH, decided=True)], [1], [], id="a decision on one's own"),
        pytest.param(
            [vote(1, LAUGH, decided=True), vote(2, COUGH, decided=True), vote(3, LAUGH)],
            [],
            [0, 1, 2],
            id="decisions that differ",
        ),
        pytest.param([vote(1, LAUGH), vote(1, COUGH), vote(2, COUGH), vote(2, LAUGH)], [0, 1], [], id="two at once"),
        pytest.param([vote(1, LAUGH), vote(1, COUGH), vote(2, COUGH)], [], [0, 1, 2], id="two against one of them"),
        pytest.param([vote(1, LAUGH, decided=True), vote(2, COUGH, 100, 400)], [0, 1], [], id="one inside another"),
        pytest.param([vote(1, LAUGH), vote(2, COUGH, 500, 1500)], [0, 1], [], id="just half"),
        pytest.param([vote(1, LAUGH), vote(2, COUGH, 499, 1499)], [], [0, 1], id="just over half"),
        pytest.param([vote(1, LAUGH, channel=1), vote(2, COUGH, channel=2)], [0, 1], [], id="two channels"),
        pytest.param([vote(1, LAUGH, channel=1), vote(2, COUGH)], [], [0, 1], id="one channel and all"),
        pytest.param([vote(1, LAUGH), vote(2, COUGH, recording=2)], [0, 1], [], id="two recordings"),
        pytest.param([vote(1, LAUGH, 0, 0), vote(2, LAUGH, 49, 49), vote(3, LAUGH, 99, 99)], [0, 2], [], id="points"),
        pytest.param([vote(1, LAUGH, 50, 50), vote(2, COUGH, 0, 100)], [0, 1], [], id="a point in an interval"),
        pytest.param([vote(1, LAUGH, 0, 900), vote(2, LAUGH, 90, 990), vote(3, LAUGH, 200, 1100)], [1], [], id="edges"),
    ],
)
def test_what_stands_and_what_waits(said, stand, wait):
    assert kept(*said) == (stand, wait)


def test_ratings_take_the_mean_with_one_vote_a_person():
    given = [(1, 0.1), (1, 0.3), (2, 0.5), (3, -0.4)]
    votes = np.array([*(vote(by, 1, rating=rating) for by, rating in given), vote(1, 1, 5000, 6000, rating=0.9)], VOTE)
    outcome = resolve(votes, rated=True)
    assert outcome.count[outcome.kept].tolist() == [3, 1]
    assert outcome.rating[outcome.kept] == pytest.approx([statistics.mean([0.2, 0.5, -0.4]), 0.9])
    assert outcome.deviation[outcome.kept] == pytest.approx([statistics.stdev([0.2, 0.5, -0.4]), 0])


def test_people_who_cut_at_different_places_do_not_make_a_recording_one_group():
    said = [vote(by, LAUGH, 1000 * n + 333 * by, 1000 * (n + 1) + 333 * by) for n in range(50) for by in range(3)]
    assert groups(np.array(said, VOTE)).tolist() == [n for n in range(50) for _ in range(3)]


def scattered(seed, authors):
    rng = random.Random(seed)
    spans = [(start := rng.randrange(300), start + rng.randrange(1, 60)) for _ in range(80)]
    return [vote(rng.randrange(authors), rng.randint(1, 3), *span, channel=rng.randrange(3)) for span in spans]


@pytest.mark.parametrize("seed", range(5))
def test_links_are_those_that_trying_every_pair_finds(seed):
    def belong(one, other):
        shared = min(one[2], other[2]) - max(one[1], other[1])
        mostly = all(2 * shared > each[2] - each[1] for each in (one, other))
        return mostly and one[7] != other[7] and {one[4], other[4]} != {1, 2}

    said = scattered(seed, 3)
    found = sorted(tuple(sorted(pair)) for pair in zip(*links(np.array(said, VOTE)), strict=True))
    assert found == [(a, b) for a in range(80) for b in range(a + 1, 80) if belong(said[a], said[b])]


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_the_votes_changes_nothing_and_one_persons_all_stand(seed):
    votes = np.array(scattered(seed, 3), VOTE)
    shuffled = np.random.default_rng(seed).permutation(votes)
    assert sorted(votes[resolve(votes).kept].tolist()) == sorted(shuffled[resolve(shuffled).kept].tolist())
    alone = np.array(scattered(seed, 1), VOTE)
    assert (is_plain(alone), is_plain(votes)) == (True, False)
    assert resolve(alone).kept.all()
