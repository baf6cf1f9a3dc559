"""The study kit of Schulze's thesis. It builds on `annotation` and `ml`, and neither imports it."""
