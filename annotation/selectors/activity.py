"""What a project's jobs are doing."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Case, Count, Q, Sum, When

from annotation import paths
from annotation.models import Job, Project
from annotation.outages import Outage
from ml.files import room_in

LISTED_JOBS = 50


@dataclass(frozen=True)
class Activity:
    """The jobs of a project since its list was last cleared."""

    files: int
    finished: int
    progress: float
    running: list[Job]
    training: bool
    #: Failures, and files that were added with a remark.
    remarks: list[Job]
    more_remarks: int
    skipped: int
    #: Whether all that is under way is recordings being segmented again.
    only_segmenting: bool
    #: Whether recordings or a round must wait for room.
    is_disk_full: bool

    @property
    def adding(self) -> bool:
        return self.finished < self.files

    @property
    def failed(self) -> bool:
        return any(job.state == Job.State.FAILED for job in self.remarks)

    @property
    def has_report(self) -> bool:
        return bool(self.remarks or self.skipped)

    @property
    def busy(self) -> bool:
        return self.adding or self.training


def activity(project: Project) -> Activity:
    files = project.jobs.filter(kind__in=Job.QUEUES["ingest"])
    # What ended before the work in hand was asked for is no part of its progress.
    oldest = files.filter(state__in=Job.UNFINISHED).first()
    present = files.filter(Q(state__in=Job.UNFINISHED) | Q(heartbeat__gte=oldest.created)) if oldest else files
    states = Counter(dict(present.order_by().values_list("state").annotate(Count("pk"))))
    total, running = states.total(), files.filter(state=Job.State.RUNNING)
    finished = total - states[Job.State.WAITING] - states[Job.State.RUNNING]
    under_way = running.aggregate(sum=Sum("progress", default=0))["sum"]
    remarks = project.jobs.exclude(kind=Job.Kind.SIMULATION).exclude(state__in=Job.UNFINISHED).exclude(message="")
    return Activity(
        files=total,
        finished=finished,
        progress=(finished + under_way) / total if total else 1,
        running=list(running),
        training=project.jobs.filter(kind=Job.Kind.ROUND, state__in=Job.UNFINISHED).exists(),
        remarks=list(remarks.order_by(Case(When(state=Job.State.FAILED, then=0), default=1), "pk")[:LISTED_JOBS]),
        more_remarks=max(0, remarks.count() - LISTED_JOBS),
        skipped=states[Job.State.SKIPPED],
        only_segmenting=not files.filter(state__in=Job.UNFINISHED).exclude(kind=Job.Kind.SEGMENT).exists(),
        # On a disk that is quite full, a job cannot say so. Under a quota, only a job can.
        is_disk_full=room_in(paths.root()) < 0
        or project.jobs.filter(state=Job.State.WAITING, message=Outage.DISK).exists(),
    )
