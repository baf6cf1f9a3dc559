import shlex
from argparse import ArgumentParser, BooleanOptionalAction
from contextlib import closing
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from annotation.management.bars import Bar
from annotation.management.base import EarmarkCommand
from annotation.services.imports.files import tables_in
from annotation.services.mixing import Mix, Order
from annotation.services.mixing.labels import SPEAKER_RULES
from annotation.templatetags.figures import count
from ml.mixing.recipe import Recipe


class Command(EarmarkCommand):
    help = "Make a noisy, labelled corpus from clean speech, noise and impulse responses."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        several = partial(add, action="extend", nargs="+", type=Path, default=[], metavar="PATH")
        add("speech", nargs="+", type=Path, help="files and folders of clean speech")
        add("-o", "--output", type=Path, required=True, metavar="FOLDER")
        several("--noise", help="ambient noise; each folder of files is one kind")
        several("--pocket", help="the noise of a phone that is carried or handled")
        several("--rooms", help="impulse responses, of rooms or of microphones")
        several("--labels", help="label files about the speech, whose labels are carried over")
        add("--tier", default="", help="the tier of rows in --labels that name none")
        add(
            "--speakers",
            choices=SPEAKER_RULES,
            default="",
            help="name each speaker after the file's folder, its name up to the first - or _, or its whole name",
        )
        add("--seed", type=int, default=0, help="the same seed and files give the same corpus (default: 0)")
        add("--repeat", type=int, default=1, metavar="N", help="use each snippet N times (default: 1)")
        add("--overwrite", action="store_true", help="write into a folder that holds other files")

        group = parser.add_argument_group("recipe", "The defaults are those of Schulze's thesis.")

        def option(flag: str, name: str, help: str) -> None:
            default = getattr(Recipe, name)
            values = default if isinstance(default, tuple) else [default]
            shape: dict[str, Any] = {"nargs": 2, "metavar": ("LOW", "HIGH")} if len(values) == 2 else {"metavar": "N"}
            kind = int if name in ("snippets", "most_speakers") else float
            help = f"{help} (default: {' '.join(map(str, values))})"
            group.add_argument(flag, dest=f"recipe_{name}", type=kind, default=default, help=help, **shape)

        option("--snippets", "snippets", "snippets of speech in a scene")
        option("--gain", "gain_db", "of a scene, in dB")
        option("--pause", "pause_s", "between snippets, in seconds")
        option("--overlap-chance", "overlap", "that a snippet begins before the last has ended")
        option("--overlap-gain", "overlap_db", "of such a snippet, in dB")
        option("--at-once", "most_speakers", "the most people who speak together")
        option("--noise-chance", "ambient", "that a scene has ambient noise")
        option("--pocket-chance", "pocket", "that it has pocket noise")
        option("--snr", "snr_db", "of the speech against either, in dB")
        group.add_argument(
            "--compress",
            dest="recipe_compress",
            action=BooleanOptionalAction,
            default=Recipe.compress,
            help="compress the loudest peaks (default: on)",
        )

    def handle(self, *, output: Path, overwrite: bool, labels: list[Path], **options: Any) -> None:
        given: dict[str, Any] = {field.name: options[f"recipe_{field.name}"] for field in fields(Recipe)}
        given |= {name: tuple(each) for name, each in given.items() if isinstance(each, list)}
        tables = [table for path in labels for table in tables_in(path, "", {})]
        rest = {field.name: options[field.name] for field in fields(Order) if field.name in options}
        mix = Mix(Order(labels=tables, recipe=Recipe(**given), **rest))
        with closing(Bar()) as bar:
            mix.write(output, overwrite=overwrite, progress=bar.show)
        for remark in mix.remarks:
            self.say(remark)
        folder = shlex.quote(str(output))
        self.say(
            f"Mixed {count(mix.scenes, 'scene')} of {mix.duration_ms / 60_000:,.1f} minutes in all. To use them:\n"
            f"earmark add PROJECT {folder} && earmark import PROJECT {shlex.quote(str(output / 'labels.csv'))}"
        )
