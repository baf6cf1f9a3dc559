import pytest
from playwright.sync_api import expect

from tests.browser.labelling import Annotator
from tests.sounds import HIGH, LOW, turns, wav


def test_ratings_are_given_by_key_and_pointer_and_then_suggested(study, page, tmp_path):
    study.add(wav(tmp_path / "talk.wav", turns([LOW, HIGH] * 12)))
    study.call("", "PATCH", has_checks=False)
    page.goto(f"{study.pages}label/?tier=valence")
    page.get_by_role("button", name="Rate valence").click()
    expect(page.locator(".anchors")).to_contain_text("negative")
    me, given = Annotator(page).wait(), {}

    def give(rating, *keys):
        given[me.span.start] = rating
        me.press(*keys)

    give(-1, "1")
    give(0.5, "7")
    give(0.1, "+", "+", "Enter")
    give(1, "End")
    given[me.span.start], rail = -0.5, page.locator(".rail").bounding_box()
    page.mouse.click(rail["x"] + rail["width"] / 4, rail["y"])
    expect(page.locator("#said")).to_have_text("Rated valence −0.5")
    me.saved()
    assert {start: float(value) for start, _, value in study.said("valence")} == pytest.approx(given)

    study.train()
    page.goto(f"{study.pages}settings/")
    page.get_by_label("Words for 1").fill("<b>glad")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Words for 1")).to_have_attribute("value", "<b>glad")
    expect(page.locator("[data-busy], output")).to_have_count(0)
    page.goto(f"{study.pages}label/?tier=valence")
    start, shown = me.wait().span.start, page.locator(".pin.suggested b").text_content()
    expect(page.locator(".anchors")).to_contain_text("<b>glad")
    me.press("Enter")
    me.saved()
    [accepted] = [row for row in study.rows("valence") if row["how"] == "accepted"]
    assert (float(accepted["start"]), float(accepted["label"])) == (start / 1000, float(shown[:-1].replace("−", "-")))
