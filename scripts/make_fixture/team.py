"""A team's work in the same project. Nobody has a password, and no token's or invitation's secret is kept."""

from django.contrib.auth.models import User

from annotation.models import Label, Project
from scripts.make_fixture.client import PROJECT, Client, turn

ROLES = {"first": "annotator", "second": "annotator", "third": "annotator", "reviewer": "reviewer", "viewer": "viewer"}


def work(owner: Client, project: Project) -> None:
    for name, role in ROLES.items():
        User.objects.create_user(name)
        owner.post("members/", name=name, role=role)
    first, second, third, reviewer, _ = (Client(User.objects.get(username=name)) for name in ROLES)
    owner.post("invitations/", role="annotator", note="a newcomer")
    first.post("/api/tokens/", name="a script")

    talk, affect = project.recordings.get(), project.tiers.get(name="affect").pk
    happy, sad = ({"tier": affect, "label": Label.objects.get(name=name).pk} for name in ("happy", "sad"))
    # They agree on one turn, a reviewer settles the next, and the last stays a tie.
    for n, theirs in {2: happy, 3: sad, 4: sad}.items():
        first.post("annotations/", **happy, **turn(talk, n))
        second.post("annotations/", **theirs, **turn(talk, n))
    reviewer.post("edits/", add=[{**sad, **turn(talk, 3), "how": "decided"}])
    third.post("practice/", **happy, **turn(talk, 2))
    third.post("annotations/", **sad, **turn(talk, 5))
    owner.send("PUT", f"annotators/{third.user.pk}/", {"is_left_out": True})

    first.post("annotations/", **sad, **turn(talk, 6))
    first.post(f"history/{first.send('GET', 'history/').data['results'][0]['id']}/revert/")
    reviewer.send("PUT", f"labels/{happy['label']}/guideline/", {"guideline": "The low voice.\nNot the high one."})
    reviewer.post("examples/", note="A clear one.", **happy, **turn(talk, 0))
    owner.post("assignments/", people=[second.user.username], tiers=[affect], recordings=[talk.pk])
    owner.send("PATCH", f"/api/projects/{PROJECT}/", {"blind_share": 50})
