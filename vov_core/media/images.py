"""Still and animated images, read as a viewer shows them."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageCms, ImageOps, ImageSequence, UnidentifiedImageError
from torch import Tensor

from ..errors import VovError
from ..memory import Geometry
from .footage import Footage

ANIMATED = {".gif": 10, ".webp": 1}
"""The animations that can be written, and the milliseconds in a tick of their clocks."""
_USUAL_FRAME_MS = 100  # what browsers give a frame that has no duration


def is_image(path: Path) -> bool:
    try:
        with _open(path) as image:
            return image.format != "MPEG"  # which Pillow can name but not read
    except UnidentifiedImageError:
        return False


def is_named_as_image(path: Path) -> bool:
    """Hidden files are left out: macOS keeps a `._name.png` beside each `name.png`."""
    known = Image.registered_extensions().get(path.suffix.lower()) in Image.OPEN
    return known and not path.name.startswith(".")


def read_image(path: Path) -> Footage:
    """A still image, or the frames of an animated one."""

    def frames() -> Iterator[Tensor]:
        with _open(path) as image:
            for page in ImageSequence.Iterator(image):
                yield _to_frame(page)

    with _open(path) as image:
        first = _to_frame(image)
        geometry = Geometry(first.shape[1], first.shape[0])
        # A camera's JPEG may hold further pictures, such as a preview or a gain map.
        if not getattr(image, "is_animated", False) or image.format == "MPO":
            return Footage(geometry, lambda: iter([first]))
        durations = []
        for page in ImageSequence.Iterator(image):
            if _to_frame(page).shape[:2] != first.shape[:2]:
                raise VovError(f"the pages of {path} differ in size")
            durations.append(round(page.info.get("duration") or _USUAL_FRAME_MS))
    fps = Fraction(1000 * len(durations), sum(durations))
    return Footage(replace(geometry, frames=len(durations), fps=fps), frames)


def can_write(path: Path) -> bool:
    return Image.registered_extensions().get(path.suffix.lower()) in Image.SAVE


def write_image(frame: Tensor, path: Path) -> None:
    """Lossless where the format can be, and nearly so where not."""
    Image.fromarray(frame.numpy()).save(path, lossless=True, quality=95, subsampling="4:4:4")


def write_animation(frames: Iterable[Tensor], fps: Fraction, path: Path) -> None:
    first, *rest = (Image.fromarray(frame.numpy()) for frame in frames)
    tick = ANIMATED[path.suffix.lower()]
    times = (tick * round(1000 * index / fps / tick) for index in range(len(rest) + 2))
    durations = [end - start for start, end in pairwise(times)]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, lossless=True)


def _open(path: Path) -> Image.Image:
    try:
        image = Image.open(path)
    except Image.DecompressionBombError as error:
        raise VovError(f"{path} is too large: {error}") from None
    Geometry(*image.size)  # refuses a huge picture before it is decoded
    return image


def _to_frame(image: Image.Image) -> Tensor:
    """The image upright, in 8-bit sRGB, with its transparency if it has any: (H, W, 3 or 4)."""
    image = ImageOps.exif_transpose(image)
    profile = image.info.get("icc_profile")
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        image = _to_8_bits(image)
    alpha = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = image.getchannel("A")
    image = _to_srgb(image, profile) if profile else image.convert("RGB")
    if alpha:
        image.putalpha(alpha)
    return torch.from_numpy(np.array(image))


def _to_8_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep greys to white."""
    white = 1 if image.mode == "F" else 65535
    return Image.fromarray((np.asarray(image) / white * 255).round().clip(0, 255).astype(np.uint8))


def _to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    try:
        source = ImageCms.getOpenProfile(io.BytesIO(profile))
        mode = {"GRAY": "L", "CMYK": "CMYK"}.get(source.profile.xcolor_space.strip(), "RGB")
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError as error:
        raise VovError(f"the image's colour profile cannot be used: {error}") from None
    return transform.apply(image.convert(mode))
