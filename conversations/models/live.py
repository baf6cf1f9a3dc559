"""Live listening."""
