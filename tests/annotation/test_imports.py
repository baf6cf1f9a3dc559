import io
import zipfile

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.formats.reading import is_label_file, read_files
from annotation.models import Annotation, Completion, Label
from annotation.services import annotations, projects, tiers
from annotation.services.imports import undo_import
from ml.errors import EarmarkError
from ml.time import Span
from tests.annotation.helpers import (
    HEADER,
    add,
    export_rows,
    labelled,
    load,
    name_speakers,
    say,
    suggested,
    turn,
    written,
)
from tests.sounds import LOW, PLAIN, PLAIN_OPTIONS, turns, wav


def test_import_makes_what_it_meets_and_says_so(project, talk):
    tiers.add_tier(project, name="notes", kind="text")
    text = (
        HEADER
        + "talk,,,room,hall\ntalk,1,2,Valence,-0.25\ntalk,3,3,notes,A door\n"
        + "talk,47,48.05,event,sniff\ntalk,1,2,event,\n"
    )
    assert load(project, text, dry_run=True).added == 4
    assert (Annotation.objects.count(), project.tiers.count()) == (0, 5)
    assert load(project, text, annotator="Rater 2").remarks == [
        'New category tier: "room".',
        'New rating tier: "Valence".',
        'New labels on "room": hall.',
        'New labels on "event": sniff.',
        "Trimmed to the end of their recording: 1.",
        "Passed over, for having no label: 1.",
    ]
    assert [row[1:] for row in labelled(project)] == [
        (0, 48_000, "room", "hall"),
        (1000, 2000, "Valence", "-0.25"),
        (3000, 3000, "notes", "A door"),
        (47_000, 48_000, "event", "sniff"),
    ]
    assert set(Annotation.objects.values_list("author__username", "author__is_active", "how")) == {
        ("Rater 2", False, "imported")
    }


def values(project):
    return [row[4] for row in labelled(project)]


def rows(*said):
    return HEADER + "".join(f"talk,{start},{end},{tier},{value}\n" for start, end, tier, value in said)


def test_an_edited_file_replaces_its_earlier_import_but_not_what_people_did_since(project, talk):
    first = [(1, 2, "event", "laugh"), (3, 4, "event", "cough"), (5, 6, "event", "sigh"), (7, 8, "affect", "sad")]
    load(project, rows(*first))
    assert (load(project, rows(*first), "copy.csv").added, project.imports.count()) == (0, 1)
    annotations.retract(Annotation.objects.get(label__name="sigh"))
    say(talk, turn(9), "event", "breath")
    report = load(project, rows((1.2, 2, "event", "laugh"), *first[1:3]), "edited/Labels.csv")
    assert (report.added, report.replaced) == (1, 2)
    assert [row[1:5:3] for row in labelled(project)] == [(1200, "laugh"), (3000, "cough"), (18_500, "breath")]
    load(project, rows(*first))
    assert [row[1:5:3] for row in labelled(project)][:3] == [(1000, "laugh"), (3000, "cough"), (7000, "sad")]


def test_batches_that_are_saved_under_one_name_do_not_replace_each_other(project, talk):
    for batch in range(3):
        load(project, rows(*((10 * batch + n, 10 * batch + n + 1, "event", "laugh") for n in (0, 2, 4))))
    load(project, rows((20, 21.5, "event", "laugh"), (22, 23, "event", "laugh"), (24, 25, "event", "laugh")))
    load(project, rows((0, 1, "event", "cough")))  # a correction alone
    assert values(project) == ["cough", *["laugh"] * 8]


def test_two_annotators_files_of_one_name_are_both_kept(project, talk):
    for name in ("Ann", "Bo"):
        load(project, rows((1, 2, "event", "laugh")), annotator=name)
    load(project, {f"{folder}/more.csv": rows((3, 4, "event", folder)) for folder in ("cough", "sigh")})
    assert sorted(values(project)) == ["cough", "laugh", "laugh", "sigh"]


def test_an_edited_export_corrects_and_an_old_one_undoes_nothing(project, talk):
    say(talk, turn(0), "event", "laugh")
    exported = written(project)["study.csv"]
    load(project, exported.replace(b"laugh", b"cough").replace(b"1.500", b"1.700"), name="edited.csv")
    assert labelled(project) == [("talk.wav", 500, 1700, "event", "cough")]
    assert "changed or undone since the file was written: 1" in load(project, exported, name="old.csv").remarks[0]
    assert values(project) == ["cough"]


def test_an_import_is_undone_with_all_that_it_brought(project, talk):
    load(project, rows((1, 2, "event", "laugh"), (3, 4, "event", "sigh")))
    before = list(export_rows(project, suggestions=False))
    text = "file,start,end,event,gesture,date,speakers\ntalk,1,2,giggle,nod,May,Ann\n"
    load(project, text, mapping={"complete": True})
    assert sorted(values(project)) == ["giggle", "nod"]
    second, first = project.imports.all()
    with pytest.raises(EarmarkError, match="Undo that first"):
        undo_import(first)
    for _ in range(2):
        undo_import(second)
    talk.refresh_from_db()
    assert (list(export_rows(project, suggestions=False)), talk.metadata) == (before, {})
    assert (project.tiers.count(), Completion.objects.count(), talk.speakers.count()) == (4, 0, 0)
    assert not Label.objects.filter(name__in=["giggle", "Ann"]).exists()


def test_transcripts_become_a_text_tier_and_phones_stay_classes(project, talk):
    said = [(n / 25, n / 25 + 0.04, "phones", f"p{n % 70}") for n in range(1000)]
    said += [(n / 5, n / 5 + 0.2, "ort", f"word{n}") for n in range(100)]
    load(project, rows(*said, (1, 2, "A", "well I never said that"), (1, 2, "Transcript", "yes")))
    kinds = dict(project.tiers.values_list("name", "kind")[4:])
    assert kinds == {"phones": "category", "ort": "text", "A": "text", "Transcript": "text"}


def test_tiers_are_renamed_left_out_and_folded_and_come_back_on_export(project, talk):
    said = [(1, 2, "laugh@A", "loud"), (1.5, 3, "laugh@B", "soft"), (4, 5, "Emo", "sad"), (6, 7, "junk", "x")]
    load(project, rows(*said), mapping={"fold": "@", "tiers": {"emo": "affect", "junk": ""}, "scope_speakers": True})
    assert [row[3:] for row in labelled(project)] == [
        ("speaker", "talk:A"), ("laugh", "loud"), ("speaker", "talk:B"), ("laugh", "soft"), ("affect", "sad"),
    ]  # fmt: skip
    assert sorted(label.name for label in talk.speakers.all()) == ["talk:A", "talk:B"]
    [table] = read_files([("talk.TextGrid", written(project, "textgrid")["talk.TextGrid"], False)], {})
    assert sorted(row[1:5] for row in table.rows) == [(1000 * a, 1000 * b, *rest) for a, b, *rest in said[:3]]
    assert (load(project, written(project, "textgrid")).added, project.tiers.count()) == (0, 5)


def test_a_file_can_mark_its_recordings_complete(project, talk):
    for _ in range(2):
        load(project, "file,start,end,label\ntalk,,,\n", tier="event", mapping={"complete": True})
    assert [(each.tier.name, each.span) for each in Completion.objects.all()] == [("event", (0, 48_000))]


def test_what_matches_no_recording_is_named_once_or_passed_over(project, talk):
    text = rows((1, 2, "event", "laugh")) + "gone,1,2,event,laugh\n" * 3
    with pytest.raises(EarmarkError, match=r'^labels.csv, line 3: "gone" matches no recording[^\n]*\nNothing'):
        load(project, text)
    assert load(project, text, skip_unmatched=True).unmatched == ["gone"]
    assert values(project) == ["laugh"]


@pytest.mark.parametrize("format", ["csv", "jsonl", "textgrid", "eaf", "audacity", "vtt", "srt", "label-studio"])
def test_every_format_brings_labels_back_as_labels_and_suggestions_as_suggestions(
    project, owner, talk, tmp_path, format
):
    name_speakers(talk)
    for span, label in [(turn(0), "laugh"), (Span(700, 900), '<b>"cough"</b>')]:
        say(talk, span, "event", label)
    files = written(project, format, suggestions=True)
    assert load(project, files).added == 0

    copy = projects.create(name="copy", member=owner, **PLAIN)
    add(copy, tmp_path / "talk.wav")
    load(copy, files)
    assert sorted(labelled(copy)) == sorted(labelled(project))
    assert len(suggested(copy, "speaker")) == 20
    assert suggested(copy, "speaker") == suggested(project, "speaker")


def test_a_textgrid_that_was_exported_and_edited_replaces_what_it_changed(project, talk):
    for n, label in enumerate(["laugh", "cough", "sigh"]):
        say(talk, turn(n), "event", label)
    edited = written(project, "textgrid")["talk.TextGrid"].replace(b"2.5", b"2.6")
    load(project, edited, "from praat/talk.TextGrid")
    assert [row[1] for row in labelled(project)] == [500, 2600, 4500]


def test_the_api_previews_imports_a_zip_and_undoes(api, project, talk):
    url = "/api/projects/study/import/"
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("labels/talk.gesture.txt", "1\t2\tnod\n")
        archive.writestr("labels/other.txt", "1\t2\tnod\n")
        archive.writestr("labels/LICENSE.txt", "Free")

    def send(path, **more):
        return api.post(url + path, {"file": SimpleUploadedFile("a.zip", buffer.getvalue()), **more}, "multipart")

    assert api.put(f"{url}mapping/", {"tiers": {"gesture": "head"}}).status_code == 200
    assert "must be names" in api.put(f"{url}mapping/", {"tiers": {"a": 1}}).json()["detail"]
    seen = send("preview/", mapping="saved").json()
    assert (seen["unmatched"], len(seen["problems"])) == (["labels/other.txt"], 1)
    assert seen["tiers"] == [{"name": "gesture", "rows": 1, "tier": "head", "kind": "category", "is_new": True}]
    assert project.tiers.count() == 4
    done = send("", mapping="saved", skip_unmatched=True).json()
    assert labelled(project) == [("talk.wav", 1000, 2000, "head", "nod")]
    assert api.delete(f"{url}{done['id']}/").status_code == 204
    assert (labelled(project), project.tiers.count()) == ([], 4)


def test_every_sample_file_imports(project, shared_data, tmp_path):
    add(project, wav(tmp_path / "long.wav", np.zeros(2400 * 1000, np.float32), 1000))
    for folder in ("textgrid", "audacity", "subtitles", "eaf"):
        for path in filter(lambda path: is_label_file(path.name), (shared_data / "formats" / folder).iterdir()):
            assert load(project, path.read_bytes(), path.name, recording="long", dry_run=True).added, path.name


def grid(**tiers):
    """A TextGrid in the short form. Each tier is a list of a start, an end and a text."""
    head = f'"ooTextFile"\n"TextGrid"\n0 48 <exists> {len(tiers)}\n'
    return head + "".join(
        f'"IntervalTier" "{name}" 0 48 {len(own)}\n' + "".join(f'{a} {b} "{text}"\n' for a, b, text in own)
        for name, own in tiers.items()
    )


def test_namesakes_that_are_imported_together_again_keep_their_labels(project, talk):
    files = {f"{name}/talk.TextGrid": grid(event=[(n, n + 1, name)]) for n, name in [(1, "laugh"), (5, "cough")]}
    for _ in range(2):
        load(project, files)
    load(project, files | {"laugh/talk.TextGrid": grid(event=[(1, 2, "sigh")])})
    assert values(project) == ["sigh", "cough"]


def test_a_file_replaces_only_the_tiers_and_annotators_that_it_has(project, talk):
    load(project, grid(words=[(1, 2, "hello")], event=[(1, 2, "laugh")]), "aligner/talk.TextGrid")
    load(project, grid(event=[(4, 5, "cough")]), "events/talk.TextGrid")
    for name in ("Ann", "Bo"):
        load(project, f"file,start,end,affect,annotator\ntalk,7,8,sad,{name}\n")
    assert values(project) == ["hello", "cough", "sad", "sad"]
    load(project, grid(words=[], event=[(4, 5, "cough")]), "talk.TextGrid")
    assert values(project) == ["cough", "sad", "sad"]


def test_a_label_can_be_changed_in_an_export_and_changed_back(project, talk):
    say(talk, turn(0), "event", "laugh")
    exported = written(project)["study.csv"]
    for text, label in [(exported.replace(b"laugh", b"cough"), "cough"), (exported, "laugh")]:
        load(project, text)
        assert values(project) == [label]


def test_the_same_file_with_other_options_replaces_itself(project, talk):
    text = rows((1, 2, "event", "laugh"))
    load(project, text)
    load(project, text, annotator="Ann", mapping={"tiers": {"event": "vocal"}})
    assert [(each.tier.name, each.author.username) for each in Annotation.objects.all()] == [("vocal", "Ann")]


def test_what_is_kept_in_doubt_is_reported_and_can_be_replaced(project, talk):
    load(project, rows((1, 2, "event", "laugh")))
    shifted = rows((11, 12, "event", "laugh"))
    assert "--replace takes them out): 1" in load(project, shifted, dry_run=True).remarks[0]
    load(project, shifted, earlier="replace")
    assert [row[1] for row in labelled(project)] == [11_000]


def test_another_coders_textgrid_does_not_replace_the_first(project, talk):
    load(project, grid(event=[(1, 2, "laugh")]), "talk.ann.TextGrid", annotator="Ann")
    load(project, grid(event=[(1, 2, "cough")]), "talk.bo.TextGrid")
    assert sorted(values(project)) == ["cough", "laugh"]


def test_joint_laughter_and_phones_in_both_cases_survive(project, talk):
    tiers = {"laugh@A": [(1, 2, "loud")], "laugh@B": [(1, 2, "loud")], "phone": [(3, 4, "s"), (4, 5, "S")]}
    load(project, grid(**tiers), "talk.TextGrid", mapping={"fold": "@"})
    [table] = read_files([("talk.TextGrid", written(project, "textgrid")["talk.TextGrid"], False)], {})
    assert sorted(row[3:5] for row in table.rows) == sorted((tier, said[2]) for tier in tiers for said in tiers[tier])


def test_a_file_of_another_folder_is_not_taken_for_a_namesake(project, tmp_path):
    add(project, wav(tmp_path / "day1" / '=a "b".wav', np.zeros(48_000)).parent)
    files = {f"{day}/=a _b_.TextGrid": grid(event=[(1, 2, day)]) for day in ("day1", "day2")}
    assert load(project, files, skip_unmatched=True).unmatched == ["day2/=a _b_.TextGrid"]
    assert values(project) == ["day1"]


def test_folders_of_clips_are_imported_by_command(earmark, tmp_path):
    for name in ("clips/yes/a.wav", "clips/no/b.wav"):
        wav(tmp_path / name, turns([LOW], seed=len(name)))
    (tmp_path / "clips/config.json").write_text("{}")
    earmark("add", "study", tmp_path / "clips", "--clips", *PLAIN_OPTIONS)
    earmark("import", "study", tmp_path / "clips", "--format", "audiofolder", "--tier", "answer")
    earmark("export", "study", "--format", "audiofolder", "-o", tmp_path / "out")
    assert "Imported 0" in earmark("import", "study", tmp_path / "out", "--format", "audiofolder").stderr
    said = [(row["file"], row["tier"], row["label"]) for row in earmark.export("study")]
    assert said == [("clips/no/b.wav", "answer", "no"), ("clips/yes/a.wav", "answer", "yes")]
