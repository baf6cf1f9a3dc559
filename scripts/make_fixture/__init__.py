"""Makes tests/fixtures/VERSION: a small data folder that every later version must open.

    python -m scripts.make_fixture VERSION

Run it once for each release. A stored folder is never made again or changed.
"""
