"""IMAGE batches and VIDEO as the engine's clips, and back."""

from collections.abc import Iterable
from fractions import Fraction

import torch
from comfy_api.latest import Input, InputImpl, Types, io
from torch import Tensor

from ..vov_core.clip import DEFAULT_FPS, Clip, to_uint8
from ..vov_core.errors import VovError
from ..vov_core.memory import Geometry


def to_clip(images: Tensor | None, video: Input.Video | None, fps: float) -> Clip:
    """`fps` is 0 for the video's own rate, or the default one."""
    if video is not None and images is None:
        images, rate = _open(video)
    elif images is not None and video is None:
        rate = DEFAULT_FPS if len(images) > 1 else Fraction(1)
    else:
        raise VovError("connect either the images socket or the video socket")
    count, height, width, channels = images.shape
    if channels == 4 and images[..., 3].min() < 1:
        raise VovError("the images have transparent pixels, which a memory does not hold")
    rgb = images[..., :3].expand(-1, -1, -1, 3)
    geometry = Geometry(width, height, count, Fraction(fps or rate).limit_denominator(10000))
    return Clip(geometry, lambda: map(to_uint8, rgb))


def to_images(frames: Iterable[Tensor]) -> Tensor:
    return torch.stack(list(frames)) / 255


def clip_outputs() -> list[io.Output]:
    return [
        io.Image.Output(display_name="images"),
        io.Float.Output(display_name="fps"),
        io.Video.Output(display_name="video"),
    ]


def clip_output(frames: Iterable[Tensor], fps: Fraction) -> io.NodeOutput:
    images = to_images(frames)
    video = InputImpl.VideoFromComponents(Types.VideoComponents(images=images, frame_rate=fps))
    return io.NodeOutput(images, float(fps), video)


def _open(video: Input.Video) -> tuple[Tensor, Fraction]:
    parts = video.get_components()
    if parts.audio is not None or (parts.alpha is not None and parts.alpha.min() < 1):
        raise VovError(
            "the video has sound or transparency, which a memory does not hold; to leave them, "
            "connect the images and fps of Get Video Components instead"
        )
    return parts.images, parts.frame_rate
