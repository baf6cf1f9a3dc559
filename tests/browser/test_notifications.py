from playwright.sync_api import expect

from benchmarks.notifications import simulated_user
from conversations.notifications import table
from tests.installation import rows_of

EXAMPLE = "in a formal conversation, light only, unless it is family"
PHONE = {"width": 360, "height": 740}


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_write_try_and_order_rules_and_answer_a_prompt_on_a_phone(study, page):
    page.set_viewport_size(PHONE)
    page.goto(f"{study.pages}conversations/notifications/")
    new, rules, trial = page.get_by_label("New rule"), page.locator("#rules li"), page.locator("#trial")

    new.fill("in a formel conversation, light")
    new.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text('Did you mean "formal"?')
    for n, text in enumerate(['from "<b>club</b>", ring', EXAMPLE], 1):
        new.fill(text)
        new.press("Enter")
        expect(rules).to_have_count(n)
    expect(rules.first).to_contain_text("If the sender’s group is “<b>club</b>”: ring.")
    page.get_by_label("Move rule 2 up").click()
    expect(rules.first).to_contain_text(EXAMPLE)

    trial.locator("[name=talking]").select_option("talking")
    trial.locator("[name=type]").select_option("formal goal-directed")
    for group, outcome in (("work", "Light Your rule 1 says"), ("family", "Rule 1 gave way to its exception")):
        trial.get_by_label("Sender’s group").fill(group)
        trial.get_by_role("button", name="Decide").click()
        expect(trial.get_by_role("alert")).to_contain_text(outcome)
    page.get_by_label("Delete rule 2").click()
    expect(rules).to_have_count(1)

    study.call("notifications/", "POST", sender_group="friends")
    prompts = page.locator("#prompts")
    expect(prompts).to_contain_text("from friends · not listening")
    prompts.get_by_text("correct the type or affect").click()
    prompts.get_by_label("Affect").select_option("happy")
    assert fits(page)
    prompts.get_by_role("button", name="Chime").click()
    expect(prompts).to_be_hidden()
    expect(page.locator("#recent")).to_contain_text("You said chime")
    expect(page.locator("#forest")).to_contain_text("1 of 10 answers")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export my answers").click()
    [row] = rows_of(download.value.path().read_text())
    assert (row["sender_group"], row["talking"], row["affect"], row["answer"]) == ("friends", "", "happy", "chime")

    page.get_by_role("button", name="Delete my data").click()
    expect(rules).to_have_count(0)
    expect(page.locator("#recent")).to_contain_text("None yet")


def test_import_a_simulated_study_and_run_its_report(study, page, tmp_path):
    page.goto(f"{study.pages}conversations/study/")
    form, report = page.locator("#table"), page.locator("#report")
    (bad := tmp_path / "bad.csv").write_text("participant,lat,lon,answer\na,48.1,11.5,ring\n")
    entries = [*simulated_user(0, 40, size=16), *simulated_user(1, 5, size=16)]
    (good := tmp_path / "simulated.csv").write_text("".join(table.write(entries)))
    for file, button, said in (
        (bad, "Import", "line 1: Earmark takes no coordinates"),
        (good, "Check only", "45 rows would be added"),
        (good, "Import", "45 rows added"),
    ):
        form.get_by_label("Study table").set_input_files(file)
        form.get_by_role("button", name=button).click()
        expect(form.get_by_role("alert")).to_contain_text(said)

    report.get_by_role("button", name="Run the report").click()
    expect(report.get_by_role("rowheader")).to_have_count(4, timeout=120_000)
    expect(report).to_contain_text("Left out 1 participant with under 30 such answers: simulated-01.")
    page.set_viewport_size(PHONE)
    assert fits(page)
    page.get_by_role("button", name="Delete all").click()
    expect(report).to_contain_text("Import a study table to begin")
