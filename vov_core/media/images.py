"""Still images, read as a viewer shows them."""

import io
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError
from torch import Tensor

from ..errors import VovError


def open_image(path: Path) -> Image.Image:
    try:
        return Image.open(path)
    except UnidentifiedImageError:
        raise VovError(f"{path} is not an image that Pillow can read") from None
    except Image.DecompressionBombError as error:
        raise VovError(f"{path} is too large: {error}") from None


def to_frame(image: Image.Image, *, drop_alpha: bool) -> Tensor:
    """The image upright, in 8-bit sRGB: (H, W, 3)."""
    image = ImageOps.exif_transpose(image)
    profile = image.info.get("icc_profile")
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        image = _to_8_bits(image)
    if image.has_transparency_data:
        image = _flatten(image, drop_alpha)
    if profile:
        image = _to_srgb(image, profile)
    return torch.from_numpy(np.array(image.convert("RGB")))


def image_format(path: Path) -> str | None:
    """The format that Pillow writes for this extension, if any."""
    name = Image.registered_extensions().get(path.suffix.lower())
    return name if name in Image.SAVE else None


def write_image(frame: Tensor, path: Path) -> None:
    """Lossless where the format can be, and nearly so where not."""
    Image.fromarray(frame.numpy()).save(path, lossless=True, quality=95, subsampling="4:4:4")


def _to_8_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep greys to white."""
    white = 1 if image.mode == "F" else 65535
    return Image.fromarray((np.asarray(image) / white * 255).round().clip(0, 255).astype(np.uint8))


def _flatten(image: Image.Image, drop_alpha: bool) -> Image.Image:
    mode = "L" if Image.getmodebase(image.mode) == "L" else "RGB"
    image = image.convert("RGBA")
    if not drop_alpha and np.asarray(image.getchannel("A")).min() < 255:
        raise VovError(
            "the image has transparent pixels, which a memory does not hold; "
            "pass --drop-alpha to lay it on white"
        )
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert(mode)


def _to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    try:
        source = ImageCms.getOpenProfile(io.BytesIO(profile))
        mode = {"GRAY": "L", "CMYK": "CMYK"}.get(source.profile.xcolor_space.strip(), "RGB")
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError as error:
        raise VovError(f"the image's colour profile cannot be used: {error}") from None
    return transform.apply(image.convert(mode))
