"""A project that has one of everything that a URL can name."""

from functools import cache
from uuid import uuid4

from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

from annotation.models import Change
from annotation.services import jobs, people
from conversations.services import notifications, rules
from tests.annotation.helpers import HEADER, load, name_speakers, say, turn, voice_at
from tests.sounds import LOW, turns, wav
from webapp.accounts import tokens
from webapp.accounts.links import make_link


def client_of(user):
    client = APIClient()
    client.default_format = "json"
    if user:
        client.force_login(user)
    return client


def furnish(talk, annotator, folder):
    """The ids, by their names in routes.txt. What an annotator can have of their own is this one's."""
    project, owner = talk.project, people.owner()
    own, *_, said = [say(talk, turn(n), "affect", voice_at(turn(n)), owner if n else annotator) for n in range(20)]
    name_speakers(talk)
    change = Change.objects.filter(author=annotator).get()
    tier, event = said.tier_id, project.tiers.get(name="event")

    def post(path, by=owner, form="json", **body):
        response = client_of(by).post(f"/api/projects/study/{path}/", body, format=form)
        assert response.status_code < 300, response.content
        return response.json() if response.content else None

    @cache
    def preferences(user):
        rule, notification = rules.add(project, user, text="vibrate"), notifications.notify(project, user)
        return {"own_rule": rule.pk, "own_notification": notification.pk}

    def own_ids(user):
        if not user:
            return {"own_token": 1}
        return {"own_token": (user.tokens.first() or tokens.create(user, "own")[0]).pk, **preferences(user)}

    post("notification-study/table", form="multipart", file=SimpleUploadedFile("a.csv", b"participant,answer\na,ring"))
    sample = SimpleUploadedFile("low.wav", wav(folder / "low.wav", turns([LOW] * 2)).read_bytes())
    place = {"recording": talk.pk, "start_ms": 500, "end_ms": 1500}
    load(project, f"{HEADER}talk.wav,2.5,3.5,event,laugh\n")
    invitation = post("invitations", role="viewer")
    post("assignments", tiers=[event.pk], people=[annotator.username])
    piece = f"/api/projects/study/uploads/{(upload := uuid4())}/?name=a.wav&size=9"
    assert client_of(owner).put(piece, b"RIFF", content_type="audio/wav").status_code == 202
    ids = {
        "uuid": uuid4(),
        "upload": upload,
        "recording": talk.pk,
        "tier": tier,
        "label": said.label_id,
        "member": annotator.pk,
        "annotation": own.pk,
        "annotation_of_another": said.pk,
        "change": change.pk,
        "imported": project.imports.get().pk,
        "job": project.jobs.first().pk,
        "invitation": invitation["id"],
        "invitation_link": invitation["link"].split("/")[-2],
        "link": make_link(annotator, "").split("/")[-2],
        "password_link": make_link(annotator, "", sets_password=True).split("/")[-2],
        "example": post("examples", tier=tier, label=said.label_id, **place)["id"],
        "completion": post("completions", annotator, tier=event.pk, **place)["id"],
        "hunt": post("hunts", tier=event.pk, labels=[event.labels.get(name="laugh").pk])["id"],
        "stretch": post("stretches", annotator, tier=event.pk)["id"],
        "assignment": project.assignments.get().pk,
        "enrolment": post("enrolments", form="multipart", speaker="low", file=sample)[0]["id"],
        "release": post("releases", name="first", format="csv")["id"],
        "simulation": post("simulations", tier=tier, strategies=["random"], budget=4, batch=2, fold_count=2, seeds=1)[
            "id"
        ],
        "participant": client_of(owner).get("/api/projects/study/notification-study/").json()["results"][0]["id"],
        **preferences(annotator),
        "own": own_ids,
    }
    post("clusters")
    jobs.train_now(project)
    jobs.finish(project.jobs.all(), "simulate")
    clusters = client_of(owner).get("/api/projects/study/clusters/").json()
    ids |= {"stem": clusters["stem"], "cluster": clusters["results"][0]["number"]}
    naming = post("namings", annotator, stem=ids["stem"], cluster=ids["cluster"], name="low")
    return ids | {"naming": naming["id"]}
