"""Several memories, each with a weight, as one."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from torch import Tensor

from .. import limits
from ..errors import VovError
from ..memory import Memory
from ..prior import Denoiser
from ..progress import Tick
from ..sampler import last
from ..vector.adapter import adapter_of
from ..vector.recall import estimates

STEPS = 1 + limits.RECALL_STEPS.most


class Part(NamedTuple):
    memory: Memory
    weight: float = 1.0


def active_parts(parts: Sequence[Part]) -> list[Part]:
    """The parts that count, heaviest first, with weights that sum to 1."""
    first = parts[0].memory
    for memory, weight in parts:
        if memory.model.family != first.model.family:
            raise VovError(f"a memory of {first.model} cannot merge with one of {memory.model}")
        if not 0 <= weight < math.inf:
            raise VovError(f"a weight is {weight}, but must be 0 or more")
    if not (total := sum(part.weight for part in parts)):
        raise VovError("at least one weight must be above 0")
    active = [Part(memory, weight / total) for memory, weight in parts if weight]
    if len({len(part.memory.segments) for part in active}) > 1:
        raise VovError("memories merge segment by segment, and these differ in their number")
    return sorted(active, key=lambda part: -part.weight)


def mixed(denoisers: Sequence[Denoiser], weights: Sequence[float]) -> Denoiser:
    """A denoiser that predicts the weighted sum of theirs."""

    def predict(x: Tensor, sigma: float) -> Tensor:
        pairs = zip(denoisers, weights, strict=True)
        first, *rest = (weight * denoiser.predict(x, sigma) for denoiser, weight in pairs)
        return sum(rest, first)

    return replace(denoisers[0], predict=predict)


def recall_together(
    denoiser: Denoiser, parts: Sequence[Part], segment: int, seed: int, tick: Tick
) -> Tensor:
    """What the model recalls, at the denoiser's shape, when the parts' LoRAs are added up.

    It is the longest recall: with no one picture to recall, the model has to settle on its own.
    """
    with ExitStack() as worn:
        for memory, weight in parts:
            vector = memory.vector_of(segment)
            adapter = adapter_of(vector, memory.seed, denoiser.modules, denoiser.device)
            worn.enter_context(adapter.attached(weight))
        return last(estimates(denoiser, limits.RECALL_STEPS.most, seed, tick))
