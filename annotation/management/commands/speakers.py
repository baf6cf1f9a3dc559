from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.formats.charts import as_csv
from annotation.management.base import EarmarkCommand
from annotation.management.voices import compare_voices
from annotation.selectors.clusters import Clustering
from annotation.selectors.projects import project_named
from annotation.selectors.roster import roster
from annotation.services import jobs, people, projects
from annotation.templatetags.figures import count
from ml.charts import cell
from ml.speaker.embeddings import from_folder
from ml.speaker.methods import METHODS, ONNX
from ml.time import to_seconds


class Command(EarmarkCommand):
    help = "Compare and cluster a project's voices, and print the known speakers as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--method", choices=METHODS, help="compare them this way from now on")
        choice.add_argument("--model", type=Path, metavar="FOLDER", help="or by the ONNX speaker model in this folder")
        parser.add_argument(
            "--clusters", action="store_true", help="print the segments of the unnamed clusters instead"
        )

    def handle(self, *, project: str, method: str | None, model: Path | None, clusters: bool, **options: Any) -> None:
        target = project_named(project)
        if model:
            self.say(f"The model gives {from_folder(model := model.resolve()).size} values for a voice.")
            projects.change(target, by=people.owner(), speaker_method=ONNX, speaker_model=str(model))
        elif method:
            projects.change(target, by=people.owner(), speaker_method=method)
        made = compare_voices(target)
        jobs.train_now(target)
        clustering = Clustering(target, made)
        if clusters:
            rows = [["file", "start", "end", "channel", "cluster"]] + [
                [each.name, to_seconds(each.start_ms), to_seconds(each.end_ms), str(each.channel or ""), str(number)]
                for number in clustering.numbers
                for each in clustering.members(clustering.rows_of(number))
            ]
        else:
            rows = [["speaker", "labelled", "suggested", "enrolled", "threshold", "equal_error_rate"]] + [
                [
                    *map(str, (each.label.name, each.labelled, each.suggested, to_seconds(each.enrolled_ms))),
                    *map(cell, (each.threshold, each.equal_error_rate)),
                ]
                for each in roster(target)
            ]
        self.print_data([as_csv(rows)])
        if clustering.numbers:
            self.say(f"{count(len(clustering.numbers), 'cluster')} of voices can be named on the Speakers page.")
