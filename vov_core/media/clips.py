"""A clip from a user's file, and back to one."""

from collections.abc import Iterable
from pathlib import Path

from torch import Tensor

from ..clip import Clip
from ..errors import VovError
from ..memory import Geometry
from . import images


def read_clip(path: Path, *, drop_alpha: bool = False) -> Clip:
    with images.open_image(path) as image:
        Geometry(*image.size)  # refuses a huge picture before decoding it
        if getattr(image, "is_animated", False) and image.format != "MPO":
            raise VovError(f"{path} has several frames; only still images can be read")
        frame = images.to_frame(image, drop_alpha=drop_alpha)
    return Clip(Geometry(frame.shape[1], frame.shape[0]), lambda: iter([frame]))


def write_clip(frames: Iterable[Tensor], geometry: Geometry, path: Path) -> None:
    """The extension picks the format; with none, `path` becomes a folder of PNG frames."""
    if not path.suffix:
        path.mkdir()
        for number, frame in enumerate(frames, start=1):
            images.write_image(frame, path / f"{number:06}.png")
    elif not images.image_format(path):
        raise VovError(f"cannot write {path.suffix} files; use an extension such as .png")
    elif geometry.frames > 1:
        raise VovError(f"the memory has {geometry.frames} frames; name a folder, with no extension")
    else:
        (frame,) = frames
        images.write_image(frame, path)
