import sys
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from annotation.formats.charts import as_csv
from annotation.management.bars import Bar
from annotation.management.base import EarmarkCommand
from annotation.services.simulations import from_files, saving
from annotation.services.simulations.tables import TaskFile, read_task
from ml.cores import CORES
from ml.errors import EarmarkError
from ml.learning.querying import plug_in
from ml.paper.strategies import BATCH
from ml.paper.windows import LENGTHS_MS
from ml.simulation.folds import divide
from ml.simulation.plan import FOLDS, MODELS, SCORES, STRATEGIES, Plan
from ml.simulation.results import Results
from ml.simulation.runs import simulate
from ml.simulation.task import Task

PAPER: dict[str, Any] = {
    "strategies": ["paper-svdd,paper-gmm"],
    "features": ["classic"],
    "window": LENGTHS_MS[0],
    "model": "rbf",
    "score": "gmean",
    "budget": (50, True),
    "batch": BATCH,
    "seeds": 1,
}
TOO_FEW = f"lacks {from_files.FEWEST_ROWS} rows of each of two labels"
MOST_PROCESSES = 8  # unless more are asked for: each holds a pool


class Command(EarmarkCommand):
    help = "Replay active learning against known labels, and print how each strategy's score grows with the labels."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        several = partial(add, action="extend", nargs="+")
        add("task", type=Path, help="a table with the columns file,label, and optionally speaker,fold,start,end")
        add(
            "--audio", type=Path, metavar="FOLDER", help="where the files are, if not beside the table or one folder up"
        )
        add("--tier", help="the column or tier to learn (default: label)")
        add("--against", metavar="LABEL", help="learn only this label against all the others")
        several(
            "--strategy",
            "--strategies",
            dest="strategies",
            metavar="S",
            help=f"some of {', '.join(STRATEGIES)}, or modAL strategies by import path "
            f"(default: {' '.join(Plan.strategies)})",
        )
        several("--features", metavar="F", help="encoder, classic or both (default: encoder)")
        add("--model", choices=MODELS, help=f"the classifier that is scored (default: {Plan.model})")
        add("--score", choices=SCORES, help=f"default: {Plan.score}")
        add("--budget", type=budget, metavar="N", help=f"labels, or a share such as 50%% (default: {Plan.budget})")
        add("--batch", type=int, metavar="N", help=f"labels between rounds (default: {Plan.batch})")
        add("--seeds", type=int, metavar="N", help=f"runs for each fold (default: {Plan.seeds})")
        add("--folds", choices=FOLDS, help="what folds keep apart (default: the strictest that the table allows)")
        add("--fold-count", type=int, metavar="N", help=f"unless they are given (default: {Plan.fold_count})")
        add("--checks", action="store_true", help="spend one label in five on a check, as the label page does")
        add("--known-speakers", action="store_true", help="tell the model who speaks, so that it can allow for that")
        add("--window", type=int, choices=LENGTHS_MS, help="cut every item into windows of this many ms")
        add("--per-speaker", action=BooleanOptionalAction, help="model each speaker alone")
        add("--paper", action="store_true", help="take the recipe of Thiam et al. for whatever is not given")
        add("--processes", type=int, metavar="N", default=min(CORES, MOST_PROCESSES), help="default: %(default)s")
        add("-o", "--output", type=Path, action="append", default=[], metavar="PATH",
            help="a folder for all tables and figures, or one .csv, .svg, .pdf or .png; can be repeated")  # fmt: skip

    def handle(self, *, task: Path, audio: Path | None, tier: str | None, output: list[Path], **options: Any) -> None:
        source = read_task(task, audio=audio, tier=tier)
        if options["against"] is not None:
            source = from_files.one_against_rest(source, options["against"])
        targets = saving.targets(output, task)
        for remark in source.remarks:
            self.say(remark)
        whole, speakers = from_files.task_of(source)
        whole.check()
        alone = from_files.by_speaker(whole, speakers) if options["paper"] or options["per_speaker"] else {}
        preset = self._paper(source, bool(alone)) if options["paper"] else {}
        asked = preset | {name: value for name, value in options.items() if value is not None}
        plan, window = _plan(asked), asked.get("window")
        for strategy in plan.strategies:
            plug_in(strategy)
        if not (asked.get("per_speaker") or window):
            plan.counts(divide(whole, plan.folds, plan.fold_count).askable)  # refuse before the encoding
        parts = alone if asked.get("per_speaker") else {"": whole}
        if left_out := len(whole.items) - sum(len(part.items) for part in parts.values()):
            self.say(f"Passed over rows whose speaker is unknown or {TOO_FEW}: {left_out:,}.")

        if not (found := self._simulate(parts, source, plan, window, max(1, asked["processes"]))):
            raise EarmarkError("No speaker can be modelled alone. Add --no-per-speaker to model them together.")
        summary = saving.table("summary", found)
        self.print_data([_aligned(summary) if sys.stdout.isatty() else as_csv(summary)])
        for name, path in targets:
            saving.save(found, name, path)

    def _paper(self, source: TaskFile, has_speakers: bool) -> dict[str, Any]:
        """The recipe, as far as the task allows."""
        has_times = any(entry.span for entry in source.entries)
        if not has_speakers:
            self.say("The paper models each speaker alone, but no speaker here has enough rows for that.")
        if not has_times:
            self.say("The paper's folds are blocked in time, but clips have no order in time.")
        return PAPER | {"per_speaker": has_speakers, "folds": "time" if has_times else "auto"}

    def _simulate(
        self, parts: dict[str, Task], source: TaskFile, plan: Plan, window: int | None, processes: int
    ) -> dict[str, Results]:
        found = {}
        for speaker, part in parts.items():
            with closing(Bar(speaker)) as bar:
                part = from_files.with_vectors(
                    part, source, plan.features, window=window, processes=processes, progress=bar.show
                )
                if speaker and not self._can_divide(part, plan):
                    continue
                progress = partial(bar.show, "Simulating")
                results = simulate(part, plan, processes=processes, progress=progress, with_plug_ins=True)
            self.say(f"{part.name}: {results.items:,} items in {results.classes} classes; {results.method}.")
            for remark in results.remarks:
                self.say(remark)
            found[speaker] = results
        return found

    def _can_divide(self, task: Task, plan: Plan) -> bool:
        try:
            divide(task, plan.folds, plan.fold_count)
        except EarmarkError as error:
            self.say(f"Passed over {task.name}. {error}")
            return False
        return True


def budget(text: str) -> tuple[int, bool]:
    """A number, and whether it is a percentage."""
    try:
        return (100, True) if text == "all" else (int(text.removesuffix("%")), text.endswith("%"))
    except ValueError:
        raise ArgumentTypeError("give a number of labels, a share such as 50%, or all") from None


def _plan(asked: dict[str, Any]) -> Plan:
    given = {field.name: asked[field.name] for field in fields(Plan) if field.name in asked}
    for name in given.keys() & {"strategies", "features"}:
        given[name] = [each for listed in given[name] for each in listed.split(",") if each]
    if given.get("features") == ["both"]:
        given["features"] = ["encoder", "classic"]
    if "budget" in given:
        given["budget"], given["is_percentage"] = given["budget"]
    return Plan(**given)


def _aligned(rows: Iterable[Sequence[str]]) -> str:
    cells = [[cell or "–" for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() + "\n" for row in cells)
