"""Reporting progress, which is also how a caller cancels."""

from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from torch import Tensor


class Report(NamedTuple):
    """`done` of `total` model calls, and where there is one, the latent so far and its goal."""

    stage: str
    done: int
    total: int
    estimate: "Tensor | None" = None
    target: "Tensor | None" = None


Progress = Callable[[Report], None]
"""Raise from it to cancel."""


class Tick(Protocol):
    """Called after each model call."""

    def __call__(
        self, estimate: "Tensor | None" = None, target: "Tensor | None" = None
    ) -> None: ...


def silent(*args: object, **kwargs: object) -> None:
    """The `Progress` or `Tick` of a caller that wants none."""


def ticker(progress: Progress, stage: str, total: int) -> Tick:
    progress(Report(stage, 0, total))
    done = count(1)

    def tick(estimate: "Tensor | None" = None, target: "Tensor | None" = None) -> None:
        progress(Report(stage, min(next(done), total), total, estimate, target))

    return tick
