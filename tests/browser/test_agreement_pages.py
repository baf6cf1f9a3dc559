import pytest
from playwright.sync_api import expect

from tests.sounds import HIGH, LOW, turns, wav


@pytest.fixture
def told(study, tmp_path):
    """Imports blind labels. Each row is a turn, a tier and what the first, second and third person said."""
    study.add(wav(tmp_path / "talk.wav", turns([LOW, HIGH] * 12)))

    def tell(*rows):
        lines = [
            f"talk.wav,{2 * n + 0.5},{2 * n + 1.5},{tier},{value},{name},blind\n"
            for n, tier, *values in rows
            for name, value in zip(("first", "second", "third"), values, strict=False)
        ]
        study.load(f"file,start,end,tier,label,annotator,how\n{''.join(lines)}")

    return tell


def decide(page, key):
    """Once the sound has played."""
    expect(page.get_by_role("button", name="Context")).to_be_enabled()
    page.keyboard.press(key)


def saved(page, study, tier):
    expect(page.locator("#saved")).to_have_text("✓ Saved")
    return [(start // 2000, label) for start, _, label in study.said(tier)]


def test_a_reviewer_hears_decides_and_undoes_and_a_lost_reply_saves_once(routed, page, study, told):
    told((0, "event", "laugh", "laugh", "sigh"), (1, "event", "cough", "<b>sigh"), (2, "valence", -1, 0.5))
    page.goto(f"{study.pages}team/disagreements/")
    expect(page.locator("#list .tag")).to_have_text(["Tie", "Split", "Far apart"])
    expect(page.locator(".answer")).to_have_text(["Hcoughfirst", "J<b>sighsecond"])
    expect(page.get_by_role("button", name="Context")).to_be_enabled()
    assert page.evaluate("played") == pytest.approx([1, 1, 3], abs=0.01)

    page.route("**/edits/", lambda route: (route.fetch(), route.abort()), times=1)
    decide(page, "j")
    expect(page.locator(".answer .people")).to_have_text(["first, second", "third"])
    decide(page, "n")
    assert saved(page, study, "event") == [(1, "<b>sigh")]
    assert [each["how"] for each in study.call("annotations/")["results"]].count("decided") == 2
    page.keyboard.press("u")
    expect(page.locator("#list .tag")).to_have_text(["Decided", "Split", "Far apart"])
    assert saved(page, study, "event") == [(0, "laugh"), (1, "<b>sigh")]
    decide(page, "a")
    decide(page, "9")
    assert sorted(saved(page, study, "event")) == [(0, "laugh"), (0, "sigh"), (1, "<b>sigh")]
    assert saved(page, study, "valence") == [(2, "1.0")]
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("heading", name="Nothing to settle")).to_be_visible()


def test_the_next_page_begins_where_this_one_ends_whatever_was_decided(page, study, told):
    told(*[(n, "event", "laugh", "sigh") for n in range(22)])
    page.goto(f"{study.pages}team/disagreements/?tier=event")
    decide(page, "h")
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#range")).to_have_text("20–21 of 21")
    expect(page.locator("#times")).to_contain_text("0:40.5")


def test_leaving_someone_out_changes_the_agreement_and_the_export(page, study, told):
    told((0, "event", "laugh", "laugh", "sigh"), (1, "event", "sigh", "sigh", "sigh"), (2, "event", "", "", "cough"))
    page.goto(f"{study.pages}team/agreement/")
    expect(page.locator(".figures dd").first).to_have_text("0.38")
    page.get_by_role("link", name="Pace").click()
    page.get_by_role("button", name="Leave out third").click()
    expect(page.get_by_role("button", name="Bring back third")).to_be_visible()
    assert [label for *_, label in study.said("event")] == ["laugh", "sigh"]
    page.get_by_role("link", name="Agreement", exact=True).click()
    expect(page.locator(".figures dd").first).to_have_text("1.00")
