import datetime
import io
import zipfile

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotation.formats import csv
from annotation.formats.rows import Corpus, Document, RecordingInfo, Row
from annotation.models import Annotation, Recording
from annotation.selectors.matching import Matcher
from annotation.services import projects
from ml.errors import EarmarkError
from tests.annotation.helpers import HEADER, add, export_rows, labelled, load, say, turn, written
from tests.installation import rows_of
from tests.sounds import PLAIN

CLEAN = HEADER + "talk.wav,0.5,1.5,event,laugh\ntalk.wav,2.5,3.25,speaker,Zoë\n"
CLEAN_ROWS = [("talk.wav", 500, 1500, "event", "laugh"), ("talk.wav", 2500, 3250, "speaker", "Zoë")]
AWKWARD = ["=1+1", "'=1+1", "-x", "@home", "<script>alert(1)</script>", "../up", 'say "hi",\nthen go', "'tis", "-0.5"]
no_database = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
times = st.integers(0, 10**8)
texts = (
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1).map(str.strip).filter(bool)
)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25"),
        CLEAN.replace(",", " , "),
        "sep=,\nLabels of the study, May\n\n" + CLEAN.replace("laugh\n", "laugh\n,,,,\n\n" + HEADER),
        'LABEL,"Tier",File,Notes,End,Start\nLaugh,EVENT,TALK,x,0:01.5,0:00:00.500\nZoe\u0308,speaker,C:\\audio\\talk.wav,,3.25,2.5\n',
    ],
    ids=["clean", "Excel", "old Mac", "Unicode text", "semicolons", "spaces", "title and gaps", "by hand"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(project, talk, saved):
    load(project, saved)
    assert labelled(project) == CLEAN_ROWS


def test_an_error_names_its_line_and_nothing_is_imported(project, talk):
    causes = {
        "gone.wav,1,2,event,laugh": "matches no recording",
        "talk.wav,2,1,event,laugh": "before it starts",
        "talk.wav,1,48.2,event,laugh": "48.000 s long",
        "talk.wav,-1,2,event,laugh": "negative",
        "talk.wav,nan,2,event,laugh": "not a number",
        "talk.wav,1,1e99,event,laugh": "beyond any recording",
        "talk.wav,1,,event,laugh": "only one of its times",
        "talk.wav,1,5,2,5,event,laugh": "more cells than the header",
        "talk.wav,1,2,,laugh": "names no tier",
        "talk.wav,1,2,valence,3": "outside the scale",
        "talk.wav,1,2,valence,high": "not a number",
        f"talk.wav,1,2,event,{'x' * 101}": "longer than 100",
        'talk.wav,1,2,event,"laugh': "quotation marks",
    }
    for line, cause in causes.items():
        with pytest.raises(EarmarkError, match=rf"^labels\.csv, line 5: .*{cause}"):
            load(project, HEADER + 'talk.wav,0,1,gesture,"two\nlines"\n\n' + line + "\n")
    assert (Annotation.objects.count(), project.tiers.count()) == (0, 4)


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"", "No header"),
        (CLEAN.encode("cp1252"), "line 3: This is not UTF-8"),
        (b"file,onset,offset,label\n", "looks like a time"),
        (b"file,start,label\n", "both"),
        (b"file,label,label\n", "two columns"),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_cause(saved, cause):
    with pytest.raises(EarmarkError, match=cause):
        csv.read("labels.csv", saved, {})


@no_database
@given(st.lists(st.tuples(texts, times, times, texts, texts, st.none() | st.integers(1, 8), texts), max_size=5))
def test_rows_survive_a_round_trip(cells):
    rows = [Row(*row) for row in cells]
    corpus = Corpus("a", [], lambda: [Document(RecordingInfo("a"), rows, None, None)])
    table = csv.read("a.csv", b"".join(next(csv.write(corpus)).content), {})
    assert ([row._replace(line=0) for row in table.rows], table.errors) == (rows, [])


@no_database
@given(st.text('a1,;."\n\r\t\0-:e') | st.text())
def test_any_text_is_read_or_refused_without_a_crash(text):
    table = csv.read("a.csv", (HEADER + text).encode(), {})
    assert all(row.file and row.line > 1 for row in table.rows)


def test_awkward_labels_stay_text_and_survive_export_and_import(project, owner, talk, tmp_path):
    for n, label in enumerate([*AWKWARD, "s", "S"]):
        say(talk, turn(n), "event", label, channel=1)
    text = written(project, suggestions=True)["study.csv"].decode()
    cells = [row["label"] for row in rows_of(text) if row["source"] == "person"]
    assert cells[:9] == ["'=1+1", "''=1+1", "'-x", "'@home", *AWKWARD[4:]]

    copy = projects.create(name="copy", member=owner, **PLAIN)
    add(copy, tmp_path / "talk.wav")
    report = load(copy, text)
    assert list(export_rows(copy, suggestions=False)) == list(export_rows(project, suggestions=False))
    assert any(remark.startswith("Suggestions") and remark.endswith(": 24.") for remark in report.remarks)


def test_names_match_exactly_then_by_their_ends():
    names = [
        "day1/a.wav",
        "day2/a.wav",
        "a.wav.wav",
        "day1/b.c.flac",
        "x/day1/c.wav",
        "c.wav",
        "day1/D.wav",
        "day1/d.wav",
    ]
    match = Matcher(Recording(pk=pk, name=name) for pk, name in enumerate(names, 1))
    found = {
        "day1/a": 0,
        "/home/day2/a.wav": 1,
        "b.c": 3,
        "B.C.FLAC": 3,
        "c.wav": 5,
        "day1/c.wav": 4,
        "D": 6,
        "d.wav": 7,
    }
    assert {file: names.index(match(file).name) for file in found} == found
    with pytest.raises(EarmarkError, match=r"matches day1/a\.wav and day2/a\.wav"):
        match("a")
    with pytest.raises(EarmarkError, match=r'Did you mean "day1/b\.c\.flac"'):
        match("day2/b.c.flac")


def test_a_label_file_finds_its_recording_and_tier_by_its_own_name():
    names = ["a.wav", "day1/a.wav", "audio/b.1.wav"]
    match = Matcher(Recording(pk=pk, name=name) for pk, name in enumerate(names, 1))
    found = {
        "a.eaf": ("a.wav", ""),
        "out/day1/a.event [model] (1).vtt": ("day1/a.wav", "event [model]"),
        "labels/b.1.audacity.txt": ("audio/b.1.wav", ""),
        "b.1.v.2.srt": ("audio/b.1.wav", "v.2"),
        "final.eaf": ("day1/a.wav", ""),
    }
    for file, (name, tier) in found.items():
        recording, in_name = match.beside(file, ["C:\\day1\\a.wav"] * file.endswith("eaf"))
        assert (recording.name, in_name) == (name, tier)


def workbook(*lines):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet("labels")
    for line in lines:
        sheet.append(line)
    book.save(buffer)
    return buffer.getvalue()


def repacked(data, name, change):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w", 8) as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return buffer.getvalue()


def test_a_workbook_reads_like_the_same_csv(project, talk):
    late = datetime.time(0, 0, 3, 250_000)
    lines = [["May"], [], ["File", "start", "end", "tier", "label"], ["talk.wav", 0.5, 1.5, "event", "laugh"], []]
    load(project, workbook(*lines, ["talk.wav", "2,5", late, "speaker", "Zoë"]), "labels.xlsx")
    assert labelled(project) == CLEAN_ROWS
    with pytest.raises(EarmarkError, match=r"labels\.xlsx, line 6: .*before it starts"):
        load(project, workbook(*lines, ["talk.wav", 2, 1, "event", "laugh"]), "labels.xlsx")


def test_entities_bombs_and_damage_in_a_workbook_are_refused(project, talk, monkeypatch):
    book, sheet = workbook(["file", "label"], ["talk", "a"]), "xl/worksheets/sheet2.xml"
    monkeypatch.setattr("annotation.formats.archives.LARGEST_LABEL_FILE", 1 << 20)
    for data, cause in [
        (
            repacked(book, sheet, lambda xml: b'<!DOCTYPE x [<!ENTITY a "b">]>' + xml[xml.index(b"<worksheet") :]),
            "cannot be read",
        ),
        (repacked(book, sheet, lambda xml: xml + b" " * (2 << 20)), "would unpack to more"),
        (book[:-40], "cannot be unpacked"),
    ]:
        with pytest.raises(EarmarkError, match=cause):
            load(project, data, "labels.xlsx")


def test_a_wide_table_has_a_column_for_each_tier_and_some_for_metadata(project, talk):
    text = "file,label,speaker,fold,Date,meta:Room,speakers,reason\ntalk,calm,Ann,3,2026-05-01,hall,Ann; Bo,unsure\n"
    load(project, text, tier="affect")
    assert labelled(project) == [("talk.wav", 0, 48_000, "speaker", "Ann"), ("talk.wav", 0, 48_000, "affect", "calm")]
    talk.refresh_from_db()
    assert talk.metadata == {"fold": "3", "date": "2026-05-01", "Room": "hall"}
    assert [label.name for label in talk.speakers.all()] == ["Ann", "Bo"]


def test_a_table_may_give_durations_and_leave_its_recording_to_its_name(project, talk):
    load(project, "Start,Duration,event\n0.5,1,laugh\n", "talk.csv")
    assert labelled(project) == CLEAN_ROWS[:1]


def test_columns_are_renamed_by_a_mapping(project, talk):
    columns = {"Clip": "file", "onset": "start", "OFFSET": "end", "sound": "event", "coder": ""}
    load(project, "Clip;Onset;Offset;Sound;Coder\ntalk;0,5;1,5;laugh;x\n", mapping={"columns": columns})
    assert labelled(project) == CLEAN_ROWS[:1]
