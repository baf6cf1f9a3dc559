"""Making each segment hold one thing: one speaker, or one event."""
