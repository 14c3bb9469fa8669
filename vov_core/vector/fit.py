"""Overfitting a vector to one latent with the denoising loss."""

import math
from contextlib import nullcontext

import torch
from torch import Tensor

from .. import limits
from ..errors import VovError
from ..memory import Vector
from ..prior import Denoiser
from ..progress import Tick
from ..sampler import require_finite
from ..schedule import schedule_for
from .adapter import Adapter
from .checkpointing import checkpointed, worth_checkpointing
from .descent import Descent
from .quantise import Quantiser, affordable_length
from .recall import best_steps
from .sites import find_sites, layout_of, weights_per_rank

_WEIGHTS_PER_ENTRY = 32
_WEIGHT_RATE = 0.025
"""Adam's step on one adapter weight. The vector's rate follows from how many share an entry."""
_FREEZE_FROM = 0.5
_FREEZE_POWER = 3
_GOLDEN = (math.sqrt(5) - 1) / 2


def fit_vector(
    denoiser: Denoiser, target: Tensor, room: int, passes: int, seed: int, tick: Tick
) -> Vector:
    """A vector of at most `room` bytes under which the model recalls `target` from any noise."""
    length, rank = _dimensions(denoiser, room)
    adapter = Adapter(find_sites(denoiser.modules), length, rank, seed, denoiser.device)
    target = target.to(denoiser.device, copy=True)
    recompute = checkpointed(denoiser.modules) if worth_checkpointing(denoiser) else nullcontext()
    with adapter.attached():
        with recompute, torch.enable_grad():
            quantiser = _train(denoiser, adapter, target, length, passes, seed, tick)
        adapter.load(quantiser.vector)
        steps = best_steps(denoiser, target, seed, tick)
    return Vector(layout_of(adapter.sites), rank, steps, quantiser.step, quantiser.packed_symbols())


def denoising_loss(denoiser: Denoiser, target: Tensor, noise: Tensor, level: float) -> Tensor:
    """The log of the error in x0, which weighs all noise levels alike. Level 1 is pure noise."""
    sigma = level * schedule_for(flow=denoiser.flow, vector=True).top
    prediction = denoiser.predict((1 - level) * target + sigma * noise, sigma)
    return ((prediction - target).square().mean() + 1e-8).log()


def _dimensions(denoiser: Denoiser, room: int) -> tuple[int, int]:
    """The vector's length and the adapter's rank."""
    per_rank = weights_per_rank(find_sites(denoiser.modules))
    if not per_rank:
        raise VovError("this model has no blocks that a vector could adapt; use a path alone")
    length = min(affordable_length(room), limits.VECTOR_LENGTH.most, limits.RANK.most * per_rank)
    return length, min(math.ceil(_WEIGHTS_PER_ENTRY * length / per_rank), limits.RANK.most)


def _train(
    denoiser: Denoiser,
    adapter: Adapter,
    target: Tensor,
    length: int,
    passes: int,
    seed: int,
    tick: Tick,
) -> Quantiser:
    rate = _WEIGHT_RATE * math.sqrt(len(adapter.anchors) / length)
    descent = Descent(length, rate, passes, denoiser.device)
    # Only the encoder sees this noise, so the device's own generator will do.
    generator = torch.Generator(denoiser.device).manual_seed(seed)

    def loss_of(vector: Tensor) -> Tensor:
        adapter.load(vector)
        noise = torch.randn(target.shape, generator=generator, device=denoiser.device)
        loss = denoising_loss(denoiser, target, noise, _level(descent.done))
        if descent.done == 1:  # the model alone is to blame; later, `recover` is the remedy
            require_finite(loss, "fit step 1")
        return loss

    free_passes = int(_FREEZE_FROM * passes)
    for _ in range(free_passes):
        descent.step(loss_of)
        descent.recover()
        tick()
    quantiser = Quantiser(descent.vector)
    for left in reversed(range(passes - free_passes)):
        descent.step(loss_of)
        # Quickly at first, while many entries are left to make up for each.
        quantiser.freeze(1 - (left / (passes - free_passes)) ** _FREEZE_POWER)
        tick()
    return quantiser


def _level(index: int) -> float:
    """An evenly spread sequence that leans to high noise, where the model most needs a memory."""
    return 1 - 0.8 * (index * _GOLDEN % 1) ** 4
