"""Held-out predictions, their errors, ranges and statistics."""
