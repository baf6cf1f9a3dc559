"""Training the shipped speaker models."""
