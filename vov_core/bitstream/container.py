"""A memory as the bytes of a `.vov`, and back."""

import zlib
from dataclasses import replace
from enum import IntFlag
from fractions import Fraction

from .. import limits
from ..errors import VovError
from ..memory import STARTER, Cut, Geometry, Layers, Memory, ModelId, Segment
from . import layers
from .fields import Reader, damaged, text, varint

MAGIC = b"VOV"
VERSION = 1
_PREAMBLE = MAGIC + bytes([VERSION])
_CHECKSUM_BYTES = 4


class _Has(IntFlag):
    VECTOR = 1
    PATH = 2
    CLIP = 4
    MODEL = 8
    CAPTION = 16


def pack(memory: Memory) -> bytes:
    body = _pack_header(memory) + b"".join(map(_pack_segment, memory.segments))
    data = _PREAMBLE + varint(len(body)) + body
    return data + _checksum(data)


def unpack(data: bytes) -> Memory:
    reader = Reader(_verified_body(data))
    flags = reader.byte()
    if flags > sum(_Has) or not flags & (_Has.VECTOR | _Has.PATH):
        raise damaged("its flags are impossible")
    memory = _read_header(reader, _Has(flags))
    segments = tuple(_read_segment(reader, _Has(flags)) for _ in memory.spans)
    if reader.remaining:
        raise damaged("bytes are left after its last segment")
    return replace(memory, segments=segments)


def overhead(memory: Memory, size: int) -> int:
    """The bytes that are neither vector nor path, at most, in a file of up to `size` bytes."""
    fixed = len(_PREAMBLE) + len(_pack_header(memory)) + _CHECKSUM_BYTES
    return fixed + len(varint(size)) + len(memory.spans) * layers.DIGEST_BYTES


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES, "little")


def _verified_body(data: bytes) -> bytes:
    if not MAGIC.startswith(data[: len(MAGIC)]):
        raise VovError("this is not a .vov file: it does not start with 'VOV'")
    if len(data) < len(_PREAMBLE) + 1 + _CHECKSUM_BYTES:
        raise VovError(f"the file is truncated: it has only {len(data)} bytes")
    reader = Reader(data, len(MAGIC))
    if (version := reader.byte()) != VERSION:
        raise VovError(f"the file has format version {version}, not {VERSION}; update VOV")
    length = reader.varint()
    expected = reader.position + length + _CHECKSUM_BYTES
    if len(data) < expected:
        raise VovError(f"the file is truncated: it has {len(data):,} of {expected:,} bytes")
    if len(data) > expected:
        raise damaged(f"it has {len(data):,} bytes where {expected:,} were written")
    if _checksum(data[:-_CHECKSUM_BYTES]) != data[-_CHECKSUM_BYTES:]:
        raise damaged("its checksum does not match")
    return reader.take(length)


def _pack_header(memory: Memory) -> bytes:
    geometry, cut, model = memory.geometry, memory.cut, memory.model
    flags = _Has.VECTOR * memory.has_vector | _Has.PATH * memory.has_path
    fields = [varint(geometry.width), varint(geometry.height)]
    fields.append(varint(limits.SEED.check(memory.seed)))
    if geometry != Geometry(geometry.width, geometry.height):
        flags |= _Has.CLIP
        fps = geometry.fps.as_integer_ratio()
        fields += map(varint, (geometry.frames, *fps, cut.length, cut.overlap))
    if model != STARTER:
        flags |= _Has.MODEL
        fields += text(model.family), text(model.name)
    if memory.caption:
        flags |= _Has.CAPTION
        fields.append(text(memory.caption))
    return bytes([flags]) + b"".join(fields)


def _read_header(reader: Reader, flags: _Has) -> Memory:
    geometry, cut = Geometry(reader.varint(), reader.varint()), Cut()
    seed = limits.SEED.check(reader.varint())
    if _Has.CLIP in flags:
        frames, fps = reader.varint(), Fraction(reader.varint(), _denominator(reader))
        geometry = replace(geometry, frames=frames, fps=fps)
        cut = Cut(limits.SEGMENT_FRAMES.check(reader.varint()), reader.varint())
        if 2 * cut.overlap > cut.length:
            raise damaged("its segments overlap by more than half")
    model = ModelId(reader.text(), reader.text()) if _Has.MODEL in flags else STARTER
    caption = reader.text() if _Has.CAPTION in flags else ""
    return Memory(model, geometry, cut, caption, seed)


def _denominator(reader: Reader) -> int:
    return limits.RATE_TERM.check(reader.varint())


def _pack_segment(segment: Segment) -> bytes:
    vector, path = segment.layers.vector, segment.layers.path
    return (
        (layers.pack_vector(vector) if vector else b"")
        + (layers.pack_path(path) if path else b"")
        + layers.pack_digest(segment.digest)
    )


def _read_segment(reader: Reader, flags: _Has) -> Segment:
    vector = layers.read_vector(reader) if _Has.VECTOR in flags else None
    path = layers.read_path(reader, vector is not None) if _Has.PATH in flags else None
    return Segment(Layers(vector, path), layers.read_digest(reader))
