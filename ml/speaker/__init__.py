"""Telling voices apart: voiceprints, their scores, thresholds and clusters."""
