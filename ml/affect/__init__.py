"""Learning ratings, such as valence and activation."""
