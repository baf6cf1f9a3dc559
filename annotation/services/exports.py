"""A project's corpus in one format: as a file, as the files of a folder, or as a ZIP file."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from annotation import paths
from annotation.formats import format_named
from annotation.formats.csv import lines
from annotation.formats.packing import DENSE, zipped
from annotation.formats.rows import File
from annotation.formats.tables import escape
from annotation.models import Project
from annotation.selectors.audio import stored_audio
from annotation.selectors.exports import Options, Selection
from annotation.selectors.exports.card import omissions
from annotation.selectors.exports.private import private_marks
from annotation.services.storage import segment_vectors
from ml.audio.read import is_playable
from ml.errors import EarmarkError
from ml.files import load_array

CARD = "README.md"
WITH_AUDIO = ("audiofolder", "kaldi", "lhotse")
WITH_SPLITS = (*WITH_AUDIO, "csv", "jsonl", "label-studio", "vectors")


class Export:
    """Anything that can fail does so when this is made, before the first byte. It can be gone through once."""

    def __init__(self, project: Project, format: str, options: Options, release: str = "") -> None:
        self._name, self.format = format, format_named(format)
        facts = [f"Release: {release}"] * bool(release) + [f"Format: {self.format.title}"]
        #: As they were asked for. The selection has them as the format needs them.
        self.options = options = options.checked(project)
        if self.format.suit:
            options = self.format.suit(project, options)
        elif options.gap_ms is not None:
            raise EarmarkError(f"The format {format} has no use for a gap. Give none, or choose another format.")
        self.selection = Selection(project, options, facts, turns=format in ("kaldi", "lhotse"))
        self.corpus, self.remarks = self.selection.corpus, self.selection.remarks
        if options.split and format not in WITH_SPLITS and self.format.media_type:
            self.remarks.append(f"{self.format.title} has no place for splits. A ZIP file or folder has splits.csv.")
        for entry in self.selection.entries:
            if format in WITH_AUDIO and not is_playable(paths.flac(entry.digest)):
                stored_audio(project.recordings.get(pk=entry.pk))  # which says what to do
            vectors = paths.vectors(entry.digest, entry.segmentation, project.extractor)
            if format == "vectors" and load_array(vectors) is None:
                segment_vectors(project, project.recordings.get(pk=entry.pk))
        if not options.silence_private and (private := private_marks(project).count()):
            self.remarks.append(f"Intervals that are marked private, and were not asked to be silenced: {private:,}.")

    def file(self) -> Iterator[bytes]:
        """The one file of a format that has a `media_type`."""
        for file in self.format.write(self.corpus):
            yield from file.content

    def files(self) -> Iterator[File]:
        """With the data card last."""
        return sealed(self._files(), self.corpus.card)

    def zipped(self) -> Iterator[bytes]:
        return zipped(self.files())

    def rehearse(self) -> None:
        """Go through it without reading any sound, to learn what it holds and leaves out."""
        for name, content in self._files():
            if not name.endswith(DENSE):
                deque(content, 0)

    @property
    def left_out(self) -> list[str]:
        """Known once it has been gone through."""
        return omissions(self.corpus)

    def _files(self) -> Iterator[File]:
        yield from self.format.write(self.corpus)
        unlabelled = self.corpus.left_out["recordings with no labelled interval"]
        if 0 < unlabelled == len(self.selection.entries) and not self.selection.options.with_model:
            self.remarks.append("No interval is labelled, so there are no clips. Add --suggestions for the model's.")
        if self.selection.options.split and self._name not in WITH_SPLITS:
            self.corpus.left_out.pop("recordings' splits", None)
            yield File("splits.csv", table(("file", "split"), self.selection.tally.splits.items()))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[bytes]:
    return map(str.encode, lines(header, ([escape(cell) for cell in row] for row in rows)))


def sealed(files: Iterable[File], card: Callable[[], str]) -> Iterator[File]:
    """The files, and then their card with its seal."""
    digests: dict[str, bytes] = {}

    def noted(file: File) -> Iterator[bytes]:
        digest = hashlib.sha256()
        for chunk in file.content:
            digest.update(chunk)
            yield chunk
        digests[file.name] = digest.digest()

    for file in files:
        yield File(file.name, noted(file))
    text = card().encode()
    yield File(CARD, [text, seal(text, digests)])


def seal(card: bytes, digests: Mapping[str, bytes]) -> bytes:
    """The card's last line. It tells an export that is still as it was written from one that someone has worked on."""
    everything = b"".join(name.encode(errors="replace") + digest for name, digest in sorted(digests.items()))
    return f"<!-- checksum {hashlib.sha256(card + everything).hexdigest()} -->\n".encode()
