"""Everything that can be configured comes from the environment: see docs/running.md."""

import hashlib
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.utils.csp import CSP

from webapp.address import configured_address
from webapp.data_folder import open_data_folder

DATA_FOLDER, SECRET_KEY = open_data_folder()
# Tells this installation from others that share a Redis server, or a browser's cookies for 127.0.0.1.
INSTALLATION = hashlib.sha256(f"installation {SECRET_KEY}".encode()).hexdigest()[:8]
# A wheel carries static/ and templates/ inside this package. A checkout has them beside it.
_package = Path(__file__).resolve().parent
_assets = _package if (_package / "templates").is_dir() else _package.parent

DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *os.environ.get("EARMARK_HOSTS", "").replace(",", " ").split()]
ROOT_URLCONF = "webapp.urls"
USE_I18N = False
TIME_ZONE = "UTC"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "drf_spectacular_sidecar",
    "annotation",
    "conversations",
    "webapp",
]
#: See annotation/units.py.
UNITS = {"conversation": "conversations.selectors.units:Conversations"}
#: Export formats of other apps, and their modules.
FORMATS = {"conversations": "conversations.format"}
#: What a new project can start with, and the function that adds it.
PROJECT_TEMPLATES = {"conversations": "conversations.services.studies:add_template"}
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "webapp.middleware.private_responses",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "webapp.middleware.same_account",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "webapp.middleware.AttemptsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.csp",
                "django.template.context_processors.request",
                "webapp.health.context",
                "webapp.accounts.pages.browser_context",
            ],
            "builtins": [
                "django.templatetags.static",
                "annotation.templatetags.figures",
                "annotation.templatetags.modules",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0  # file names carry no hash, so browsers must ask whether they changed
WHITENOISE_MIMETYPES = {".js": "text/javascript"}

SECURE_CSP = {
    "default-src": [CSP.SELF],
    "script-src": [CSP.SELF],
    "style-src": [CSP.SELF, CSP.NONCE],  # wavesurfer writes a style element
    "img-src": [CSP.SELF, "data:"],  # the icons of the API's documentation
    "object-src": [CSP.NONE],
    "frame-ancestors": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
}
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
LOGIN_URL = "sign-in"
SESSION_COOKIE_NAME = f"earmark-{INSTALLATION}"
SESSION_COOKIE_AGE = 90 * 24 * 3600
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]

if SITE_URL := configured_address():
    _host = str(urlsplit(SITE_URL).hostname)
    ALLOWED_HOSTS.append(f"[{_host}]" if ":" in _host else _host)
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
_behind_tls = SITE_URL.startswith("https:")
# Whose X-Forwarded-For and X-Forwarded-Proto are believed. waitress removes those of anyone else.
TRUSTED_PROXY = os.environ.get("EARMARK_PROXY") or ("*" if _behind_tls else None)
if _behind_tls:
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT, SECURE_SSL_HOST = True, urlsplit(SITE_URL).netloc
    SECURE_REDIRECT_EXEMPT = [r"^health$"]  # asked from beside the server, not through the proxy
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

DATABASES: dict[str, Any]
if _url := os.environ.get("DATABASE_URL"):
    DATABASES = {"default": dj_database_url.parse(_url)}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_FOLDER / "earmark.sqlite3"}}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["CONN_MAX_AGE"] = None
    DATABASES["default"]["OPTIONS"] = {
        # A transaction that starts by reading cannot wait for the write lock later: it fails at once.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        # What is deleted is overwritten, since it can be a sample of someone's voice.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
else:
    DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
    DATABASES["default"].setdefault("OPTIONS", {})["pool"] = {"min_size": 1, "max_size": 20, "timeout": 5}
    # Or the pool would wait ever longer between its attempts, and notice minutes late that the database is back.
    DATABASES["default"]["OPTIONS"]["pool"]["reconnect_timeout"] = 2
    # The queue's subqueries look costly to the planner, which would spend a second compiling what runs in milliseconds.
    DATABASES["default"]["OPTIONS"].setdefault("options", "-c jit=off")

CELERY_BROKER_URL = os.environ.get("CELERY_BROKER_URL") or "filesystem://"
BROKER_FOLDER = DATA_FOLDER / "broker"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if CELERY_BROKER_URL == "filesystem://":
    CELERY_BROKER_TRANSPORT = "webapp.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(BROKER_FOLDER),
        "data_folder_out": str(BROKER_FOLDER),
        "control_folder": str(BROKER_FOLDER / "control"),
        "polling_interval": 0.1,
    }
else:
    # A broker that is down must not hold up a label. The server sends the job again later.
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "global_keyprefix": f"earmark-{INSTALLATION}:",
        "max_retries": 0,
        "socket_connect_timeout": 1,
        # A worker whose acknowledgement cannot reach Redis would never ask for another message.
        "ack_emulation": False,
    }
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_ACKS_LATE = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "webapp.accounts.tokens.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "annotation.api.base.handle_exception",
    "URL_FORMAT_OVERRIDE": None,  # `format` is the export's parameter
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Earmark",
    "VERSION": "1",
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SCHEMA_PATH_PREFIX": r"/api(/projects/\{project\}(?=/.))?",
    "ENUM_NAME_OVERRIDES": {"TierKind": "annotation.models.Tier.Kind", "JobKind": "annotation.models.Job.Kind"},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"outages": {"()": "webapp.logs.OneLineForAnOutage"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "filters": ["outages"]}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        name: {"level": "ERROR"} for name in ("django.request", "kombu.connection", "psycopg.pool", "waitress.queue")
    },
}
