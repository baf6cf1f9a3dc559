"""The figures, against hand calculations and pyannote.core."""

from collections import Counter

import numpy as np
import pytest
from django.core.management import call_command
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pyannote.core import Annotation, Segment
from pyannote.database.util import load_rttm

from annotation.formats.rows import Corpus, Document, RecordingInfo, Row, TierInfo
from conversations.format import write
from conversations.ml.figures import parts
from conversations.ml.said import SAID, STRETCH, Answer, covering, prevailing
from conversations.ml.survey import Survey, as_conversation
from conversations.ml.turns import GAP_MS, Talk, conversations
from ml.time import Span
from tests.annotation.helpers import add
from tests.conversations.turn_taking import by_pyannote
from tests.installation import rows_of
from tests.sounds import wav

#: On so coarse a grid, intervals often nest, touch and tie, and lie exactly a minute apart.
INTERVALS = st.lists(
    st.tuples(st.integers(0, 24), st.integers(0, 5), st.sampled_from("ABC")).map(
        lambda drawn: Talk(Span(15_000 * drawn[0], 15_000 * sum(drawn[:2])), drawn[2])
    ),
    max_size=14,
)


def talks(*said):
    return [Talk(Span(round(1000 * start), round(1000 * end)), who) for start, end, who in said]


def assert_equal(text, expected):
    rows = {(float(row["start"]), row["speaker"]): row for row in rows_of(text)}
    assert len(rows) == len(rows_of(text))
    assert rows.keys() == {(round(start, 3), who) for start, who in expected}
    for (start, who), figures in expected.items():
        row = rows[round(start, 3), who]
        for name, value in figures.items():
            # Means and medians are rounded to the millisecond, and shares to five places.
            slack = 0.00051 if name.startswith(("mean", "median")) else 0.0000051
            assert (float(row[name]) if row[name] else None) == pytest.approx(value, abs=slack), (start, who, name)


def test_the_figures_of_a_short_exchange():
    said = talks((0, 4, "Ann"), (1, 2, "Bob"), (5, 6, "Ann"), (6.5, 8, "Ann"), (7.5, 10, "Bob"), (10.2, 11, "Ann"))
    [conversation] = conversations(said)
    ann, bob = parts(conversation)
    assert (ann.talk_ms, bob.talk_ms, bob.talk_share) == (7300, 3500, 35 / 108)
    assert (ann.turns, bob.turns) == ((3, 7800, 2600, 3000, 4000), (2, 3500, 1750, 1750, 2500))
    assert (ann.pauses[:2], bob.pauses.n, len(conversation.pauses)) == ((2, 1500), 0, 3)
    assert ann.overlaps[:2] == bob.overlaps[:2] == (2, 1500)
    assert (ann.turns_begun_over, bob.turns_begun_over) == (0, 2)
    # Bob's first turn lies within Ann's, and so takes nothing from her.
    assert conversation.transfers == [("Bob", -500), ("Ann", 200)]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(INTERVALS)
@example(talks((0, 1, "A"), (61, 62, "B"), (121.999, 123, "A")))
@example(talks((0, 200, "A"), (10, 11, "B"), (100, 101, "B"), (260, 261, "A")))
@example(talks((0, 5, "B"), (0, 5, "A"), (0, 5, "A"), (3, 8, "B"), (8, 9, "A"), (8.5, 12, "A")))
def test_the_figures_equal_pyannotes(intervals):
    turns = Annotation()
    for track, ((start, end), who) in enumerate(intervals):
        turns[Segment(start / 1000, end / 1000), track] = who
    rows = [Row("a", *span, "who", who) for span, who in intervals]
    documents = [Document(RecordingInfo("a"), rows, None, None)]
    [file] = write(Corpus("c", [TierInfo("who", "category", "speaker")], lambda: documents, gap_ms=GAP_MS))
    assert_equal(b"".join(file.content).decode(), by_pyannote(turns))


def test_real_turns_give_pyannotes_figures_through_import_and_export(project, shared_data, tmp_path, export):
    files = sorted((shared_data / "formats/rttm").glob("*.rttm"))
    assert files
    for file in files:
        [(name, turns)] = load_rttm(file).items()
        seconds = round(turns.get_timeline().extent().end) + 1
        add(project, wav(tmp_path / f"{name}.flac", np.zeros(8000 * seconds, np.int16), 8000))
        call_command("import", "study", str(file))
        # No silence in a meeting lasts a minute, so shorter gaps are what tests the cutting.
        for gap, options in ((60, ()), (5.0005, ("--gap", "5.001")), (1.5005, ("--gap", "1.501"))):
            status, text, _ = export("--format", "conversations", *options)
            assert (status, text[:42]) == (0, "file,start,end,speaker,turns,talk_seconds,")
            assert_equal(text, by_pyannote(turns, gap))
        project.recordings.all().delete()


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.tuples(INTERVALS, INTERVALS))
def test_a_survey_finds_what_each_recording_gives_alone(recordings):
    names = {7: "B", 8: "C", 9: "A"}
    labels = {name: pk for pk, name in names.items()}
    said = [(pk, *span, 0, labels[who], 0, 0) for pk in (1, 0) for span, who in recordings[pk] if span.length]
    survey = Survey.of(np.array(said, SAID), names, GAP_MS)
    expected = [(pk, each) for pk in (0, 1) for each in conversations(recordings[pk])]
    assert survey.spans.tolist() == [(pk, *each.span) for pk, each in expected]
    assert [as_conversation(survey.said_in(at), names) for at in range(len(survey))] == [each for _, each in expected]
    sums = Counter()
    for part in (part for _, each in expected for part in parts(each)):
        sums.update({(part.speaker, 1): 1, (part.speaker, 2): part.turns.n, (part.speaker, 3): part.talk_ms})
    assert {(total.speaker, at): total[at] for total in survey.totals for at in (1, 2, 3)} == sums


def test_a_mean_rating_goes_by_time_and_counts_each_moment_once():
    spans = np.array([(1, 0, 4000), (1, 9000, 9500), (2, 0, 1000)], STRETCH)
    rated = [(1, 0, 2000, 0, 0, 1, 0), (1, 1000, 2000, 0, 0, 0, 0), (1, 3000, 8000, 0, 0, -0.9, 1)]
    said = np.array([*rated, (2, 0, 500, 0, 0, 0, 0)], SAID)
    assert prevailing(spans, said) == {0: Answer((), pytest.approx(0.2), True), 2: Answer((), 0, False)}


def test_a_label_holds_for_a_conversation_that_it_mostly_covers_and_a_persons_comes_first():
    spans = np.array([(1, 0, 10), (1, 20, 30), (1, 40, 50)], STRETCH)
    said = np.array([(1, 4, 25, 0, 5, 0, 0), (1, 0, 10, 0, 6, 0, 1), (1, 40, 50, 0, 6, 0, 1)], SAID)
    assert covering(spans, said) == {0: Answer((5,), None, False), 2: Answer((6,), None, True)}
