"""Training the heads that cut stretches of voice. See `__main__`."""
