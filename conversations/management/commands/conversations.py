from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Iterator, Sequence
from typing import Any

from annotation.formats.charts import as_csv
from annotation.management.base import EarmarkCommand, seconds
from annotation.models import Project
from annotation.selectors.projects import project_named
from annotation.services import jobs, people
from conversations.ml.survey import Survey, as_conversation
from conversations.ml.turns import total_ms
from conversations.selectors.studies import study_of
from conversations.selectors.surveys import by_name, survey_of
from conversations.services import studies
from ml.charts import cell
from ml.time import to_seconds

COLUMNS = ("file", "start", "end", "speakers", "turns", "talk_seconds", "pause_seconds", "overlap_seconds")
SPEAKER_COLUMNS = ("speaker", "conversations", "turns", "talk_seconds", "talk_share")


class Command(EarmarkCommand):
    help = "Print a project's conversations, as CSV. `earmark export --format conversations` has every figure."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("project")
        add("--gap", type=seconds, metavar="SECONDS", help="the silence that ends one; default: the project's own")
        add("--suggestions", action=BooleanOptionalAction, help="count suggested speakers; default: the project's own")
        add("--save", action="store_true", help="make that gap and that choice the project's own")
        add("--template", action="store_true", help="add the tiers that are labelled per conversation")
        add("--speakers", action="store_true", help="print each speaker's totals instead")

    def handle(self, *, project: str, gap: int | None, suggestions: bool | None, **given: Any) -> None:
        source = project_named(project)
        study = study_of(source)
        gap_ms = studies.checked_gap(study.gap_ms if gap is None else gap)
        suggestions = study.with_suggestions if suggestions is None else suggestions
        if given["template"]:
            added = ", ".join(map(str, studies.add_template(source, by=people.owner())))
            self.say(f"Added the tiers {added}." if added else "The template's tiers are there already.")
        if given["save"]:
            studies.change(source, gap_ms=gap_ms, with_suggestions=suggestions)
            self.say(f"Saved: a gap of {cell(gap_ms / 1000)} s, {'with' if suggestions else 'without'} suggestions.")
        if suggestions or given["save"] or given["template"]:
            jobs.train_now(source)
            source.refresh_from_db()
        survey = survey_of(source, gap_ms, suggestions=suggestions)
        self.print_data([as_csv(_speakers(survey) if given["speakers"] else _conversations(source, survey))])
        if not survey:
            self.say("No speaker is labelled, so there are no conversations. Label some, or import an RTTM file.")


def _conversations(project: Project, survey: Survey) -> Iterator[Sequence[str]]:
    yield COLUMNS
    rows, names = by_name(project, survey), dict(project.recordings.values_list("pk", "name"))
    for row in rows.tolist():
        each = as_conversation(survey.said_in(row), survey.names)
        lengths = (sum(map(total_ms, each.talk.values())), total_ms(each.pauses), total_ms(each.overlaps))
        file, counts = names.get(survey.spans["recording"][row], ""), (len(each.talk), len(each.turns))
        yield [file, *map(to_seconds, each.span), *map(str, counts), *map(to_seconds, lengths)]


def _speakers(survey: Survey) -> Iterator[Sequence[str]]:
    yield SPEAKER_COLUMNS
    for speaker, conversations, turns, talk_ms, share in survey.totals:
        yield [speaker, str(conversations), str(turns), to_seconds(talk_ms), cell(share)]
