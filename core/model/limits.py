"""Sizes past which input is refused at once."""

MAX_CASES = 20_000
MAX_TRIANGLES = 20_000_000
MAX_STUDY_BYTES = 4 * 1024**3
