from playwright.sync_api import expect

from tests.installation import Visitor


def test_an_open_page_says_when_no_worker_is_alive_and_stops_when_one_is_back(earmark, page):
    Visitor(earmark.serve("--no-workers", "--processes", 1)).sign_in(page)
    page.goto(earmark.address)
    notice = page.locator("#workers")
    expect(notice).to_contain_text("No worker is alive for new recordings or training")
    expect(notice).to_contain_text("Run earmark worker on the server")
    earmark.start("worker")
    expect(notice).to_be_empty()
