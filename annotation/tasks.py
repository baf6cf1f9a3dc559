from annotation.models import Job
from annotation.outages import outlasting
from annotation.services import jobs
from webapp.celery import app


@app.task(name="earmark.work")  # type: ignore[untyped-decorator]
def work(job_id: int) -> None:
    """Run the job, and whatever else waits on its queue, so that ten thousand clips need no ten thousand messages."""
    with outlasting():
        if job := Job.objects.filter(pk=job_id).first():
            jobs.work_through(Job.objects.all(), job.queue)
