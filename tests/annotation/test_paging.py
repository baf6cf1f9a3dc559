from drf_spectacular.generators import SchemaGenerator

from annotation.services import projects
from tests.annotation.helpers import add, say, turn
from tests.sounds import LOW, turns, wav

#: Each is bounded by a limit on tiers, labels or hunts, or by what was asked for.
SHORT = {"tiers", "hunts", "progress", "speakers", "lanes", "peaks", "pitch", "guidelines", "items"}


def test_every_list_that_can_be_long_is_paged_and_takes_a_token():
    schema = SchemaGenerator().get_schema(public=True)
    assert schema["components"]["securitySchemes"]["token"]["scheme"] == "bearer"
    unpaged = set()
    for path, methods in schema["paths"].items():
        assert all({"token": []} in each["security"] for each in methods.values()), path
        if get := methods.get("get"):
            answer = get["responses"]["200"].get("content", {}).get("application/json", {}).get("schema", {})
            if answer.get("type") == "array" and "offset" not in {each["name"] for each in get.get("parameters", [])}:
                unpaged.add(path.split("/")[-2])
    assert unpaged <= SHORT


def test_a_plain_list_stays_plain_and_names_its_next_page(api, owner):
    for name in "abc":
        projects.create(name=name, member=owner)
    assert [(each["name"], each["role"]) for each in api.get("/api/projects/").json()] == [(n, "owner") for n in "abc"]
    first = api.get("/api/projects/?limit=2")
    assert (len(first.json()), first["X-Total-Count"]) == (2, "3")
    last = api.get(first["Link"].partition(">")[0][1:])
    assert ([each["name"] for each in last.json()], "Link" in last) == (["c"], False)


def test_the_api_gives_what_the_recordings_and_export_pages_show(api, project, talk, tmp_path):
    add(project, wav(tmp_path / "a.wav", turns([LOW])))
    for n in range(6):
        say(talk, turn(n), "speaker", "low")
    tier = project.tiers.get(name="speaker").pk
    page = api.get(f"/api/projects/study/recordings/done/?order=-{tier}&limit=1").json()
    assert (page["count"], [each["recording"] for each in page["results"]]) == (2, [talk.pk])
    assert {"tier": tier, "annotations": 6, "share": 6 / 24} in page["results"][0]["tiers"]
    assert api.get("/api/projects/study/export/choices/").json() == {"annotators": ["owner"], "speakers": ["low"]}
