"""Curve files: their formats, and the way from their numbers into the patient frame."""
