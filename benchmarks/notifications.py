"""The notification report and a person's own forest, on simulated users. It says nothing about real people.

`python -m benchmarks.notifications FILE.csv` only writes a simulated study table, to try the import and report on.
"""

import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.bench import table as print_table
from conversations.ml.comparison import Gain
from conversations.ml.preferences import Forest, grow_and_test
from conversations.notifications import table
from conversations.notifications.deciding import DEFAULT, case_of
from conversations.notifications.report import ALL, CONTEXTS, DURING, FLAG, SAMPLES, Trial, figures
from conversations.notifications.situations import GROUPS, Modality, Situation
from conversations.notifications.table import Entry
from conversations.taxonomy import TYPES

PARTICIPANTS, ANSWERS, SIZE = 15, 100, 2304
#: The share of the notifications that come during a conversation, and of the answers that are given at random.
TALKING, SLIPS = 0.45, 0.15
AFFECTS = ("neutral", "happy", "sad", "angry")
#: How far a vector strays from the sound of its type and affect, beside a deviation of 1 between those sounds.
NOISE = 4


def simulated_user(number: int, answers: int = ANSWERS, *, is_control: bool = False, size: int = SIZE) -> list[Entry]:
    """Each has their own wish for every type of conversation, and wants quiet when they are angry.

    A control meets the same notifications, but their wishes never depend on the conversation.
    """
    sounds = dict(zip((*TYPES, *AFFECTS), np.random.default_rng(0).standard_normal((10, size)), strict=True))
    rng, modalities = np.random.default_rng([1, number]), list(Modality)
    wishes, voice = {name: modalities[rng.integers(1, 5)] for name in TYPES}, rng.standard_normal(size)
    entries = []
    for n in range(answers):
        is_talking, kind, affect = rng.random() < TALKING, str(rng.choice(TYPES)), str(rng.choice(AFFECTS))
        situation = Situation(
            hour=int(rng.integers(7 * 60, 24 * 60)) / 60,
            weekday=int(rng.integers(7)),
            minutes_since_screen_on=round(rng.exponential(20)),
            minutes_to_next_entry=round(rng.exponential(200)),
            minutes_since_last_entry=round(rng.exponential(200)),
            sender_group=str(rng.choice(list(GROUPS))),
            messages_from_sender=int(rng.geometric(0.05)),
            activity=str(rng.choice(["still", "walking", "in a vehicle"], p=[0.7, 0.2, 0.1])),
            noise_level=round(rng.normal(50, 10)),
            place=str(rng.choice(["home", "work", "3"], p=[0.45, 0.4, 0.15])),
            talking=is_talking,
            type=kind * is_talking,
            affect=affect * is_talking,
        )
        wish = _usual_wish(situation)
        if is_talking and not is_control:
            wish = Modality.LIGHT if affect == "angry" else wishes[kind]
        slip, vector = modalities[rng.integers(5)], voice + sounds[kind] + sounds[affect] + rng.normal(0, NOISE, size)
        answer = slip if rng.random() < SLIPS else wish
        entries.append(Entry(f"simulated-{number:02}", str(n), situation, vector if is_talking else None, answer))
    return entries


def _usual_wish(situation: Situation) -> Modality:
    if (situation.hour or 0) >= 22:
        return Modality.LIGHT
    if situation.place == "work":
        return Modality.VIBRATE
    return Modality.RING if situation.sender_group in ("family", "partner") else Modality.CHIME


def _shown(gain: Gain | None) -> str:
    return f"{gain.mean:+z.3f} ({gain.low:+z.3f} to {gain.high:+z.3f}), p {gain.p:.1g}" if gain else ""


def report(*, is_control: bool) -> None:
    users, began = [simulated_user(n, is_control=is_control) for n in range(PARTICIPANTS)], time.process_time()
    rows = []
    for sample in (DURING, ALL):
        trials = [Trial(sample, context) for context in CONTEXTS if (sample, context) != (DURING, FLAG)]
        scores = {each.context: {user[0].participant: each.score(user).weighted for user in users} for each in trials}
        for each in figures(scores):
            f1 = f"{each.f1:.3f} ± {each.deviation:.3f}"
            rows.append([SAMPLES[sample], each.title, f1, _shown(each.over_none), _shown(each.over_flag)])
    print(
        f"{PARTICIPANTS} simulated {'controls' if is_control else 'users'}, {time.process_time() - began:.0f} s of CPU"
    )
    print_table(["Sample", "Context", "Weighted F1", "Gain over none", "Over the flag"], rows)


def learning() -> None:
    """A person's own forest, on 300 later notifications."""
    users, rows = [simulated_user(n, 600) for n in range(10)], []
    for answers in (10, 30, 100, 300):
        results = []
        for user in users:
            cases, given = [case_of(each.situation, {}, each.vector) for each in user], [each.answer for each in user]
            began = time.process_time()
            stored = grow_and_test(cases[:answers], given[:answers])[0].as_bytes()
            grown = time.process_time()
            right = [Forest.from_bytes(stored).judge(cases[at]).answer == given[at] for at in range(300, 600)]
            times = 1000 * (grown - began), 1000 * (time.process_time() - grown) / 300
            results.append([100 * np.mean(right), 100 * given[300:].count(DEFAULT) / 300, *times])
        rows.append([answers, *(f"{each:.1f}" for each in np.mean(results, axis=0))])
    print("10 simulated users")
    print_table(["Answers", "Forest right, %", "Default right, %", "Growing, ms", "Loading and judging, ms"], rows)


if __name__ == "__main__":
    if sys.argv[1:]:
        entries = (each for n in range(PARTICIPANTS) for each in simulated_user(n))
        Path(sys.argv[1]).write_text("".join(table.write(entries)), "utf-8", newline="")
    else:
        learning()
        report(is_control=False)
        report(is_control=True)
