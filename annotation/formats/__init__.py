"""Corpora in files. Each format is a module whose `FORMAT` reads a file as a `Table` and writes a `Corpus`."""

from importlib import import_module

from django.conf import settings

from annotation.formats.rows import Format

NAMES = (
    "csv", "jsonl", "textgrid", "eaf", "rttm", "audacity", "vtt", "srt", "label-studio",
    "audiofolder", "kaldi", "lhotse", "vectors",
)  # fmt: skip


def export_names() -> list[str]:
    """With those of other apps, whose modules the setting `FORMATS` names."""
    return [*NAMES, *settings.FORMATS]


def format_named(name: str) -> Format:
    """Loaded when it is first needed, so that no command pays for the libraries of all."""
    module = f"{__name__}.{name.replace('-', '_')}" if name in NAMES else settings.FORMATS[name]
    found: Format = import_module(module).FORMAT
    return found
