from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from ml.errors import EarmarkError
from ml.paper.baselines import BASELINES
from ml.simulation import plan, runs
from ml.simulation.folds import divide
from ml.simulation.plan import Plan
from ml.simulation.results import Curve, Results
from ml.simulation.runs import simulate
from ml.simulation.scores import SCORERS
from ml.simulation.task import ITEM, Task

AT = np.arange(90)
SMALL = Plan(strategies=["default", "random"], budget=20, seeds=1, fold_count=3)


def task(signal=6, **columns):
    """Clips of three labels, which `signal` sets apart."""
    items = np.zeros(len(AT), ITEM)
    for field, values in ({"label": AT % 3 + 1, "recording": AT + 1, "origin": AT} | columns).items():
        items[field] = values
    vectors = np.random.default_rng(0).normal(size=(len(AT), 60))
    vectors += signal * np.eye(4)[items["label"]].repeat(15, axis=1) / 4
    return Task("toy", items, {1: "a", 2: "b", 3: "c"}, {"encoder": vectors})


@pytest.mark.filterwarnings("ignore")
def test_the_scores_are_scikit_learns():
    rng = np.random.default_rng(0)
    truth, predicted = rng.choice([2, 5, 9], 200, p=[0.7, 0.2, 0.1]), rng.choice([0, 2, 5, 7, 9], 200)
    recalls = metrics.recall_score(truth, predicted, labels=[2, 5, 9], average=None)
    assert {name: score(truth, predicted) for name, score in SCORERS.items()} == pytest.approx(
        {
            "uar": metrics.balanced_accuracy_score(truth, predicted),
            "accuracy": metrics.accuracy_score(truth, predicted),
            "f1": metrics.f1_score(truth, predicted, labels=[2, 5, 9], average="macro"),
            "gmean": recalls.prod() ** (1 / 3),
        }
    )


def test_a_plan_names_every_score_and_model():
    assert (list(plan.SCORES), list(plan.MODELS)) == (list(SCORERS), ["earmark", *BASELINES])


@pytest.mark.parametrize(
    ("columns", "kind"),
    [
        ({"fold": AT // 45 + 1, "speaker": AT // 9 + 1}, "given"),
        ({"speaker": AT // 9 + 1}, "speaker"),
        ({"speaker": AT % 3 + 1}, "random"),  # the speakers are the labels
        ({"recording": AT // 9}, "recording"),
        ({"recording": AT // 45}, "time"),
    ],
)
def test_automatic_folds_are_the_strictest_that_can_work(columns, kind):
    assert divide(task(**columns), "auto", 5).kind == kind


def test_no_speaker_is_in_two_folds_and_the_unknown_take_no_part():
    folds = divide(task(speaker=AT // 9), "speaker", 3)
    assert [len(set(own)) for own in folds.numbers.reshape(10, 9)] == [1] * 10
    assert np.bincount(folds.numbers + 1).tolist() == [9, 27, 27, 27]
    assert folds.remarks == ["Left out 9 of 90 items, whose speaker is not known."]


def test_blocked_folds_follow_time_and_not_the_rows():
    assert divide(task(recording=1, start=90 - AT), "time", 3).numbers.tolist() == [2] * 30 + [1] * 30 + [0] * 30


def test_random_folds_share_out_a_rare_label_and_keep_an_intervals_windows_together():
    numbers = divide(task(label=1 + (AT < 10), origin=AT // 2), "random", 5).numbers
    assert (numbers[::2] == numbers[1::2]).all()
    assert sorted(numbers[:10:2]) == [0, 1, 2, 3, 4]
    assert np.bincount(numbers).tolist() == [18] * 5


@pytest.mark.parametrize(
    ("columns", "kind", "message"),
    [
        ({"label": 2}, "auto", 'only the label "b"'),
        ({}, "given", "fold column"),
        ({"speaker": 1}, "speaker", "need two speakers"),
        ({"speaker": AT % 3 + 1}, "speaker", "Choose other folds"),
    ],
)
def test_folds_that_cannot_work_are_refused(columns, kind, message):
    with pytest.raises(EarmarkError, match=message):
        divide(task(**columns), kind, 5)


@pytest.mark.parametrize("model", ["earmark", "rbf"])
def test_labels_that_the_vectors_tell_are_learnt_and_others_stay_at_chance(model):
    told, untold = (simulate(task(signal), replace(SMALL, model=model)).outcomes[0] for signal in (6, 0))
    assert min(told.mean[-1], told.all_labels) > 0.95
    assert max(*untold.mean, untold.all_labels) < 0.5  # a test fold that leaked would score far higher


def test_a_curve_ends_on_the_all_labels_line_even_with_unequal_folds():
    shares = []
    unequal = task(1.5, fold=1 + (AT > 14) + (AT > 44))
    results = simulate(unequal, replace(SMALL, budget=100, is_percentage=True, batch=20), progress=shares.append)
    assert results.counts == [20, 40, 60, 75]
    assert all(each.mean[-1] == pytest.approx(each.all_labels) for each in results.outcomes)
    assert (sorted(shares), shares[-1]) == (shares, 1)


def test_a_curve_depends_on_neither_the_other_strategies_nor_the_cores(monkeypatch):
    monkeypatch.setattr(runs, "ROUNDS_A_PROCESS", 1)
    alone = simulate(task(1.5), replace(SMALL, strategies=["random"]))
    assert simulate(task(1.5), SMALL, processes=2).curves[1] == alone.curves[0]


def test_the_model_is_told_the_speakers_only_on_request_and_never_if_they_are_the_labels(monkeypatch):
    heard, learn, told = [], runs.learn, replace(SMALL, known_speakers=True)
    monkeypatch.setattr(runs, "learn", lambda *given, speakers: heard.append(speakers) or learn(*given))
    simulate(task(speaker=AT // 9 + 1), SMALL)
    assert heard.pop() is None
    simulate(task(speaker=AT // 9 + 1), told)
    assert heard.pop().tolist() == (AT // 9 + 1).tolist()
    with pytest.raises(EarmarkError, match="give the answer away"):
        simulate(task(speaker=AT % 3 + 1), told)


def test_a_simulation_imports_no_strategy_unless_allowed():
    with pytest.raises(EarmarkError, match="There is no strategy"):
        simulate(task(), replace(SMALL, strategies=["modAL.uncertainty.margin_sampling"]))


def test_the_summary_matches_a_hand_calculation():
    curve = Curve("encoder", "default", [[0.4, 0.76, 0.7], [0.6, 0.78, 0.88]], all_labels=[0.7, 0.9])
    results = Results("toy", SMALL, 90, 3, "given", 2, 45, [10, 20, 25], [curve], [])
    assert list(results.summary())[1] == ["encoder", "default", "45", "25", "0.790", "0.127", "0.800", "20", ""]
    assert next(results.chart().series[0].points()) == pytest.approx((10, 0.5, 0.5 - 0.02**0.5, 0.5 + 0.02**0.5))
    assert Results.of(results.as_dict()) == results
