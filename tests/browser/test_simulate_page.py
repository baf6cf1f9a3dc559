from playwright.sync_api import expect

from tests.installation import rows_of
from tests.sounds import HIGH, LOW, turns, wav

# The worker starts afresh, and gives way to every other test.
SLOW_MS = 180_000


def test_run_stop_download_and_delete_a_simulation(study, page, tmp_path):
    page.goto(f"{study.pages}simulate/")
    expect(page.get_by_role("heading", name="too few labels")).to_be_visible()

    study.add(wav(tmp_path / "talk.wav", turns([LOW, HIGH] * 15)))
    study.say("speaker", *((2000 * n + 500, 2000 * n + 1500, ["Ann", "Bob"][n % 2]) for n in range(30)))
    page.reload()
    run, shown = page.get_by_role("button", name="Run simulation"), page.locator("#simulation")
    page.get_by_label("Batch").fill("1")
    page.get_by_label("Seeds").fill("10")
    run.click()
    expect(page.get_by_role("alert")).to_contain_text("30,000 rounds")

    page.get_by_label("Budget").fill("24")
    run.click()
    expect(shown).to_contain_text("Replaying", timeout=SLOW_MS)
    page.reload()
    page.get_by_role("button", name="Stop").click()
    expect(shown).to_contain_text("was stopped")

    page.get_by_label("Batch").fill("6")
    page.get_by_label("Seeds").fill("1")
    page.get_by_role("checkbox", name="margin where").uncheck()
    run.click()
    expect(shown.locator("line-chart .legend")).to_contain_text("all labels100%", timeout=SLOW_MS)
    expect(shown).to_contain_text("30 segments in 2 classes; 5 folds blocked in time")
    expect(shown.get_by_role("rowheader")).to_have_text(["default", "random"])
    with page.expect_download() as download:
        shown.get_by_role("link", name="Curves").click()
    assert [row["labels"] for row in rows_of(download.value.path().read_text())] == ["6", "12", "18", "24"] * 2

    expect(page.locator("#runs li")).to_have_count(2)
    page.get_by_role("button", name="Delete").click()
    expect(shown).to_contain_text("was stopped")
