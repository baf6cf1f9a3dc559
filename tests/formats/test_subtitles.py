import pytest
import srt as srt_library
import webvtt
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.formats import srt, vtt
from annotation.formats.rows import MODEL, SPEAKER, TEXT, Row, TierInfo
from tests.formats.small_corpora import assert_read_or_refused, corpus_of, damaged, read_back, rows, written

both = pytest.mark.parametrize("format", [vtt.FORMAT, srt.FORMAT], ids=["vtt", "srt"])
VTT = """WEBVTT
Kind: captions

NOTE from a --> b

intro
00:01.000 --> 00:02.500 align:start line:0
<v.loud Ann &amp; Bo>Fish &amp; <i>chips</i> <unk></v>

01:00:03.000-->01:00:04.000
\x20
1 < 2 &copy=3
"""
SRT = """1
00:00:01,000 --> 00:00:02,500 X1:1
{\\an8}<I>a</I> <font color=red>&amp;</font>
2
0:0:03,0 --> 0:00:04,0
42
"""


def said(format, text):
    table = format.read("a", text.encode(), {})
    assert not table.errors
    return [(row.line, row.start, row.end, row.tier, row.value) for row in table.rows]


def test_the_samples_are_read_as_webvtt_py_reads_them(shared_data):
    for path in (shared_data / "formats" / "subtitles").iterdir():
        format, oracle = (vtt.FORMAT, webvtt.read) if path.suffix == ".vtt" else (srt.FORMAT, webvtt.from_srt)
        table = format.read(path.name, path.read_bytes(), {})

        def ms(stamp):
            return stamp.in_seconds() * 1000 + stamp.milliseconds

        expected = [(ms(cue.start_time), ms(cue.end_time), cue.text.strip()) for cue in oracle(str(path))]
        assert [(row.start, row.end, row.value) for row in table.rows] == expected
        assert (table.errors, table.usual_tier, [*table.recordings]) == ([], TierInfo("transcript", TEXT), [""])


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_vtt_settings_tags_entities_and_voices(newline):
    assert said(vtt.FORMAT, VTT.replace("\n", newline)) == [
        (7, 1000, 2500, "", "Fish & chips <unk>"),
        (7, 1000, 2500, SPEAKER, "Ann & Bo"),
        (10, 3_603_000, 3_604_000, "", "1 < 2 &copy=3"),
    ]


@both
def test_spaces_at_the_ends_of_lines_are_no_text(format):
    assert said(format, "00:01.000 --> 00:02.000 \na \nb \n \n") == [(1, 1000, 2000, "", "a\nb")]


def test_srt_tags_and_a_missing_blank_line():
    assert said(srt.FORMAT, SRT) == [(2, 1000, 2500, "", "a &amp;"), (5, 3000, 4000, "", "42")]


@both
def test_a_broken_cue_is_an_error_and_not_part_of_another(format):
    text = "00:01.000 --> 00:02.000\na\n\n2\n00:03.000 -> 00:04.000\nb\n\n00:0x.000 --> 00:06.000\nc\n\n00:07.000 -->\n"
    table = format.read("a", text.encode(), {})
    assert [row.value for row in table.rows] == ["a"]
    assert [line for line, _ in table.errors] == [4, 8, 11]


def test_other_readers_see_one_cue_of_plain_text():
    text = "<b>a</b> & b\n\n2\n00:00:05,000 --> 00:00:06,000"
    corpus = corpus_of([Row("a.wav", 3_661_005, 3_662_000, "transcript", text)])
    [cue] = webvtt.from_string(written(vtt.FORMAT, corpus)["a.transcript.vtt"].decode())
    assert (cue.start, cue.end) == ("01:01:01.005", "01:01:02.000")
    assert cue.text == text
    [cue] = srt_library.parse(written(srt.FORMAT, corpus)["a.transcript.srt"].decode())
    assert (cue.start.total_seconds(), cue.content.replace(srt.JOINER, "")) == (3661.005, text)


@both
def test_a_point_lasts_a_millisecond(format):
    corpus = corpus_of([Row("a.wav", 5, 5, "event", "click")])
    assert [(row.start, row.end) for row in read_back(format, corpus)] == [(5, 6)]
    assert corpus.left_out == {"points, which are 1 ms long instead": 1}


@pytest.mark.parametrize("name", ["a.event [model].vtt", "a.event [model] (1).vtt", "a.event_[model].vtt"])
def test_all_of_a_file_of_suggestions_is_a_models(name):
    assert {row.source for row in vtt.FORMAT.read(name, VTT.encode(), {}).rows} == {MODEL}


@both
@settings(max_examples=60)
@given(st.lists(rows("transcript", shortest=1), max_size=3))
def test_round_trip(format, said):
    if format is srt.FORMAT:
        said = [row._replace(value=row.value.replace("\r", "\n")) for row in said]
    back = read_back(format, corpus_of(said))
    assert sorted((r.start, r.end, r.value, r.source) for r in back) == sorted(
        (r.start, r.end, r.value, r.source) for r in said
    )


@both
def test_damaged_files_are_read_or_refused(format):
    assert_read_or_refused(format, damaged(VTT + "\n" + SRT))
