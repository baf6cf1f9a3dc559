"""What the tests of turn-taking share: the figures by pyannote.core alone, and recordings to put turns on."""

from itertools import groupby
from statistics import mean, median

from pyannote.core import Segment, Timeline

from annotation.models import Recording
from tests.annotation.helpers import HEADER, load

MINUTE = 60


def by_pyannote(turns, gap=MINUTE):
    """The export's figures in seconds, by a conversation's start and a speaker. `turns` is pyannote's `Annotation`."""
    found = {}
    for extent in turns.get_timeline().support(collar=gap):
        talk = turns.crop(extent, mode="strict")
        ordered = sorted((segment, who) for segment, _, who in talk.itertracks(yield_label=True))
        runs = [(Timeline(s for s, _ in run).extent(), who) for who, run in groupby(ordered, lambda each: each[1])]
        own = {who: talk.label_timeline(who).support() for who in talk.labels()}
        silences, overlap = talk.get_timeline().gaps(), talk.get_overlap().support()
        for who, mine in own.items():
            others = [segment for other in own.keys() - {who} for segment in own[other]]
            lengths = [turn.duration for turn, by in runs if by == who]
            shared, offsets = mine.crop(Timeline(others).support()).support(), _offsets(runs, who)
            pauses = [pause for pause in mine.gaps() if pause in silences]
            found[extent.start, who] = {
                "end": extent.end,
                "turns": len(lengths),
                "talk_seconds": talk.label_duration(who),
                "talk_share": mine.duration() / sum(each.duration() for each in own.values()),
                "mean_turn_seconds": mean(lengths),
                "median_turn_seconds": median(lengths),
                "longest_turn_seconds": max(lengths),
                "pauses": len(pauses),
                "pause_seconds": sum(pause.duration for pause in pauses),
                "overlaps": len(shared),
                "overlap_seconds": shared.duration(),
                "turns_begun_over": sum(
                    any(_is_inside(turn.start, other) for other in others) for turn, by in runs if by == who
                ),
                "transfers": len(offsets),
                "mean_offset_seconds": mean(offsets) if offsets else None,
                "median_offset_seconds": median(offsets) if offsets else None,
                "conversation_speakers": len(own),
                "conversation_turns": len(runs),
                "conversation_pauses": len(silences),
                "conversation_pause_seconds": silences.duration(),
                "conversation_overlaps": len(overlap),
                "conversation_overlap_seconds": overlap.duration(),
            }
    return found


def _is_inside(moment, segment):
    return bool(Segment(segment.start, moment)) and bool(Segment(moment, segment.end))


def _offsets(runs, who):
    offsets = []
    for at, (turn, by) in enumerate(runs):
        if at and by == who:
            floor, holder = max(runs[:at], key=lambda run: round(run[0].end, 6))
            if holder != who and Segment(floor.end, turn.end):
                offsets.append(turn.start - floor.end)
    return offsets


def recording(project, name="a.wav", seconds=3600, channels=1):
    """With no audio behind it."""
    facts = {"rate": 16_000, "channels": channels, "duration_ms": 1000 * seconds, "segments": 0, "voice_ms": 0}
    return Recording.objects.create(project=project, name=name, digest=name.ljust(64, "0"), **facts)


def mark(project, tier, *said, file="a.wav", **options):
    """Import them. Each is a start and an end in seconds, and a value."""
    text = HEADER + "".join(f"{file},{start},{end},{tier},{value}\n" for start, end, value in said)
    return load(project, text, f"{file} {tier} {said[0]}.csv", **options)
