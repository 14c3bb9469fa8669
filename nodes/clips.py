"""IMAGE batches, MASK and VIDEO as the engine's clips, and back."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any

import av
import numpy as np
import torch
from comfy_api.latest import Input, InputImpl, Types, io
from torch import Tensor
from torch.nn import functional

from ..vov_core.clip import DEFAULT_FPS, to_uint8
from ..vov_core.errors import VovError
from ..vov_core.media import sound
from ..vov_core.media.alpha import on_white, with_alpha
from ..vov_core.media.footage import Footage
from ..vov_core.memory import Geometry, Memory

_MOST_PIXELS = 1 << 31  # 24 GiB as one IMAGE


def to_footage(
    images: Tensor | None, video: Input.Video | None, mask: Tensor | None = None, fps: float = 0
) -> Footage:
    """`mask` is 1 where the images are transparent. `fps` is 0 for the video's own rate."""
    audio = None
    if video is not None and images is None:
        parts = video.get_components()
        images, rate, audio = parts.images, parts.frame_rate, parts.audio
        if mask is None and parts.alpha is not None:
            mask = 1 - parts.alpha.view(images.shape[:3])
    elif images is not None and video is None:
        rate = DEFAULT_FPS if len(images) > 1 else Fraction(1)
    else:
        raise VovError("connect either the images socket or the video socket")
    count, height, width, _ = images.shape
    geometry = Geometry(width, height, count, Fraction(fps or rate).limit_denominator(10000))
    frames = partial(_frames, images, _planes(mask, count))
    return Footage(geometry, frames, partial(_sound, audio) if audio else None)


def to_images(frames: Iterable[Tensor], memory: Memory) -> Tensor:
    """With a fourth channel if the memory has transparency."""
    return torch.stack(list(with_alpha(frames, memory.extras.alpha, memory.geometry))) / 255


def clip_outputs() -> list[io.Output]:
    return [
        io.Image.Output(display_name="images", tooltip="RGBA if the memory has transparency."),
        io.Float.Output(display_name="fps", tooltip="The frame rate."),
        io.Video.Output(display_name="video", tooltip="The images, on white, with their sound."),
    ]


def clip_output(frames: Iterable[Tensor], memory: Memory) -> io.NodeOutput:
    if memory.geometry.pixels > _MOST_PIXELS:
        raise VovError(f"{memory.geometry} is too much for one IMAGE; decode it with `vov decode`")
    audio = _audio(memory.extras.sound) if memory.extras.sound else None
    opaque = images = to_images(frames, memory)
    if memory.extras.alpha:
        opaque = on_white(to_uint8(images)) / 255
    parts = Types.VideoComponents(opaque, memory.geometry.fps, audio)
    return io.NodeOutput(images, float(memory.geometry.fps), InputImpl.VideoFromComponents(parts))


def _planes(mask: Tensor | None, count: int) -> Tensor | None:
    if mask is None or not mask.any():  # Load Image gives an opaque picture an empty mask
        return None
    planes = mask.reshape(-1, 1, *mask.shape[-2:])
    if len(planes) not in (1, count):
        raise VovError(f"the mask socket has {len(planes)} frames, but needs 1 or {count}")
    return planes.expand(count, -1, -1, -1)


def _frames(images: Tensor, planes: Tensor | None) -> Iterator[Tensor]:
    for index, image in enumerate(images):
        frame = to_uint8(image if image.shape[-1] == 4 else image.expand(-1, -1, 3))
        if planes is not None:
            size = frame.shape[:2]
            plane = functional.interpolate(
                planes[index, None], size, mode="bilinear", antialias=True
            )
            frame = torch.cat([frame[..., :3], to_uint8(1 - plane[0, 0, ..., None])], dim=-1)
        yield frame


def _sound(audio: dict[str, Any]) -> Iterator[av.AudioFrame]:
    rate = int(audio["sample_rate"])
    for second, samples in enumerate(audio["waveform"][0].float().cpu().split(rate, dim=1)):
        frame = av.AudioFrame.from_ndarray(samples.contiguous().numpy(), "fltp", f"{len(samples)}c")
        frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), second * rate
        yield frame


def _audio(data: bytes) -> dict[str, Any]:
    sound.channels_of(data)
    samples = np.concatenate([frame.to_ndarray() for frame in sound.unpack_sound(data)], axis=1)
    return {"waveform": torch.from_numpy(samples)[None], "sample_rate": sound.RATE}
