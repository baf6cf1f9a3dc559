"""Trains the weights that ship in ml/voice/weights. See docs/voice.md."""
