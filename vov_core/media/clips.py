"""A clip from a user's image, video or folder of frames, and back to one."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from ..clip import DEFAULT_FPS, Clip
from ..errors import VovError
from ..memory import Geometry
from . import images, video


def read_clip(
    path: Path, *, fps: Fraction | None = None, drop_alpha: bool = False, drop_sound: bool = False
) -> Clip:
    """`fps` replaces the file's own rate."""
    if path.is_dir():
        clip = _read_folder(path, drop_alpha)
    elif images.is_image(path):
        clip = images.read_image(path, drop_alpha=drop_alpha)
    else:
        clip = video.read_video(path, drop_sound=drop_sound)
    return replace(clip, geometry=replace(clip.geometry, fps=fps or clip.geometry.fps))


def read_mask(path: Path) -> Tensor:
    """(T, H, W) in 0..1, by brightness. Transparent counts as white, as in ComfyUI's masks."""
    frames = read_clip(path, drop_alpha=True, drop_sound=True).frames()
    return torch.stack([frame.float().mean(dim=-1) / 255 for frame in frames])


def clip_writer(path: Path, geometry: Geometry) -> Callable[[Iterable[Tensor]], None]:
    """The extension picks the format; with none, `path` becomes a folder of PNG frames."""
    if not path.suffix:
        return partial(_write_folder, path=path)
    if path.suffix.lower() in video.CODECS:
        return partial(video.write_video, geometry=geometry, path=path)
    if not images.can_write(path):
        raise VovError(f"cannot write {path.suffix} files; use an extension such as .png or .mp4")
    if geometry.frames > 1:
        raise VovError(f"the memory has {geometry.frames} frames; write a .mp4, .webm or folder")
    return lambda frames: images.write_image(next(iter(frames)), path)


def _read_folder(folder: Path, drop_alpha: bool) -> Clip:
    files = sorted(filter(images.is_named_as_image, folder.iterdir()), key=_natural_order)
    if not files:
        raise VovError(f"{folder} has no images in it")

    def frames() -> Iterator[Tensor]:
        for file in files:
            clip = images.read_image(file, drop_alpha=drop_alpha)
            if clip.geometry != first:
                raise VovError(f"{file} is {clip.geometry}, but {files[0].name} is {first}")
            yield next(clip.frames())

    first = images.read_image(files[0], drop_alpha=drop_alpha).geometry
    # Read once now, so that a bad frame is refused before any long work.
    count = sum(1 for _ in frames())
    return Clip(Geometry(first.width, first.height, count, DEFAULT_FPS), frames)


def _natural_order(path: Path) -> list[str | int]:
    parts = re.split(r"(\d+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _write_folder(frames: Iterable[Tensor], path: Path) -> None:
    path.mkdir()
    for number, frame in enumerate(frames, start=1):
        images.write_image(frame, path / f"{number:06}.png")
