"""Rows put back on the tiers that an EAF file had. Those that no longer fit go to plain tiers beside them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count, pairwise

from annotation.formats.eaf.layout import (
    SYMBOLIC,
    SYMBOLIC_ASSOCIATION,
    TIME_SUBDIVISION,
    Layout,
    Tier,
    divided,
    parents_first,
)
from annotation.formats.rows import Row
from annotation.formats.tracks import layers, name_key, on_track, tracks
from ml.time import Span


@dataclass(eq=False, slots=True)
class Slot:
    time: int
    is_aligned: bool = True


@dataclass(eq=False, slots=True)
class Note:
    """One of ELAN's annotations. Once it is placed, it has either slots or a parent."""

    span: Span
    #: None if it is empty.
    row: Row | None = None
    slots: tuple[Slot, Slot] | None = None
    parent: Note | None = None
    previous: Note | None = None


def arrange(rows: list[Row], layout: Layout) -> dict[Tier, list[Note]]:
    """In the order to write them in. The tiers that the layout does not have are given no type."""
    constraints = {each.name: each.constraint for each in layout.types}
    names: dict[str, str] = {}
    waiting: dict[str, list[Note]] = defaultdict(list)
    for track in tracks(rows, overlapping=True, point_ms=1):
        names.setdefault(key := _key(track.name), track.name)
        waiting[key] += map(_note, track.rows)
    placed: dict[str, list[Note]] = {}
    for tier in parents_first(tier for tier in layout.tiers if tier.name):
        notes, constraint = waiting[_key(tier.alias or tier.name)], constraints.get(tier.type, "")
        blanks = [Note(span) for span in tier.blank_spans if span.length > 0]
        if tier.parent and constraint:
            placed[tier.name] = _under(placed[tier.parent], notes + blanks, constraint, bool(tier.unaligned))
        else:
            placed[tier.name] = [_aligned(note) for note in _apart(notes + blanks)]
    found = {tier: placed.pop(tier.name) for tier in layout.tiers if tier.name in placed}
    known = {_key(tier.alias or tier.name): tier for tier in found}
    taken = {name_key(name) for tier in found for name in (tier.name, tier.alias)}
    for key, name in names.items():
        like, free = known.get(key, Tier()), _free_names(name, taken)
        for layer in layers([note.row for note in waiting[key] if note.row and not (note.slots or note.parent)]):
            tier = Tier(next(free), participant=like.participant, language=like.language)
            found[tier] = [_aligned(_note(row)) for row in layer]
    return found


def _free_names(name: str, taken: set[str]) -> Iterator[str]:
    numbered = (f"{name} [{number}]" for number in count(2))
    return (each for each in chain([name], numbered) if name_key(each) not in taken)


def _key(track: str) -> str:
    """The same for a track and its numbered ones."""
    like = on_track(track, 0, 0, "", 0)
    return f"{like.channel} {like.source} {name_key(like.tier)}"


def _note(row: Row) -> Note:
    start = row.start or 0
    return Note(Span(start, max(row.end or 0, start + 1)), row)


def _aligned(note: Note) -> Note:
    note.slots = Slot(note.span.start), Slot(note.span.end)
    return note


def _apart(notes: list[Note]) -> list[Note]:
    """Those not yet placed that fit side by side, in order. Imported rows go first, as others may depend on them."""
    ranks: tuple[list[Note], ...] = [], [], []
    for note in sorted(notes, key=_span):
        if not (note.slots or note.parent):
            ranks[2 if not note.row else note.row.how != "imported"].append(note)
    found: list[Note] = []
    for rank in ranks:
        ends, added, at = [note.span.end for note in found], [], 0
        for note in rank:
            after = bisect_right(ends, note.span.start)
            if at <= note.span.start and (after == len(found) or note.span.end <= found[after].span.start):
                added.append(note)
                at = note.span.end
        found = sorted(found + added, key=_span)
    return found


def _under(parents: list[Note], notes: list[Note], constraint: str, is_unaligned: bool) -> list[Note]:
    """Place the notes that keep to the constraint."""
    starts = [parent.span.start for parent in parents]
    families = defaultdict(list)
    for note in notes:
        if before := bisect_right(starts, note.span.start):
            parent = parents[before - 1]
            if note.span == parent.span if constraint == SYMBOLIC_ASSOCIATION else note.span.end <= parent.span.end:
                families[parent].append(note)
    found: list[Note] = []
    for parent in filter(families.__contains__, parents):
        if not (children := _apart(families[parent])):
            continue
        if constraint in SYMBOLIC:
            found += _refer(parent, children)
        elif constraint != TIME_SUBDIVISION:
            found += map(_aligned, children)
        elif parent.slots:
            found += _subdivide(parent.span, parent.slots, children, is_unaligned)
    return found


def _refer(parent: Note, children: list[Note]) -> list[Note]:
    """A reference has no times, so it will only do for children that are read back with the times they have."""
    if not _is_even(parent.span, children):
        return []
    for previous, child in zip([None, *children], children, strict=False):
        child.parent, child.previous = parent, previous
    return children


def _subdivide(span: Span, ends: tuple[Slot, Slot], children: list[Note], is_unaligned: bool) -> list[Note]:
    """The parts share their slots with each other and their parent. Empty ones fill the gaps."""
    parts = sorted([*children, *map(Note, span.without(map(_span, children)))], key=_span)
    is_aligned = not (is_unaligned and _is_even(span, parts))
    slots = [ends[0], *(Slot(part.span.start, is_aligned) for part in parts[1:]), ends[1]]
    for part, pair in zip(parts, pairwise(slots), strict=True):
        part.slots = pair
    return parts


def _is_even(span: Span, parts: list[Note]) -> bool:
    return [part.span for part in parts] == divided(span, len(parts))


def _span(note: Note) -> Span:
    return note.span
