"""The operation that turns a memory back into frames."""

from collections.abc import Iterator

from torch import Tensor

from . import digest, limits
from .clip import join
from .errors import VovError
from .memory import Layers, Memory
from .prior import Prior
from .progress import Progress, Tick, silent, ticker
from .render import Rendered, render


def decode(
    prior: Prior, memory: Memory, *, seed: int | None = None, progress: Progress = silent
) -> Iterator[Tensor]:
    """The memory's frames, uint8 (H, W, 3). None is yielded until its segment's digest matches.

    With `seed`, they are what the vector alone recalls from that seed's noise.
    """
    memory.require_family(prior.traits.model)
    steps = sum(segment.layers.steps for segment in memory.segments)
    if seed is not None:
        limits.SEED.check(seed)
        steps += sum(Layers(memory.vector_of(i)).steps for i in range(len(memory.segments)))
    tick = ticker(progress, "decoding", steps)

    def segment(index: int) -> Tensor:
        frames = decode_segment(prior, memory, index, tick).frames
        if seed is None:
            return frames
        return render(
            prior, memory, Layers(memory.vector_of(index)), len(frames), seed, tick
        ).frames

    return join(map(segment, range(len(memory.segments))), memory.cut.overlap)


def decode_segment(prior: Prior, memory: Memory, index: int, tick: Tick) -> Rendered:
    segment = memory.segments[index]
    rendered = render(prior, memory, segment.layers, len(memory.spans[index]), memory.seed, tick)
    if not digest.matches(segment.digest, rendered.frames, memory.seed):
        raise VovError(
            f"wrong model: this is not the picture that was encoded; the file needs "
            f"{memory.model}, with the VAE, text encoder and LoRAs that it was made with"
        )
    return rendered
