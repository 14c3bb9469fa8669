"""The operation that turns a memory back into frames."""

from collections.abc import Iterator

from torch import Tensor

from . import digest, limits
from .clip import join
from .errors import VovError
from .memory import Layers, Memory
from .path import sharpen
from .prior import Denoiser, Prior
from .probe import probe_matches
from .progress import Progress, Tick, silent, ticker
from .render import Rendered, render, to_frames

MOST_SHARPNESS = 2


def decode(
    prior: Prior,
    memory: Memory,
    *,
    seed: int | None = None,
    sharpness: float = 0,
    progress: Progress = silent,
) -> Iterator[Tensor]:
    """The memory's frames, uint8 (H, W, 3). None is yielded until its segment's digest matches.

    With `seed`, they are what the vector alone recalls from that seed's noise. With `sharpness`,
    the model adds the fine detail that the path leaves open.
    """
    require_model(prior, memory)
    if not 0 <= sharpness <= MOST_SHARPNESS:
        raise VovError(f"the sharpness is {sharpness}, but must be from 0 to {MOST_SHARPNESS}")
    if sharpness and (seed is not None or not memory.has_path):
        raise VovError("sharpness works on a path; for a vector alone, set it to 0")
    steps = sum(s.layers.steps + bool(sharpness) * sharpen.STEPS for s in memory.segments)
    if seed is not None:
        limits.SEED.check(seed)
        steps += sum(Layers(memory.vector_of(i)).steps for i in range(len(memory.segments)))
    tick = ticker(progress, "decoding", steps)

    def segment(index: int) -> Tensor:
        latent, frames, end = decode_segment(prior, memory, index, tick)
        if seed is not None:
            alone = Layers(memory.vector_of(index))
            return render(prior, memory, alone, len(frames), seed, tick).frames
        if not (sharpness and end):
            return frames

        def job(denoiser: Denoiser) -> Tensor:
            return sharpen.sharpen(denoiser, end, sharpness, tick)

        sharp = prior.run(job, tuple(latent.shape), memory.caption)
        return to_frames(prior, memory, sharp, len(frames))

    return join(map(segment, range(len(memory.segments))), memory.cut.overlap)


def require_model(prior: Prior, memory: Memory) -> None:
    """Refuses a model that is wrong in a way that shows before any segment is decoded."""
    memory.require_family(prior.traits.model)
    too_long = len(memory.spans[0]) > prior.traits.segment_frames
    if too_long or (memory.is_trimmed and not probe_matches(prior, memory)):
        raise _wrong_model(memory)


def decode_segment(prior: Prior, memory: Memory, index: int, tick: Tick) -> Rendered:
    segment = memory.segments[index]
    rendered = render(prior, memory, segment.layers, len(memory.spans[index]), memory.seed, tick)
    if not memory.is_trimmed and not digest.matches(segment.digest, rendered.frames, memory.seed):
        raise _wrong_model(memory)
    return rendered


def _wrong_model(memory: Memory) -> VovError:
    return VovError(
        f"wrong model: this is not the picture that was encoded; the file needs "
        f"{memory.model}, with the VAE, text encoder and LoRAs that it was made with"
    )
