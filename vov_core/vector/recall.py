"""Sampling from a vector, with plain Gaussian noise."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from .. import limits
from ..memory import Vector
from ..noise import Purpose, Stream
from ..prior import Denoiser
from ..progress import Tick
from ..sampler import from_noise, last, sample
from ..schedule import schedule_for
from .adapter import wearing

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


def recall(denoiser: Denoiser, vector: Vector, seed: int, noise_seed: int, tick: Tick) -> Tensor:
    """The latent that `vector`, hashed under `seed`, makes the model remember."""
    with wearing(denoiser, vector, seed):
        return last(estimates(denoiser, vector.recall_steps, noise_seed, tick))


def estimates(denoiser: Denoiser, steps: int, seed: int, tick: Tick) -> Iterator[Tensor]:
    """After each step, the mean of the last few predictions, in which the seed's part cancels."""
    schedule = schedule_for(flow=denoiser.flow, vector=True)
    start = from_noise(denoiser, schedule, seed, tick)
    recent = deque([start.estimate], maxlen=_AVERAGED)
    for prediction in sample(denoiser, schedule, start, _Gaussian(seed, steps), tick):
        recent.append(prediction)
        yield torch.stack(tuple(recent)).mean(dim=0)


def best_steps(denoiser: Denoiser, target: Tensor, seed: int, tick: Tick) -> int:
    """Where recall is nearest `target`. Later steps add detail of the model's own invention."""
    _, least, most = limits.RECALL_STEPS
    # On noise that the decode does not use, so that the choice suits any seed.
    errors = [(x - target).square().mean() for x in estimates(denoiser, most, seed ^ 1, tick)]
    return least + int(torch.stack(errors[least - 1 :]).argmin())
