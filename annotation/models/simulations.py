"""Replays of a project's labelling."""
