"""What people have said about where voice is, for the detector to learn from."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from django.db.models import F, QuerySet

from annotation.models import Annotation, Label, MovedEdges, Project, Tier
from annotation.selectors.exclusions import counted
from annotation.selectors.marks import TierMarks
from ml.time import Span

#: Of a longer interval, the beginning is enough.
LONGEST_MS = 10_000


class Verdict(NamedTuple):
    recording: int
    channel: int | None
    voice: tuple[Span, ...] = ()
    not_voice: tuple[Span, ...] = ()


def corrections(project: Project, most: int) -> list[Verdict]:
    """The newest labels on the voice tier, and the newest moved edges."""
    on_tier = _newest(project).filter(tier__role=Tier.Role.VOICE)
    marks = TierMarks(project.tiers.get(role=Tier.Role.VOICE))

    def kept(role: Label.Role) -> Iterator[Annotation]:
        return filter(marks.keeps, on_tier.filter(label__role=role).iterator())

    kinds = [
        [Verdict(*place, not_voice=spans) for place, spans in _places(kept(Label.Role.NOT_VOICE), most)],
        [Verdict(*place, voice=spans) for place, spans in _places(kept(Label.Role.BACKGROUND), most)],
        _moved(project, most),
    ]
    # In turns, so that thousands of one kind do not crowd out a few of another.
    ranked = sorted((at, kind, each) for kind, found in enumerate(kinds) for at, each in enumerate(found))
    return list(dict.fromkeys(each for _, _, each in ranked))[:most]


def confirmations(project: Project, most: int) -> list[Verdict]:
    """What people heard and gave a label on another tier, and so want to be found."""
    heard = by_ear(project).exclude(tier__role=Tier.Role.VOICE)
    return [Verdict(*place, voice=spans) for place, spans in _places(heard[:most], most)]


def by_ear(project: Project) -> QuerySet[Annotation]:
    """The labels that people gave one at a time, newest first."""
    hows = (Annotation.How.BLIND, Annotation.How.SHOWN, Annotation.How.ACCEPTED, Annotation.How.DECIDED)
    return _newest(project).filter(how__in=hows, label__isnull=False).exclude(label__role=Label.Role.NOT_VOICE)


def _newest(project: Project) -> QuerySet[Annotation]:
    said = Annotation.objects.filter(counted(project.pk), tier__project=project, start_ms__lt=F("end_ms"))
    return said.order_by("-created", "pk")


def _places(said: Iterable[Annotation], most: int) -> list[tuple[tuple[int, int | None], tuple[Span]]]:
    rows = dict.fromkeys((each.recording_id, each.channel, *each.span) for each in islice(said, most))
    return [((pk, channel), (Span(start, min(end, start + LONGEST_MS)),)) for pk, channel, start, end in rows]


def _moved(project: Project, most: int) -> list[Verdict]:
    standing = MovedEdges.objects.filter(annotation__tier__project=project, annotation__retracted=None)
    standing = standing.filter(counted(project.pk, "annotation__author"))
    found = []
    for moved in standing.select_related("annotation").order_by("-annotation__created", "pk")[:most]:
        said, was = moved.annotation, Span(moved.start_ms, moved.end_ms)
        found.append(Verdict(said.recording_id, said.channel, (said.span,), tuple(was.without([said.span]))))
    return found
