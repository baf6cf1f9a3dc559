"""What became of the checks that were served."""

from dataclasses import dataclass

import numpy as np
from django.db.models import Q

from annotation.models import Annotation, Check, Denial, Hunt, Skip, Tier
from annotation.selectors.marks import voiceless
from annotation.selectors.settled import labelled, overlapping
from ml.arrays import Ints, Records
from ml.estimates.checks import CHECK
from ml.learning.coverage import covered
from ml.learning.pool import SPAN

#: An answered check, with what the model suggests when trained without it, and the share of the pool it stands for.
CHECKED = np.dtype([*SPAN.descr, ("label", "i8"), ("suggested", "i8"), ("weight", "f4")])
SERVED = np.dtype([*SPAN.descr, *CHECK.descr[1:], ("blind", "?"), ("closed", "?"), ("skipped", "?")])


@dataclass(frozen=True)
class Answers:
    #: A `CHECK` for each that has a label.
    checks: Records
    skipped: int
    void: int


def answers(tier: Tier, hunt: Hunt | None, segments: Records, labels: Ints) -> Answers:
    """The checks of the tier's own queue, or of a hunt's. `labels` is what each segment trains as there, or 0.

    A check counts if it was answered blind, even if its label was corrected later. One that was labelled some other
    way first, as by accepting its suggestion in the grid, would flatter the model.
    """
    denied = overlapping(Denial.objects.filter(hunt=hunt))
    answered = overlapping(Annotation.with_retracted.filter(tier=tier, how=Annotation.How.BLIND))
    found = Check.objects.filter(tier=tier, hunt=hunt, is_served=True).annotate(
        blind=Q(answered | overlapping(voiceless(tier)) | denied),
        closed=Q(labelled(tier) | denied),
        skipped=overlapping(Skip.objects.filter(tier=tier)),
    )
    fields = ("recording", "start_ms", "end_ms", "chance", "newest", "blind", "closed", "skipped")
    served = np.array(list(found.order_by("pk").values_list(*fields)), SERVED)
    blind = served[served["blind"] & served["closed"]]

    rows, which = covered(segments, blind) if len(blind) else np.zeros((2, 0), int)
    rows, which = rows[labels[rows] > 0], which[labels[rows] > 0]
    # A check that one person skipped can be drawn again, and then answered once for both.
    firsts = np.sort(np.unique(rows, return_index=True)[1])
    checks = np.zeros(len(firsts), CHECK)
    checks["row"], checks[["chance", "newest"]] = rows[firsts], blind[["chance", "newest"]][which[firsts]]
    return Answers(checks, int(np.sum(served["skipped"] & ~served["closed"])), len(blind) - len(np.unique(which)))
