"""Stretches of raw audio that are drawn at random, to be labelled completely."""
