from itertools import pairwise

import pytest

from benchmarks.listening_trials import probe
from conversations.ml.probing import Probing, State

SILENT, OTHER, USER = (False, None), (True, -2.0), (True, 2.0)
HOUR = 3_600_000


def states(script, end_ms=HOUR):
    """`script` maps the second from which something is heard to what it is."""
    return list(probe(lambda ms: script[max(s for s in script if s * 1000 <= ms)], 0, end_ms))


def starts(heard, after=0):
    return [each.heard_ms - 2560 for each in heard if each.heard_ms - 2560 >= after]


def test_in_silence_it_hears_two_windows_a_minute():
    heard = states({0: SILENT})
    assert starts(heard) == [minute * 60_000 + ms for minute in range(60) for ms in (0, 2560)]
    assert {each.state for each in heard} == {State.IDLE}


def test_others_talk_is_heard_for_90_s_and_then_five_windows_each_half_minute():
    heard = states({0: OTHER})
    assert starts(heard)[:37] == [2560 * n for n in range(37)]
    later = starts(heard, after=120_000)
    assert {b - a for a, b in zip(later, later[5:], strict=False)} == {30_000}
    assert {(each.state, each.since_ms) for each in heard} == {(State.SPEECH, None)}


def test_a_false_alarm_costs_five_windows():
    heard = states({0: OTHER, 2: SILENT}, 60_000)
    assert [each.state for each in heard] == [State.SPEECH] * 5 + [State.IDLE]


def test_the_users_conversation_is_heard_without_a_rest_until_a_minute_after_they_last_spoke():
    heard = states({0: SILENT, 50: USER, 80: OTHER, 120: USER, 130: SILENT}, 400_000)
    inside = [each for each in heard if each.since_ms is not None]
    assert {each.since_ms for each in inside} == {62_560}
    assert starts(inside) == list(range(62_560, inside[-1].heard_ms, 2560))
    assert inside[-1].heard_ms == pytest.approx(190_000, abs=2560)
    changes = [b.state for a, b in pairwise(heard) if a.state != b.state]
    assert changes == [State.SPEECH, State.SPEAKER, State.SPEECH, State.IDLE]


def test_a_doubtful_window_prolongs_the_probe_and_several_are_enough():
    def verdict(script):
        heard = states({0: OTHER} | script, 220_000)
        return len(starts(heard, after=120_000)), heard[-1].since_ms is not None

    usual, _ = verdict({})
    first = starts(states({0: OTHER}), after=120_000)[0] // 1000
    prolonged, is_found = verdict({first: (True, 0.7), first + 2: OTHER})
    assert (prolonged > usual, is_found) == (True, False)
    assert verdict({first: (True, 0.7)})[1]


def test_waking_listens_without_claiming_a_conversation():
    resting = states({0: SILENT}, 10_000)[-1]
    now = resting.woken(10_000)
    assert (resting.rest_ms(10_000), now.rest_ms(10_000), now.state) == (50_000, 0, State.SPEAKER)
    for ended_ms in range(12_560, 40_000, 2560):
        now = now.after(ended_ms, *OTHER)
        assert (now.state, now.since_ms) == (State.SPEAKER, None)
    assert now.after(41_000, *OTHER).state == State.SPEECH


def test_nothing_holds_once_the_device_has_gone_quiet():
    last = states({0: USER}, 10_000)[-1]
    assert (last.at(60_000).state, last.at(120_000)) == (State.SPEAKER, Probing())
