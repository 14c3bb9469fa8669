"""One segment, between its frames and its layers. Encoder and decoder both end here."""

from collections import deque
from collections.abc import Iterable

from torch import Tensor

from .clip import pad, to_uint8
from .memory import Layers, Memory, Vector
from .path.candidates import Candidates
from .path.selection import Replay
from .prior import Denoiser, Prior
from .progress import Tick
from .sampler import sample
from .schedule import schedule_for
from .vector.adapter import wearing
from .vector.recall import recall


def to_latent(prior: Prior, memory: Memory, frames: Tensor) -> Tensor:
    return prior.encode(pad(frames, prior.traits.padded(memory.geometry, len(frames))))


def to_frames(prior: Prior, memory: Memory, latent: Tensor, count: int) -> Tensor:
    return to_uint8(prior.decode(latent)[:count, : memory.geometry.height, : memory.geometry.width])


def walk(denoiser: Denoiser, vector: Vector | None, path: Replay, tick: Tick) -> Tensor:
    """The latent at the end of `path`, for a model that wears `vector`."""
    schedule = schedule_for(flow=denoiser.flow, vector=vector is not None)
    with wearing(denoiser, vector, path.seed):
        return _last(sample(denoiser, schedule, path, tick))


def render(
    prior: Prior, memory: Memory, layers: Layers, count: int, noise_seed: int, tick: Tick
) -> Tensor:
    """The `count` frames of one segment. `noise_seed` matters only where there is no path."""

    def job(denoiser: Denoiser) -> Tensor:
        if layers.path:
            candidates = Candidates(memory.seed, denoiser.shape, denoiser.device)
            return walk(denoiser, layers.vector, Replay(candidates, layers.path), tick)
        with wearing(denoiser, layers.vector, memory.seed):
            return _last(recall(denoiser, layers.steps, noise_seed, tick))

    shape = prior.traits.latent_shape(memory.geometry, count)
    return to_frames(prior, memory, prior.run(job, shape, memory.caption), count)


def _last(estimates: Iterable[Tensor]) -> Tensor:
    return deque(estimates, maxlen=1).pop()
