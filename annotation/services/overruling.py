"""When a reviewer's correction is a decision. As one more vote it would tie with the labels beside it, or lose."""

from collections.abc import Sequence

import numpy as np
from django.contrib.auth.models import User

from annotation.models import Annotation, Project
from annotation.selectors.exclusions import counted
from annotation.selectors.marks import CHANNEL, as_marks
from annotation.services.rights import reviews
from ml.arrays import Ints, Records
from ml.learning.coverage import marks, pairs, shared_ms


def overrule(project: Project, author: User, going: Sequence[Annotation], new: Sequence[Annotation]) -> None:
    """Between retracting `going` and saving `new`, make decisions of what a reviewer puts in the place of a decision,
    or of one of several people's labels of a sound."""
    going = [each for each in going if each.author_id != author.pk or each.how == Annotation.How.DECIDED]
    new = [each for each in new if each.how != Annotation.How.IMPORTED]
    if not (going and new and reviews(author, project)):
        return
    for tier in {each.tier for each in going}:
        old, given = ([each for each in some if each.tier_id == tier.pk] for some in (going, new))
        replaced, recordings = _marks(old), {each.recording_id for each in old}
        others = tier.annotation_set.filter(counted(project.pk), recording__in=recordings).exclude(author=author)
        staying = as_marks(others, "author", CHANNEL)
        overruled = np.array([each.how == Annotation.How.DECIDED for each in old])
        rows, which = _same_sounds(replaced, staying)
        overruled[rows[replaced["label"][rows] != staying["label"][which]]] = True
        for at in _same_sounds(_marks(given), replaced[overruled])[0].tolist():
            given[at].how = Annotation.How.DECIDED


def _marks(annotations: Sequence[Annotation]) -> Records:
    """With the author in the place of a label."""
    return marks((each.recording_id, *each.span, each.author_id, each.channel or 0) for each in annotations)


def _same_sounds(these: Records, those: Records) -> tuple[Ints, Ints]:
    """The rows of each pair of which each covers more than half of the other."""
    rows, which = pairs(these, those)
    one, other = these[rows], those[which]
    same = 2 * shared_ms(one, other) > np.maximum(one["end"] - one["start"], other["end"] - other["start"])
    return rows[same], which[same]
