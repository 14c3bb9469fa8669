"""The generated clips that the test model learns: one coloured shape sliding over a gradient."""

import random
from dataclasses import dataclass
from itertools import product

import torch

SIDE, FRAMES = 64, 9
COLOURS = {
    "red": (0.9, 0.12, 0.12),
    "green": (0.12, 0.8, 0.15),
    "blue": (0.12, 0.2, 0.9),
    "yellow": (0.95, 0.88, 0.12),
}
# Each is the signed distance, in pixels, from the edge of a shape of radius r.
SHAPES = {
    "circle": lambda x, y, r: torch.hypot(x, y) - r,
    "square": lambda x, y, r: torch.maximum(x.abs(), y.abs()) - 0.85 * r,
    "triangle": lambda x, y, r: torch.maximum(y - r, (2 * x.abs() - y - r) / 5**0.5),
}
DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
CAPTIONS = [f"a {c} {s} moving {d}" for c, s, d in product(COLOURS, SHAPES, DIRECTIONS)]
UNSEEN = 10**9
"""Training draws no clip from this seed on."""


@dataclass(frozen=True)
class Scene:
    caption: str
    frames: torch.Tensor  # (T, H, W, 3) in 0..1
    coverage: torch.Tensor  # (T, H, W): how much of each pixel the shape covers


def scene(seed):
    rng = random.Random(seed)
    caption = rng.choice(CAPTIONS)
    _, colour, shape, _, direction = caption.split()
    radius, travel = rng.uniform(9, 15), rng.uniform(14, 24)
    time, grid = torch.linspace(-0.5, 0.5, FRAMES)[:, None, None], torch.arange(SIDE) + 0.5

    def offset(axis, heading):
        margin = radius + abs(heading) * travel / 2
        return axis - rng.uniform(margin, SIDE - margin) - heading * travel * time

    x, y = map(offset, (grid[None, :], grid[:, None]), DIRECTIONS[direction])
    coverage = (0.5 - SHAPES[shape](x, y, radius) / 1.5).clamp(0, 1)

    def muted():
        grey = rng.uniform(0.15, 0.85)
        return torch.tensor([grey + rng.uniform(-0.08, 0.08) for _ in range(3)])

    slope = rng.random()
    ramp = (slope * grid[None, :] + (1 - slope) * grid[:, None]) / SIDE
    background = muted().lerp(muted(), ramp[..., None])
    frames = background.lerp(torch.tensor(COLOURS[colour]), coverage[..., None])
    return Scene(caption, frames, coverage)


def colour_of(frames):
    """The colour that covers most of frames in 0..1, or None if none covers one part in 100."""
    distances = torch.cdist(frames.reshape(-1, 3), torch.tensor(list(COLOURS.values())))
    shares = (distances < 0.25).float().mean(dim=0)
    return list(COLOURS)[shares.argmax()] if shares.max() > 0.01 else None


def shape_of(drawn):
    """The shape, of the same area and centre, that best overlaps a mask (T, H, W) over time."""
    y, x = torch.meshgrid(2 * [torch.arange(SIDE) + 0.5], indexing="ij")
    area = drawn.sum((1, 2), keepdim=True)
    if area.min() < 20:
        return None
    x, y = (axis - (axis * drawn).sum((1, 2), keepdim=True) / area for axis in (x, y))
    # The area of each shape of radius 1, and how far its centroid lies below its origin.
    forms = {"circle": (torch.pi, 0), "square": (1.7**2, 0), "triangle": (2, 1 / 3)}

    def overlap(name):
        radius = (area / forms[name][0]).sqrt()
        return (drawn & (SHAPES[name](x, y + forms[name][1] * radius, radius) < 0)).sum()

    return max(forms, key=overlap)
