"""Noisy, labelled audio made from clean speech, as in chapter 7 of Schulze (2016). All of it is mono at 16 kHz."""
