"""The address under which people reach the site."""

import os
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpRequest


def configured_address() -> str:
    """`EARMARK_URL` as a browser would write its origin, or nothing."""
    if not (text := os.environ.get("EARMARK_URL", "").strip()):
        return ""
    try:
        url = urlsplit(text.lower().rstrip("/"))
        usual_port = {"http": 80, "https": 443}[url.scheme]
        if url.hostname and url.port != 0 and not any((url.path, url.query, url.fragment, url.username)):
            return f"{url.scheme}://{url.netloc.removesuffix(f':{usual_port}')}"
    except KeyError, ValueError:
        pass
    raise ImproperlyConfigured(f'EARMARK_URL is "{text}". Give an address with no path: https://earmark.example.org')


def address_for(request: HttpRequest) -> str:
    """For a link that will be passed on to someone else."""
    return settings.SITE_URL or request.build_absolute_uri("/").rstrip("/")
