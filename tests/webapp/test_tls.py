"""Behind a proxy that ends TLS. The test plays the proxy, and talks only to its own server on 127.0.0.1."""

import re
import socket
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest
from django.core.exceptions import ImproperlyConfigured

from webapp.address import configured_address

SITE = "https://earmark.example.org"
CSRF = "a" * 32


def ask(port, path, headers=(), form=None):
    headers = dict(headers)
    if form:
        headers |= {"Cookie": f"csrftoken={CSRF}", "X-CSRFToken": CSRF}
        headers["Content-Type"] = "application/x-www-form-urlencoded"
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST" if form else "GET", path, form and urlencode(form), headers)
        response = connection.getresponse()
        response.read()
        return response


def proxied(visitor="192.0.2.1"):
    return {"Host": urlsplit(SITE).netloc, "Origin": SITE, "X-Forwarded-Proto": "https", "X-Forwarded-For": visitor}


def test_one_setting_makes_the_site_fit_for_tls(earmark):
    earmark.env["EARMARK_URL"] = f"{SITE}/"
    assert "no issues (0 silenced)" in earmark("check", "--deploy", "--fail-level", "WARNING").stdout
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    link = earmark.serve("--no-workers", port=port)
    assert link.startswith(f"{SITE}/sign-in/")

    assert ask(port, "/health").headers["Content-Type"] == "application/json"
    assert ask(port, "/account/").headers["Location"] == f"{SITE}/account/"
    assert ask(port, "/sign-in/", proxied() | {"Host": "other.example.org"}).status == 400
    entered = ask(port, urlsplit(link).path, proxied())
    assert (entered.status, entered.headers["Strict-Transport-Security"][:16]) == (302, "max-age=31536000")
    assert ["Secure" in cookie for cookie in entered.headers.get_all("Set-Cookie")] == [True] * 3
    wrong = {"username": "owner", "password": "wrong"}
    assert ask(port, "/sign-in/", proxied(), wrong).status == 200
    assert ask(port, "/sign-in/", proxied() | {"Origin": "https://other.example.org"}, wrong).status == 403

    # Only the address that the proxy itself added counts, and a restart forgets nothing.
    assert [ask(port, "/join/x/", proxied(f"198.51.100.{n}, 192.0.2.1")).status for n in range(31)][-2:] == [403, 429]
    earmark.stop()
    earmark.serve("--no-workers", port=port)
    assert [ask(port, "/join/x/", proxied(each)).status for each in ("192.0.2.1", "192.0.2.2")] == [429, 403]


@pytest.mark.parametrize("text", ["example.org", "https://", "ftp://a", "https://a/b", "https://a:x", "https://me@a"])
def test_an_address_that_cannot_work_is_refused(monkeypatch, text):
    monkeypatch.setenv("EARMARK_URL", text)
    with pytest.raises(ImproperlyConfigured, match="Give an address with no path"):
        configured_address()


def test_an_address_is_written_as_browsers_write_an_origin(monkeypatch):
    monkeypatch.setenv("EARMARK_URL", "HTTPS://Earmark.example.org:443/")
    assert configured_address() == SITE


@pytest.mark.django_db
def test_the_policy_allows_nothing_inline(client, settings):
    policy = client.get("/sign-in/")["Content-Security-Policy"]
    assert "unsafe" not in policy
    assert {"object-src 'none'", "frame-ancestors 'none'", "base-uri 'none'"} <= set(policy.split("; "))
    for template in settings.TEMPLATES[0]["DIRS"][0].rglob("*.html"):
        assert not re.search(r'\s(style|on[a-z]+)="|<style|<script(?![^>]* src=)', template.read_text()), template
