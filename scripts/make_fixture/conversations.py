"""A study of conversations in the same project, with a simulated participant."""

from base64 import b64encode
from uuid import uuid4

from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.models import Label, Project
from conversations.ml.windows import packed
from ml.audio.load import load
from ml.speaker.enrolment import WINDOW
from scripts.make_fixture.client import Client, turn
from tests.installation import ROOT

TABLE = "participant,answer,talking,type\nsimulated,light,yes,informal\nsimulated,ring,no,\n"
LISTS = ["conversations/", "notifications/", "notification-rules/", "notification-study/"]


def study(owner: Client, project: Project) -> None:
    talk = project.recordings.get()
    owner.post("conversations/template/")
    owner.send("PATCH", "conversations/study/", {"gap_ms": 1000})
    for n, name in enumerate(["informal", "superficial"]):
        label = Label.objects.get(name=name)
        owner.post("annotations/", tier=label.tier_id, label=label.pk, **turn(talk, n))

    speech = load(ROOT / "annotation/demo/conversation.opus")[: 20 * WINDOW]
    features = [b64encode(packed(window)).decode() for window in speech.reshape(-1, WINDOW)]
    owner.send("PUT", "listening/voice/", {"features": features})
    owner.post("listening/windows/", windows=[{"id": uuid4(), "age_ms": 0, "features": features[0]}])

    owner.post("notification-rules/", text="in a formal conversation, light only, unless it is family")
    number = owner.post("notifications/", sender_group="family", place="3")["number"]
    owner.send("PUT", f"notifications/{number}/answer/", {"answer": "ring"})
    table = {"file": SimpleUploadedFile("simulated.csv", TABLE.encode())}
    owner.send("POST", "notification-study/table/", table, format="multipart")
