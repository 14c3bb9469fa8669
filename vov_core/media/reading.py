"""A clip from a user's image, video or folder of frames."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import torch
from torch import Tensor

from ..clip import DEFAULT_FPS, Clip
from ..errors import VovError
from ..memory import Geometry
from . import images, video
from .footage import Footage


def read_clip(
    path: Path, *, fps: Fraction | None = None, drop_alpha: bool = False, drop_sound: bool = False
) -> Clip:
    """`fps` replaces the file's own rate."""
    footage = read_footage(path)
    geometry = replace(footage.geometry, fps=fps or footage.geometry.fps)
    return replace(footage, geometry=geometry).clip(drop_alpha=drop_alpha, drop_sound=drop_sound)


def read_footage(path: Path) -> Footage:
    if path.is_dir():
        return _read_folder(path)
    return images.read_image(path) if images.is_image(path) else video.read_video(path)


def read_mask(path: Path) -> Tensor:
    """(T, H, W) in 0..1, by brightness. Transparent counts as white, as in ComfyUI's masks."""
    frames = read_clip(path, drop_alpha=True).frames()
    return torch.stack([frame.float().mean(dim=-1) / 255 for frame in frames])


def natural_order(path: Path) -> list[str | int]:
    parts = re.split(r"(\d+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _read_folder(folder: Path) -> Footage:
    files = sorted(filter(images.is_named_as_image, folder.iterdir()), key=natural_order)
    if not files:
        raise VovError(f"{folder} has no images in it")

    def frames() -> Iterator[Tensor]:
        for file in files:
            image = images.read_image(file)
            if image.geometry != first:
                raise VovError(f"{file} is {image.geometry}, but {files[0].name} is {first}")
            yield from image.frames()

    first = images.read_image(files[0]).geometry
    # Read once now, so that a bad frame is refused before any long work.
    count = sum(1 for _ in frames())
    return Footage(Geometry(first.width, first.height, count, DEFAULT_FPS), frames)
