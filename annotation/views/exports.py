"""The export page."""

from django.http import HttpRequest

from annotation.formats import export_names, format_named
from annotation.models import Project
from annotation.selectors.activity import activity
from annotation.selectors.exports.options import annotators_of, speakers_of
from annotation.selectors.progress import tier_progress
from annotation.views.base import Context, project_page

HINTS = {
    "csv": "One table: file, start, end, tier, label, channel, annotator, source, how and confidence.",
    "jsonl": "Everything that the project knows. With everyone’s labels, it imports back without loss.",
    "textgrid": "A file for each recording, for Praat.",
    "eaf": "A file for each recording, for ELAN.",
    "rttm": "Who speaks when, for diarisation tools.",
    "audacity": "Label tracks, to import beside the audio.",
    "vtt": "Subtitles, for web players.",
    "srt": "Subtitles, for video players.",
    "label-studio": "Tasks, with annotations and predictions.",
    "audiofolder": "A clip for each labelled interval, and a metadata.csv.",
    "kaldi": "A data directory, with copies of the audio.",
    "lhotse": "Manifests, with copies of the audio.",
    "vectors": "Each segment’s vector in one array, and an index with its labels.",
}


@project_page
def export(request: HttpRequest, project: Project) -> Context:
    formats = {name: format_named(name) for name in export_names()}
    return {
        "tiers": tier_progress(project, project.tiers.all()),
        "activity": activity(project),
        "formats": [(name, each, each.hint or HINTS[name], bool(each.suit)) for name, each in formats.items()],
        "annotators": annotators_of(project),
        "speakers": speakers_of(project),
        "releases": project.releases.select_related("author"),
    }
