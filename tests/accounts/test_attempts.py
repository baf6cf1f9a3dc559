import re
from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.db.models import F

from annotation.services import people
from tests.accounts.conftest import PASSWORD, browser_of, script_with, sign_in, who
from webapp.accounts import attempts, tokens
from webapp.accounts.links import make_link
from webapp.models import Attempt


def test_ten_failures_stop_even_the_right_password_for_a_quarter_of_an_hour(member):
    member("first")
    assert {sign_in("first").status_code for _ in range(12)} == {302}  # successes do not count
    assert {sign_in(name, "wrong").status_code for name in ["first", "FIRST"] * 5} == {200}
    Attempt.objects.update(made=F("made") - timedelta(minutes=10))
    refused = sign_in("first")
    assert refused.status_code == 429
    assert 200 < int(refused["Retry-After"]) <= 300
    assert sign_in("first", address="192.0.2.2").status_code == 302
    Attempt.objects.update(made=F("made") - timedelta(minutes=5))
    assert sign_in("first").status_code == 302  # the refused try did not lengthen the wait
    assert not Attempt.objects.exists()


def test_nothing_tells_whether_a_name_exists(member):
    def answers(name, address):
        replies = [sign_in(name, "wrong", address) for _ in range(11)]
        return [(each.status_code, re.sub(r'value="[^"]*"', "", each.content.decode())) for each in replies]

    member("first")
    people.annotator("credited")
    assert answers("first", "192.0.2.1") == answers("nobody", "192.0.2.2") == answers("credited", "192.0.2.3")


@pytest.mark.parametrize(("address", "other"), [("192.0.2.1", "192.0.2.2"), ("2001:db8::{n}", "2001:db8:0:1::1")])
def test_one_address_cannot_try_many_names(member, address, other):
    member("first")
    assert [sign_in(f"name {n}", address=address.format(n=n)).status_code for n in range(31)] == [200] * 30 + [429]
    assert sign_in("first", address=other).status_code == 302


def test_many_addresses_cannot_try_one_name_nor_lock_its_owner_out(member):
    first, usual, theirs = member("first"), browser_of(), browser_of()
    member("second")
    for name, client in (("first", usual), ("second", theirs)):
        sign_in(name, client=client)
        client.post("/sign-out/")
    assert [sign_in("first", "wrong", f"192.0.2.{n}").status_code for n in range(31)] == [200] * 30 + [429]
    assert sign_in("first", client=theirs).status_code == 429
    assert sign_in("first", client=usual).status_code == 302
    assert browser_of().get(make_link(first, "")).status_code == 302
    assert [sign_in("first", "wrong", client=usual).status_code for _ in range(11)] == [200] * 10 + [429]


def test_tries_count_while_they_are_being_checked():
    with ExitStack() as at_once:
        for _ in range(2):
            at_once.enter_context(attempts.limited({"x": 2}))
        with pytest.raises(attempts.TooManyAttempts):
            at_once.enter_context(attempts.limited({"x": 2}))


def test_wrong_links_and_tokens_are_limited_and_right_ones_still_work(member):
    first, client, script = member("first"), browser_of(), script_with("wrong")

    def guess():
        pages = [client.get(f"/{kind}/wrong/") for kind in ("sign-in", "join", "password")]
        return [*pages, script.get("/api/projects/"), browser_of(first).post("/api/account/join/", {"link": "x"})]

    for _ in range(6):
        assert [each.status_code for each in guess()] == [403, 403, 403, 401, 400]
    assert {(each.status_code, int(each["Retry-After"]) > 0) for each in guess()} == {(429, True)}
    assert who(script_with(tokens.create(first, "x")[1])) == "first"
    assert client.get(make_link(first, "")).status_code == 302


def test_an_open_browser_cannot_be_used_to_guess_its_password(member):
    client, change = browser_of(member("first")), {"old_password": "wrong", "new_password": PASSWORD + "!"}
    assert [client.post("/api/account/password/", change).status_code for _ in range(11)] == [400] * 10 + [429]
