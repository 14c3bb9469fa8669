"""Sampling from a vector alone, with plain Gaussian noise."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from .. import limits
from ..noise import Purpose, Stream
from ..prior import Denoiser
from ..progress import Tick
from ..sampler import sample
from ..schedule import schedule_for

_AVERAGED = 4


@dataclass(frozen=True)
class _Gaussian:
    """The `NoiseSource` whose steps are 1/24 apart in a flow model's time."""

    seed: int
    steps: int

    def __call__(self, step: int, prediction: Tensor) -> tuple[float, Tensor]:
        before, after = ((k / (24 - k)) ** 2 for k in (step, step + 1))
        z = Stream(self.seed, Purpose.RECALL, step).normal(tuple(prediction.shape))
        return after - before, z.to(prediction.device)


def recall(denoiser: Denoiser, steps: int, seed: int, tick: Tick) -> Iterator[Tensor]:
    """After each step, the mean of the last few predictions, in which the seed's part cancels."""
    recent = deque[Tensor](maxlen=_AVERAGED)
    schedule = schedule_for(flow=denoiser.flow, vector=True)
    for prediction in sample(denoiser, schedule, _Gaussian(seed, steps), tick):
        recent.append(prediction)
        yield torch.stack(tuple(recent)).mean(dim=0)


def best_steps(denoiser: Denoiser, target: Tensor, seed: int, tick: Tick) -> int:
    """Where recall is nearest `target`. Later steps add detail of the model's own invention."""
    # On noise that the decode does not use, so that the choice suits any seed.
    estimates = recall(denoiser, limits.RECALL_STEPS.most, seed ^ 1, tick)
    errors = torch.stack([(estimate - target).square().mean() for estimate in estimates])
    least = limits.RECALL_STEPS.least
    return least + int(errors[least:].argmin())
