"""Decoded frames, with their transparency and sound, as an image, a video or a folder."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from torch import Tensor

from ..errors import VovError
from ..memory import Extras, Geometry
from . import images, video
from .alpha import on_white, with_alpha
from .sound import channels_of

Writer = Callable[[Iterable[Tensor]], None]
_HOLD_ALPHA = ("", ".png", ".webp", ".tif", ".tiff", ".avif", ".webm")
_NO_EXTRAS = Extras()


def clip_writer(
    path: Path,
    geometry: Geometry,
    extras: Extras = _NO_EXTRAS,
    *,
    drop_alpha: bool = False,
    drop_sound: bool = False,
) -> Writer:
    """The extension picks the format; with none, `path` becomes a folder of PNG frames.

    A format that would lose something is refused here, before any frame is asked for.
    """
    suffix, sound = path.suffix.lower(), b"" if drop_sound else extras.sound
    transparent = bool(extras.alpha) and not drop_alpha
    write = _writer(path, geometry, sound, transparent)
    if transparent and suffix not in _HOLD_ALPHA:
        raise VovError(
            f"a {suffix} file would lose the transparency; write a .png, .webp, .webm or folder, "
            "or pass --drop-alpha to lay it on white"
        )
    if sound and suffix not in ("", *video.CODECS):
        raise VovError(
            f"a {suffix} file would lose the sound; write a .mp4 or folder, or pass --drop-sound"
        )
    if sound:
        channels_of(sound)

    def with_extras(frames: Iterable[Tensor]) -> None:
        frames = with_alpha(frames, extras.alpha, geometry)
        write(frames if transparent else map(on_white, frames))

    return with_extras


def _writer(path: Path, geometry: Geometry, sound: bytes, transparent: bool) -> Writer:
    suffix = path.suffix.lower()
    if not suffix:
        return partial(_write_folder, path=path, sound=sound)
    if suffix in video.CODECS:
        return partial(
            video.write_video, geometry=geometry, path=path, sound=sound, transparent=transparent
        )
    if not images.can_write(path):
        raise VovError(f"cannot write {path.suffix} files; use an extension such as .png or .mp4")
    if geometry.frames == 1:
        return lambda frames: images.write_image(next(iter(frames)), path)
    if suffix in images.ANIMATED:
        return partial(images.write_animation, fps=geometry.fps, path=path)
    raise VovError(
        f"the memory has {geometry.frames} frames; write a .mp4, .webm, .webp, .gif or folder"
    )


def _write_folder(frames: Iterable[Tensor], path: Path, sound: bytes) -> None:
    path.mkdir()
    for number, frame in enumerate(frames, start=1):
        images.write_image(frame, path / f"{number:06}.png")
    if sound:
        (path / "sound.opus").write_bytes(sound)
