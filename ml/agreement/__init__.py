"""What several people said of the same sounds: the one answer that counts, and how far they agree."""
