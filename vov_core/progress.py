"""Reporting progress, which is also how a caller cancels."""

from collections.abc import Callable
from itertools import count

Progress = Callable[[str, int, int], None]
"""Called with a stage, the model calls done and their total. Raise from it to cancel."""

Tick = Callable[[], None]
"""Called after each model call."""


def silent(stage: str, done: int, total: int) -> None:
    """The `Progress` of a caller that wants none."""


def ticker(progress: Progress, stage: str, total: int) -> Tick:
    progress(stage, 0, total)
    done = count(1)
    return lambda: progress(stage, next(done), total)
