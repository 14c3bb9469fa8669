"""One segment, between its frames and its layers. Encoder and decoder both end here."""

from typing import NamedTuple

from torch import Tensor

from .clip import pad, to_uint8
from .memory import Layers, Memory
from .path.candidates import Candidates
from .path.selection import Replay, walk
from .prior import Denoiser, Prior
from .progress import Tick
from .sampler import Step
from .vector.recall import recall


class Rendered(NamedTuple):
    latent: Tensor
    frames: Tensor
    end: Step | None
    """Where the path, if there is one, left off."""


def to_latent(prior: Prior, memory: Memory, frames: Tensor) -> Tensor:
    return prior.encode(pad(frames, prior.traits.padded(memory.geometry, len(frames))) / 255)


def to_frames(prior: Prior, memory: Memory, latent: Tensor, count: int) -> Tensor:
    return to_uint8(prior.decode(latent)[:count, : memory.geometry.height, : memory.geometry.width])


def render(
    prior: Prior, memory: Memory, layers: Layers, count: int, noise_seed: int, tick: Tick
) -> Rendered:
    """The `count` frames of one segment. A path needs the memory's own seed as `noise_seed`."""

    def job(denoiser: Denoiser) -> tuple[Tensor, Step | None]:
        latent = end = None
        if layers.vector:
            latent = recall(denoiser, layers.vector, memory.seed, noise_seed, tick)
        if layers.path:
            candidates = Candidates(memory.seed, denoiser.shape, denoiser.device)
            end = walk(denoiser, Replay(candidates, layers.path), latent, tick)
            latent = end.prediction
        assert latent is not None
        return latent, end

    shape = prior.traits.latent_shape(memory.geometry, count)
    latent, end = prior.run(job, shape, memory.caption)
    return Rendered(latent, to_frames(prior, memory, latent, count), end)
