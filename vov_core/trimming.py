"""The operation that makes a memory smaller by cutting off the end of its path.

A path goes from coarse to fine, so any beginning of it is a path too. No model takes part.
"""

import bisect
from dataclasses import replace

from .bitstream.container import pack
from .budget import apportion, too_small
from .errors import VovError
from .memory import Memory, Path, Segment
from .summary import summarise


def trim(memory: Memory, size: int) -> Memory:
    """The longest beginning of `memory` whose file takes at most `size` bytes."""
    if len(pack(memory)) <= size:
        return memory
    paths = [segment.layers.path for segment in memory.segments if segment.layers.path]
    if not paths:
        raise VovError("only a path can be trimmed, and this memory is a vector alone")
    # Every segment keeps one byte, and the same share of its others.
    others = [len(path.choices) - 1 for path in paths]

    def keeping(total: int) -> Memory:
        kept = map(_start, paths, (1 + share for share in apportion(total, others)))
        return replace(memory, segments=tuple(map(_with_path, memory.segments, kept)))

    fitting = bisect.bisect_right(range(sum(others) + 1), size, key=lambda n: len(pack(keeping(n))))
    if not fitting:
        least = summarise(keeping(0))
        raise too_small(memory, size, least.bytes, least.parts["vector"])
    return keeping(fitting - 1)


def _with_path(segment: Segment, path: Path) -> Segment:
    return Segment(replace(segment.layers, path=path), replace(segment.digest, projections=()))


def _start(path: Path, size: int) -> Path:
    errors = path.errors[: path.plan.steps_in(size)]
    return Path(errors, path.choices[:size], path.trust, trimmed_from=path.plan)
