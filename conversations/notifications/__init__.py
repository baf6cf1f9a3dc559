"""Situations, rules and study tables. Nothing here knows of the database."""
