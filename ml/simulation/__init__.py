"""Replaying the labelling loop against known labels."""
