from uuid import uuid4

from annotation.formats import format_named
from annotation.formats.reading import read_files
from annotation.models import Job
from annotation.selectors import exports
from annotation.selectors.rounds import current_fits
from annotation.services import annotations, ingest, jobs, people, tiers
from annotation.services.imports import Options, import_tables
from annotation.services.mappings import Mapping
from ml.time import Span

HEADER = "file,start,end,tier,label\n"


def add(project, *paths, **options):
    """Ingest and train, and return the jobs as they ended."""
    made = ingest.add_files(project, ingest.find_files(paths).files, **options)
    jobs.finish(project.jobs.all(), "ingest")
    jobs.train_now(project)
    return list(Job.objects.filter(pk__in=[job.pk for job in made]))


def turn(n):
    return Span(2000 * n + 500, 2000 * n + 1500)


def say(recording, span, tier, label, author=None, how="blind", **more):
    tier = recording.project.tiers.get(name=tier)
    given = {
        "tier": tier,
        "label": tiers.add_label(tier, name=label),
        "author": author or people.owner(),
        "how": how,
    }
    return annotations.annotate(id=uuid4(), recording=recording, span=span, **given, **more)[0]


def voice_at(span):
    return ["low", "high"][span.start // 2000 % 2]


def name_speakers(recording, count=4):
    for n in range(count):
        say(recording, turn(n), "speaker", ["low", "high"][n % 2])
    jobs.train_now(recording.project)


def fit_of(project, tier):
    project.refresh_from_db()
    return current_fits(project)[project.tiers.get(name=tier).pk]


def export_rows(project, *, suggestions, **options):
    documents = exports.Selection(project, exports.Options(suggestions, **options)).corpus.documents()
    return (row for document in documents for row in document.rows)


def suggested(project, tier):
    project.refresh_from_db()
    rows = export_rows(project, suggestions=True)
    return {Span(row.start, row.end): row.value for row in rows if (row.source, row.tier) == ("model", tier)}


def load(project, text, name="labels.csv", *, dry_run=False, mapping=None, **options):
    """`text` may also be several files, by name."""
    files = text if isinstance(text, dict) else {name: text}
    files = [(name, data if isinstance(data, bytes) else data.encode(), False) for name, data in files.items()]
    mapping = Mapping.of(mapping or {})
    tables = read_files(files, mapping.columns)
    return import_tables(project, tables, Options(people.owner(), mapping=mapping, **options), dry_run=dry_run)


def written(project, format="csv", suggestions=False):
    """The files of an export, by name."""
    corpus = exports.Selection(project, exports.Options(suggestions)).corpus
    return {file.name: b"".join(file.content) for file in format_named(format).write(corpus)}


def labelled(project):
    return [row[:5] for row in export_rows(project, suggestions=False, everyone=True)]
