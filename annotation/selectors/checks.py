"""What became of the checks that were served."""

from dataclasses import dataclass

import numpy as np

from annotation.models import Annotation, Hunt
from annotation.selectors.exclusions import counted
from annotation.selectors.marks import CHANNEL, PLACED, TierMarks, as_marks
from ml.arrays import Ints, Mask, Records
from ml.estimates.checks import CHECK
from ml.learning.coverage import covered, touched
from ml.learning.pool import SPAN

#: An answered check, with what the model suggests when trained without it, and the share of the pool it stands for.
CHECKED = np.dtype([*SPAN.descr, ("label", "i8"), ("suggested", "i8"), ("weight", "f4")])
SERVED = np.dtype([*SPAN.descr, *CHECK.descr[1:], ("id", "i8"), ("was_closed", "?")])


@dataclass(frozen=True)
class Answers:
    #: A `CHECK` for each that has a label.
    checks: Records
    skipped: int
    void: int
    #: By id, whether each check is closed, where its row says otherwise.
    closing: dict[int, bool]


def answers(marks: TierMarks, hunt: Hunt | None, segments: Records, labels: Ints) -> Answers:
    """The checks of a tier's own queue, or of a hunt's. `labels` is what each segment trains as there, or 0.

    A check counts if it was answered blind, even if its label was corrected later. One that was labelled some other
    way first, as by accepting its suggestion in the grid, would flatter the model.
    """
    rows = marks.tier.check_set.filter(hunt=hunt, is_served=True).order_by("pk")
    served = np.array(
        list(rows.values_list("recording", "start_ms", "end_ms", CHANNEL, "chance", "newest", "pk", "is_closed")),
        SERVED,
    )
    if not len(served):
        return Answers(np.zeros(0, CHECK), 0, 0, {})

    def under(*kinds: Records) -> Mask:
        said = np.concatenate(kinds)
        return touched(served, said[said["start"] < said["end"]])

    unlabelled = np.concatenate([marks.voiceless, marks.denials_in(hunt)])
    closed = under(marks.annotations, marks.withheld, marks.complete, unlabelled)
    given = Annotation.with_retracted.filter(counted(marks.tier.project_id), tier=marks.tier, how=Annotation.How.BLIND)
    blind = served[closed & under(as_marks(given, *PLACED), unlabelled)]
    checks, answered = _with_labels(blind, segments, labels)
    stale = closed != served["was_closed"]
    closing = dict(zip(served["id"][stale].tolist(), closed[stale].tolist(), strict=True))
    return Answers(checks, int(np.sum(under(marks.skipped) & ~closed)), len(blind) - answered, closing)


def _with_labels(served: Records, segments: Records, labels: Ints) -> tuple[Records, int]:
    """A `CHECK` for each labelled segment among them, and how many of them lie on one."""
    rows, which = covered(segments, served)
    rows, which = rows[labels[rows] > 0], which[labels[rows] > 0]
    # A check that one person skipped can be drawn again, and then answered once for both.
    firsts = np.sort(np.unique(rows, return_index=True)[1])
    checks = np.zeros(len(firsts), CHECK)
    checks["row"], checks[["chance", "newest"]] = rows[firsts], served[["chance", "newest"]][which[firsts]]
    return checks, len(np.unique(which))
