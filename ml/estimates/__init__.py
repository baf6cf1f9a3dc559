"""What random samples say about the rest: how good the suggestions are, and how much is still to be found."""
