from uuid import uuid4

from playwright.sync_api import expect

from tests.annotation.helpers import turn, voice_at
from tests.browser.labelling import Annotator
from tests.sounds import HIGH, LOW, turns, wav


def join(study, page, name):
    """From here on the browser is a new annotator's."""
    link = study.call("invitations/", "POST", role="annotator")["link"]
    page.context.clear_cookies()
    page.goto(link)
    for label, text in {
        "Name": name,
        "Password": "a long enough phrase",
        "Password again": "a long enough phrase",
    }.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_role("button", name="Join").click()
    expect(page).to_have_url(study.pages)


def test_work_is_assigned_on_the_tab_and_done_in_time_order_with_blind_items_as_checks(study, page, tmp_path):
    for name, count in (("interview", 4), ("other", 2)):
        study.add(wav(tmp_path / f"{name}.wav", turns([LOW, HIGH] * (count // 2))))
    join(study, page, name := f"first-{uuid4().hex[:4]}")
    own = page.context.cookies()

    study.visitor.sign_in(page)
    page.goto(f"{study.pages}settings/")
    page.get_by_label("Share of items").fill("100")
    page.keyboard.press("Tab")
    expect(page.locator("#blind")).to_contain_text("about 100 will each go to 2 people")
    page.goto(f"{study.pages}team/assignments/")
    page.get_by_label("Names that hold").fill("inter")
    expect(page.locator("#chosen")).to_contain_text("1 recording, 4 segments")
    for tier in ("speaker", "affect"):
        page.get_by_label(tier).uncheck()
    page.get_by_role("button", name="Assign", exact=True).click()
    expect(page.get_by_role("alert")).to_have_text("Choose at least one person.")
    page.get_by_label(name).check()
    page.get_by_label("Order").select_option("time")
    page.get_by_role("button", name="Assign", exact=True).click()
    expect(page.locator("#assignments")).to_contain_text("not started 0 of 4")

    page.context.add_cookies(own)
    page.goto(study.pages)
    page.get_by_role("region", name="Your work").get_by_role("link", name="Start").click()
    annotator = Annotator(page).wait()
    for n in range(4):
        assert (annotator.file, annotator.span, annotator.is_check) == ("interview.wav", turn(n), True)
        annotator.press("1") if n < 3 else page.keyboard.press("1")
    expect(page.locator("#empty-title")).to_have_text("This assignment is done")
    expect(page.locator("#tally")).to_have_text("4 of 4 segments done.")
    assert {(row["annotator"], row["how"]) for row in study.rows("event")} == {(name, "blind")}
    page.get_by_role("link", name="Go on to other work").click()
    expect(page.get_by_role("region", name="Assignment")).to_have_count(0)
    annotator.wait()


def test_practice_tells_the_settled_answer_and_keeps_the_score(study, page, tmp_path):
    study.add(wav(tmp_path / "talk.wav", turns([LOW, HIGH])))
    study.say("speaker", *((*turn(n), voice_at(turn(n))) for n in range(2)))
    join(study, page, f"newcomer-{uuid4().hex[:4]}")
    page.goto(f"{study.pages}team/practice/")
    page.get_by_role("link", name="Practise").click()
    annotator = Annotator(page).wait()
    for last in (False, True):
        assert (annotator.labels, annotator.suggestion) == (["low", "high"], None)
        page.keyboard.press("1")
        verdict = {"low": "✓ Right.", "high": "✗ Not this time."}[settled := voice_at(annotator.span)]
        expect(page.locator("#verdict:visible")).to_contain_text(f"{verdict} The settled label is “{settled}”.")
        page.keyboard.press("Enter") if last else annotator.press("Enter")
    expect(page.get_by_role("heading", name="Nothing more to practise on")).to_be_visible()
    expect(page.locator("#score")).to_have_text("1 of 2 right.")
    assert len(study.rows("speaker")) == 2
