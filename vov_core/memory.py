"""What a `.vov` holds. Plain immutable values: two memories are equal when their files are."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from . import limits
from .errors import VovError


@dataclass(frozen=True)
class ModelId:
    """`family` fixes the architecture and must match; `name` tells a person which weights."""

    family: str
    name: str

    def __str__(self) -> str:
        return f"{self.name} ({self.family})" if self.name else f"a {self.family} model"


STARTER = ModelId("ddpm", "google/ddpm-cifar10-32")


@dataclass(frozen=True)
class Geometry:
    width: int
    height: int
    frames: int = 1
    fps: Fraction = Fraction(1)

    def __post_init__(self) -> None:
        limits.PIXELS.check(limits.SIDE.check(self.width) * limits.SIDE.check(self.height))
        limits.FRAMES.check(self.frames)
        limits.RATE_TERM.check(self.fps.numerator)
        limits.RATE_TERM.check(self.fps.denominator)

    @property
    def pixels(self) -> int:
        return self.width * self.height * self.frames

    @property
    def seconds(self) -> Fraction:
        return self.frames / self.fps

    def bytes_at(self, bpp: float) -> int:
        # The rounding keeps 0.29 bpp of 800 pixels at 29 bytes, which floats would make 28.
        return math.floor(round(bpp * self.pixels / 8, 6))

    def __str__(self) -> str:
        size = f"{self.width}×{self.height}"
        return size if self.frames == 1 else f"{size}, {self.frames} frames"


@dataclass(frozen=True)
class Cut:
    """How a clip divides into segments of `length` frames, neighbours sharing `overlap`."""

    length: int = 1
    overlap: int = 0

    def starts(self, frames: int) -> range:
        return range(0, max(1, frames - self.overlap), self.length - self.overlap)

    def spans(self, frames: int) -> list[range]:
        return [range(start, min(frames, start + self.length)) for start in self.starts(frames)]


@dataclass(frozen=True)
class Vector:
    """Entry `i` is `step * symbols[i]`, a symbol being a signed byte. `step` fits a float16.

    `layout` is a checksum of the shapes of the layers that it adapts. A `keyed` vector stands for
    a LoRA that is also told each token's position.
    """

    layout: int
    rank: int
    recall_steps: int
    step: float
    symbols: bytes
    keyed: bool = False


class Plan(NamedTuple):
    """How a path's two-bit choices, `size` bytes of them, are shared among its steps."""

    steps: int
    size: int

    @property
    def slices(self) -> list[slice]:
        """The choices of each step.

        Shares grow linearly. The bits that a picture needs per unit of log-snr grow about
        exponentially, and the loss to finite steps is least when shares follow their square root.
        """
        spare, whole = 4 * self.size - self.steps, self.steps * (self.steps + 4)
        edges = [i + spare * i * (i + 4) // whole for i in range(self.steps + 1)]
        return [slice(start, stop) for start, stop in pairwise(edges)]

    def steps_in(self, size: int) -> int:
        """The steps that have begun within the first `size` bytes."""
        return sum(step.start < 4 * size for step in self.slices)


@dataclass(frozen=True)
class Path:
    """`errors` has the prediction's error before each step, in whole dB below 1.

    `choices` has the selected candidates of all steps, four two-bit choices to a byte.
    `trust` is the signal-to-noise ratio, in dB, that the vector's recall is worth, if there is one.
    """

    errors: tuple[int, ...]
    choices: bytes
    trust: int | None = None
    trimmed_from: Plan | None = None

    @property
    def plan(self) -> Plan:
        return self.trimmed_from or Plan(len(self.errors), len(self.choices))


@dataclass(frozen=True)
class Digest:
    """Enough of the expected picture to notice another: its PSNR and a few projections.

    A trim drops the projections, since nobody has seen the picture that is left.
    """

    quarter_db: int
    projections: tuple[int, ...]


@dataclass(frozen=True)
class Layers:
    """What steers the model through one segment: a vector, a path or both."""

    vector: Vector | None = None
    path: Path | None = None

    @property
    def steps(self) -> int:
        """The steps of a decode: its first guess, the vector's recall and the path."""
        recall = self.vector.recall_steps if self.vector else 0
        return 1 + recall + (len(self.path.errors) if self.path else 0)


@dataclass(frozen=True)
class Segment:
    layers: Layers
    digest: Digest


@dataclass(frozen=True)
class Extras:
    """What no model regenerates, in the bytes of ordinary codecs."""

    alpha: tuple[bytes, ...] = ()
    """Lossless WebP for each frame, or no bytes for one that repeats the last."""
    sound: bytes = b""
    """Opus in Ogg."""

    @property
    def sizes(self) -> dict[str, int]:
        return {"alpha": sum(map(len, self.alpha)), "sound": len(self.sound)}

    def __bool__(self) -> bool:
        return bool(self.alpha or self.sound)


@dataclass(frozen=True)
class Memory:
    """One image or clip. Every segment has the same kinds of layer.

    A memory with a path has a `probe`: a digest of the model itself, which outlasts a trim.
    """

    model: ModelId
    geometry: Geometry
    cut: Cut = Cut()
    caption: str = ""
    seed: int = 0
    segments: tuple[Segment, ...] = ()
    probe: tuple[int, ...] = ()
    extras: Extras = Extras()

    def __post_init__(self) -> None:
        limits.SEED.check(self.seed)
        for text in (self.caption, self.model.family, self.model.name):
            try:
                limits.TEXT_BYTES.check(len(text.encode()))
            except UnicodeEncodeError:
                raise VovError("the caption or model name is not valid Unicode text") from None
        limits.SEGMENTS.check(len(self.cut.starts(self.geometry.frames)))
        longest = min(self.cut.length, self.geometry.frames)
        limits.SEGMENT_PIXELS.check(longest * self.geometry.width * self.geometry.height)

    @cached_property
    def spans(self) -> list[range]:
        return self.cut.spans(self.geometry.frames)

    @property
    def has_vector(self) -> bool:
        return any(segment.layers.vector for segment in self.segments)

    @property
    def has_path(self) -> bool:
        return any(segment.layers.path for segment in self.segments)

    @cached_property
    def is_trimmed(self) -> bool:
        return any(not segment.digest.projections for segment in self.segments)

    def vector_of(self, segment: int) -> Vector:
        if segment not in range(len(self.segments)):
            raise VovError(f"the memory has no segment {segment + 1}, only {len(self.segments)}")
        if vector := self.segments[segment].layers.vector:
            return vector
        raise VovError("this needs a memory with a vector (Fit, or --layers), not a path alone")

    def plain_vector_of(self, segment: int) -> Vector:
        if (vector := self.vector_of(segment)).keyed:
            raise VovError(
                "a keyed vector is not an ordinary LoRA; to export one, fit with --adapter lora, "
                "or with adapter set to lora on the Fit node"
            )
        return vector

    def require_family(self, model: ModelId) -> None:
        if model.family != self.model.family:
            raise VovError(f"wrong model: the file needs {self.model}, not {model}")
