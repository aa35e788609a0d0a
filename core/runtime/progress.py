"""How a long job reports its progress and learns that it should stop."""

from collections.abc import Callable

# Called with (steps done, steps in all, what is happening). It may raise `Cancelled`.
Progress = Callable[[int, int, str], None]


def silent(done: int, total: int, message: str) -> None:
    """The progress callback for callers that show none."""
