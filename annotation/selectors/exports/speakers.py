"""Who speaks where, by all that people have said: labels, lists, participants, and tiers that are someone's own."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from posixpath import splitext

from django.db.models import Q

from annotation.formats.eaf.layout import Layout
from annotation.formats.tracks import name_key
from annotation.models import Annotation, Project, Recording, Tier
from annotation.selectors.exclusions import counted
from annotation.selectors.exports.mentions import finder, parts
from ml.time import Span


def speaker_in(tier: str, fold: str) -> tuple[str, str, str]:
    """`laugh@A` as the tier, the sign and the speaker. The last two are empty if it names none."""
    base, sign, speaker = (part.strip() or part for part in tier.rpartition(fold if fold and fold in tier else "@"))
    return (base, sign, speaker) if base and speaker else (tier, "", "")


class Speakers:
    """A name is spelt as the speaker tier spells it, if that has it."""

    def __init__(self, project: Project) -> None:
        tiers = list(project.tiers.all())
        self.tier = next(tier for tier in tiers if tier.role == Tier.Role.SPEAKER)
        self.fold: str = project.mapping.get("fold", "")
        self.labels: dict[int, str] = dict(self.tier.labels.values_list("pk", "name"))
        self._spellings = {name_key(name): name for name in self.labels.values()}
        #: Who is on each recording's list, or among its participants.
        self.listed: dict[int, set[str]] = {}
        lists = Recording.speakers.through.objects.filter(label__tier=self.tier)
        for recording, label in lists.values_list("recording", "label"):
            self.listed.setdefault(recording, set()).add(self.labels[label])
        #: The participant of each imported tier, by recording and tier.
        self._participants: dict[tuple[int, str], str] = {}
        #: By recording, the two names of each participant who has another in a tier, as Ann in `words@A`.
        self._twins: dict[int, list[set[str]]] = {}
        self._read_participants(project)
        plain = [tier.name for tier in tiers if not tier.role]
        #: The tiers that are named for a speaker, as `words@Ann` and `Ann` are, and for whom.
        self.tiers = {name: self._known(who) for name in plain if (who := speaker_in(name, self.fold)[2])}
        self.tiers |= {name: who for name in plain if (who := self._spellings.get(name_key(name), ""))}
        named = {tier: who for (_, tier), who in self._participants.items()}
        for name in plain:
            if (who := named.get(name_key(name), "")) and finder(parts(who)).search(name):
                self.tiers.setdefault(name, who)
        self.names = sorted({*self.labels.values(), *self._spellings.values()})
        self._said = Annotation.objects.filter(tier__project=project, tier__role="")

    def owners(self, recording: int, tier: str, original_tier: str) -> set[str]:
        """Whose speech a label on this tier is about, as far as the tier tells."""
        participant = self._participants.get((recording, name_key(original_tier or tier)))
        return set(filter(None, (self.tiers.get(tier), participant)))

    def called(self, recording: int, names: set[str]) -> set[str]:
        """These names, and any others that the same people have in a recording."""
        for _ in range(2):  # from a tier's name to the participant, and on to her other tiers' names
            names = names.union(*(twins for twins in self._twins.get(recording, ()) if twins & names))
        return names

    @cached_property
    def heard(self) -> dict[int, set[str]]:
        """Who speaks in each recording in which anyone is known to, on anyone's word."""
        return self._heard(Q())

    @cached_property
    def vouched(self) -> dict[int, set[str]]:
        """The same, without the word of people who are left out."""
        return self._heard(counted(self.tier.project_id))

    def _heard(self, whose: Q) -> dict[int, set[str]]:
        heard = defaultdict(set, {recording: set(names) for recording, names in self.listed.items()})
        for recording, name in (
            self.tier.annotation_set.filter(whose).values_list("recording", "label__name").distinct()
        ):
            heard[recording].add(name)
        on_own_tiers = self._said.filter(whose, tier__name__in=self.tiers)
        for recording, tier in on_own_tiers.values_list("recording", "tier__name").distinct():
            heard[recording].add(self.tiers[tier])
        return dict(heard)

    def turns(self) -> Iterator[tuple[int, Span, set[str], int]]:
        """Each interval that is someone's, with its recording, their names, and who says so."""
        place = ("recording", "start_ms", "end_ms", "author")
        for recording, start, end, author, name in self.tier.annotation_set.values_list(*place, "label__name"):
            yield recording, Span(start, end), {name}, author
        if self.tiers or self._participants:
            for recording, start, end, author, *tier in self._said.values_list(
                *place, "tier__name", "original_tier"
            ).iterator():
                if owners := self.owners(recording, *tier):
                    yield recording, Span(start, end), owners, author

    def _read_participants(self, project: Project) -> None:
        found = project.recordings.filter(Q(metadata__has_key="participants") | Q(layout__has_key="eaf"))
        for pk, file, metadata, layout in (
            found.order_by("pk").values_list("pk", "name", "metadata", "layout").iterator()
        ):
            tiers = Layout.from_json(layout.get("eaf")).tiers
            people = {tier.alias or tier.name: who for tier in tiers if (who := tier.participant.strip())}
            listed = metadata.get("participants", "")
            # The layout's own list is not split again, because a name may hold a comma.
            others = [] if listed == ", ".join(dict.fromkeys(people.values())) else listed.split(",")
            if names := [self._known(name.strip(), file) for name in (*people.values(), *others) if name.strip()]:
                self.listed.setdefault(pk, set()).update(names)
            for tier, who in people.items():
                self._participants[pk, name_key(tier)] = participant = self._known(who, file)
                if short := speaker_in(tier, self.fold)[2]:
                    self._twins.setdefault(pk, []).append({participant, self._known(short, file)})

    def _known(self, name: str, file: str = "") -> str:
        scoped = self._spellings.get(name_key(f"{splitext(file)[0]}:{name}"))
        return scoped or self._spellings.setdefault(name_key(name), name)
