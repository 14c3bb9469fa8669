"""What a `.vov` holds. Plain immutable values: two memories are equal when their files are."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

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

    def __str__(self) -> str:
        size = f"{self.width}×{self.height}"
        return size if self.frames == 1 else f"{size}, {self.frames} frames"


@dataclass(frozen=True)
class Cut:
    """How a clip divides into segments of `length` frames, neighbours sharing `overlap`."""

    length: int = 1
    overlap: int = 0

    def spans(self, frames: int) -> list[range]:
        starts = range(0, max(1, frames - self.overlap), self.length - self.overlap)
        return [range(start, min(frames, start + self.length)) for start in starts]


@dataclass(frozen=True)
class Vector:
    """Entry `i` is `step * symbols[i]`, a symbol being a signed byte. `step` fits a float16.

    `layout` is a checksum of the shapes of the layers that it adapts.
    """

    layout: int
    rank: int
    recall_steps: int
    step: float
    symbols: bytes


@dataclass(frozen=True)
class Path:
    """`errors` has the prediction's error before each step, in whole dB below 1.

    `choices` has the selected candidates of all steps, four two-bit choices to a byte.
    `trust` is the signal-to-noise ratio, in dB, that the vector's recall is worth, if there is one.
    """

    errors: tuple[int, ...]
    choices: bytes
    trust: int | None = None


@dataclass(frozen=True)
class Digest:
    """Enough of the expected picture to notice another: its PSNR and a few projections."""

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
class Memory:
    """One image or clip. Every segment has the same kinds of layer."""

    model: ModelId
    geometry: Geometry
    cut: Cut = Cut()
    caption: str = ""
    seed: int = 0
    segments: tuple[Segment, ...] = ()

    @cached_property
    def spans(self) -> list[range]:
        return self.cut.spans(self.geometry.frames)

    @property
    def has_vector(self) -> bool:
        return any(segment.layers.vector for segment in self.segments)

    @property
    def has_path(self) -> bool:
        return any(segment.layers.path for segment in self.segments)

    def vector_of(self, segment: int) -> Vector:
        if segment not in range(len(self.segments)):
            raise VovError(f"the memory has no segment {segment + 1}, only {len(self.segments)}")
        if vector := self.segments[segment].layers.vector:
            return vector
        raise VovError("this needs a memory with a vector (Fit, or --layers), not a path alone")

    def require_family(self, model: ModelId) -> None:
        if model.family != self.model.family:
            raise VovError(f"wrong model: the file needs {self.model}, not {model}")
