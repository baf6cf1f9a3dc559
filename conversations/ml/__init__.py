"""Work on arrays, with no Django."""
