"""Video files, streamed a frame at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import torch
from av.container import InputContainer
from torch import Tensor

from .. import limits
from ..clip import Clip
from ..errors import VovError
from ..memory import Geometry

CODECS = {".mp4": "libx264", ".mov": "libx264", ".mkv": "libx264", ".webm": "libvpx-vp9"}
_NEARLY_LOSSLESS = {"crf": "10", "b": "0"}
_BT709, _LIMITED_RANGE = 1, 1
# FFmpeg's fast default darkens by a level or two and repeats chroma samples.
_ACCURATE = "flags=bicubic+accurate_rnd+full_chroma_int"


def read_video(path: Path, *, drop_sound: bool) -> Clip:
    with _opened(path) as container:
        if container.streams.audio and not drop_sound:
            raise VovError(
                "the video has sound, which a memory does not hold; pass --drop-sound to leave it"
            )
        geometry = _measure(container)

    def frames() -> Iterator[Tensor]:
        with _opened(path) as container:
            for frame in container.decode(video=0):
                if (pixels := _upright(frame)).shape[:2] != (geometry.height, geometry.width):
                    raise VovError(f"{path} changes its frame size part of the way through")
                yield pixels

    return Clip(geometry, frames)


def write_video(frames: Iterable[Tensor], geometry: Geometry, path: Path) -> None:
    with av.open(path, "w") as container:
        codec = CODECS[path.suffix.lower()]
        stream = container.add_stream(codec, geometry.fps, _NEARLY_LOSSLESS)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = geometry.width, geometry.height
        # Every player takes 4:2:0, but H.264 has it for even sizes only.
        odd = geometry.width % 2 or geometry.height % 2
        stream.pix_fmt = "yuv444p" if odd and codec == "libx264" else "yuv420p"
        stream.colorspace = stream.color_primaries = stream.color_trc = _BT709
        stream.color_range = _LIMITED_RANGE
        for index, pixels in enumerate(frames):
            rgb = av.VideoFrame.from_ndarray(pixels.contiguous().numpy())
            frame = _convert(rgb, stream.pix_fmt, ":out_color_matrix=bt709:out_range=limited")
            frame.time_base = 1 / geometry.fps
            frame.pts = index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    try:
        # A playlist dressed as a video must not make FFmpeg open other files or addresses.
        with path.open("rb") as file, av.open(file, "r", options={"protocol_whitelist": ""}) as box:
            if not box.streams.video:
                raise VovError(f"{path} has no pictures in it")
            yield box
    except av.FFmpegError as error:
        raise VovError(
            f"{path} is not an image or video that can be read: {error.strerror}"
        ) from None


def _measure(container: InputContainer) -> Geometry:
    """Decodes the whole stream, since the counts and rates in headers are often wrong."""
    stream = container.streams.video[0]
    frames = container.decode(stream)
    if (first := next(frames, None)) is None:
        raise VovError("the video has no frames")
    height, width, _ = _upright(first).shape
    count, last = 1, first
    for frame in frames:
        count, last = limits.FRAMES.check(count + 1), frame
    fps = Fraction(stream.guessed_rate or stream.average_rate or 25)
    if first.pts is not None and last.pts is not None and stream.time_base:
        last_lasts = last.duration * stream.time_base or 1 / fps
        seconds = (last.pts - first.pts) * stream.time_base + last_lasts
        if seconds > 0 and abs(seconds * fps - count) > 0.5:  # a variable rate: keep the duration
            fps = (count / seconds).limit_denominator(10000)
    return Geometry(width, height, count, fps)


def _upright(frame: av.VideoFrame) -> Tensor:
    pixels = torch.from_numpy(_convert(frame, "rgb24").to_ndarray())
    return pixels.rot90(round(frame.rotation / 90))


def _convert(frame: av.VideoFrame, layout: str, options: str = "") -> av.VideoFrame:
    """Through a filter, since `reformat` takes FFmpeg's accuracy flags only from PyAV 18 on."""
    graph = av.filter.Graph()
    size = f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1"
    source = graph.add("buffer", f"{size}:colorspace={frame.colorspace}:range={frame.color_range}")
    scale, target = graph.add("scale", _ACCURATE + options), graph.add("format", layout)
    graph.link_nodes(source, scale, target, graph.add("buffersink")).vpush(frame)
    return graph.vpull()
