from annotation.limits import MOST_EXAMPLES
from annotation.models import Example, Label

API = "/api/projects/study/"


def test_a_viewer_reads_and_hears_what_a_reviewer_wrote_and_chose(api, project, talk, colleague):
    laugh, text = Label.objects.get(name="laugh"), "Voiced <b>laughter</b>.\nNot a smile."
    example = {"recording": talk.pk, "tier": laugh.tier_id, "label": laugh.pk, "start_ms": 500, "end_ms": 1500}
    api.force_login(colleague)
    api.put(f"{API}labels/{laugh.pk}/guideline/", {"guideline": text.replace("\n", "\r\n")})
    for each in (example, example, example | {"label": None, "note": "plain talk"}):
        assert api.post(f"{API}examples/", each).status_code == 201

    for role in ("annotator", "viewer"):
        colleague.memberships.update(role=role)
        assert api.put(f"{API}tiers/{laugh.tier_id}/guideline/", {"guideline": "mine"}).status_code == 403
        assert api.post(f"{API}examples/", example).status_code == 403
    tier = api.get(f"{API}guidelines/{laugh.tier_id}/").json()
    [told] = [label for label in tier["labels"] if label["name"] == "laugh"]
    assert (told["guideline"], len(told["examples"]), tier["examples"][0]["note"]) == (text, 1, "plain talk")
    page = api.get(f"/projects/study/team/guidelines/?tier={laugh.tier_id}").text
    assert ("&lt;b&gt;laughter" in page, page.count("data-plays"), "<textarea" in page) == (True, 2, False)


def test_an_example_that_does_not_fit_is_refused_with_the_cause(api, talk):
    laugh = Label.objects.get(name="laugh")
    good = {"recording": talk.pk, "tier": laugh.tier_id, "label": laugh.pk, "start_ms": 0, "end_ms": 100}
    for n in range(MOST_EXAMPLES):
        api.post(f"{API}examples/", good | {"start_ms": n + 1})
    for bad, cause in [
        ({}, "has 12 examples"),
        ({"end_ms": 0}, "up to 30 s"),
        ({"end_ms": 30_001}, "up to 30 s"),
        ({"end_ms": 99_000}, "48.000 s long"),
        ({"channel": 2}, "no channel 2"),
        ({"label": Label.objects.get(name="sad").pk}, "is not a label of"),
    ]:
        assert cause in api.post(f"{API}examples/", good | bad).json()["detail"]
    assert Example.objects.count() == MOST_EXAMPLES
