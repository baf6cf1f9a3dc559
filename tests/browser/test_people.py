from playwright.sync_api import expect

from annotation.limits import MB
from tests.relay import Relay, padded
from tests.sounds import LOW, turns, wav

PASSWORD = "a long enough phrase"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_from_an_invitation_to_a_password_a_token_and_the_api(study, page, site):
    address, visitor = site
    page.goto(f"{study.pages}team/")
    page.get_by_label("Role of owner").select_option("viewer")
    expect(page.get_by_role("alert").first).to_contain_text("only owner")
    expect(page.get_by_label("Role of owner")).to_have_value("owner")
    page.get_by_label("Whom it is for").fill("<b>newcomer</b>")
    press(page, "Create link")
    expect(page.locator("#invitations")).to_contain_text("<b>newcomer</b>")
    link = page.get_by_label("Invitation link").input_value()

    page.context.clear_cookies()
    page.goto(link)
    for label, text in {"Name": "First", "Password": PASSWORD, "Password again": PASSWORD}.items():
        page.get_by_label(label, exact=True).fill(text)
    press(page, "Join")
    expect(page).to_have_url(study.pages)
    press(page, "Sign out")
    page.goto(f"{address}/account/")
    page.get_by_label("Name").fill("first")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    page.get_by_label("What the token is for").fill("nightly")
    press(page, "Create token")
    expect(page.locator("#tokens")).to_contain_text("nightly")
    token = page.get_by_label("New token").input_value()
    assert b'"name":"First"' in visitor.read("/api/account/", Authorization=f"Bearer {token}")

    page.goto(f"{address}/api/docs/#/account/account_retrieve")
    press(page, "Try it out")
    press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"annotator"')


def test_an_upload_outlasts_a_drop_and_goes_on_after_a_reload(study, page, site, tmp_path):
    address, _ = site
    file = padded(wav(tmp_path / "talk.wav", turns([LOW])), 20 * MB)
    with Relay(int(address.rpartition(":")[2]), drop_after=[3 * MB, 10 * MB], then_refuse=True) as relay:
        overview = study.pages.replace(address, relay.address)
        page.goto(overview)
        page.set_input_files("#files", file)
        expect(page.locator("#upload-progress")).not_to_have_js_property("value", 0)
        expect(page.locator("#upload-count")).to_contain_text("Trying again")
        page.goto(study.pages)
        relay.refuses = False
        page.goto(overview)
        with page.expect_request(lambda request: request.method == "PUT") as first:
            page.set_input_files("#files", file)
        assert f"offset={8 * MB}&" in first.value.url
        expect(page.locator("#uploading")).to_be_hidden()
    study.settle()
    [recording] = study.call("recordings/")["results"]
    assert recording["segments"] == 1
