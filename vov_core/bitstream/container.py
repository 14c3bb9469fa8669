"""A memory as the bytes of a `.vov`, and back."""

import zlib
from dataclasses import replace
from enum import IntFlag
from fractions import Fraction

from .. import limits
from ..errors import VovError
from ..memory import STARTER, Cut, Extras, Geometry, Layers, Memory, ModelId, Segment
from . import layers
from .extras import read_alpha
from .fields import Reader, block, damaged, nibbles, text, varint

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
    TRIM = 32
    ALPHA = 64
    SOUND = 128


def pack(memory: Memory) -> bytes:
    body = _pack_header(memory) + b"".join(map(_pack_segment, memory.segments))
    data = _PREAMBLE + block(body)
    limits.FILE_BYTES.check(len(data) + _CHECKSUM_BYTES)
    return data + _checksum(data)


def unpack(data: bytes) -> Memory:
    limits.FILE_BYTES.check(len(data))
    reader = Reader(_verified_body(data))
    flags = _Has(reader.byte())
    if _Has.PATH not in flags and (_Has.TRIM in flags or _Has.VECTOR not in flags):
        raise damaged("its flags are impossible")
    memory = _read_header(reader, flags)
    longest = _longest_path(memory)
    segments = tuple(_read_segment(reader, flags, longest) for _ in memory.spans)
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
    flags |= _Has.TRIM * memory.is_trimmed
    fields = [*map(varint, (geometry.width, geometry.height, memory.seed)), nibbles(memory.probe)]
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
    if memory.extras.alpha:
        flags |= _Has.ALPHA
        fields += map(block, memory.extras.alpha)
    if memory.extras.sound:
        flags |= _Has.SOUND
        fields.append(block(memory.extras.sound))
    return bytes([flags]) + b"".join(fields)


def _read_header(reader: Reader, flags: _Has) -> Memory:
    geometry, cut = Geometry(reader.varint(), reader.varint()), Cut()
    seed, probe = reader.varint(), reader.nibbles(layers.PROBE_PROJECTIONS * (_Has.PATH in flags))
    if _Has.CLIP in flags:
        frames, fps = reader.varint(), Fraction(reader.varint(), _denominator(reader))
        geometry = replace(geometry, frames=frames, fps=fps)
        cut = Cut(limits.SEGMENT_FRAMES.check(reader.varint()), reader.varint())
        if 2 * cut.overlap > cut.length:
            raise damaged("its segments overlap by more than half")
    model = ModelId(reader.text(), reader.text()) if _Has.MODEL in flags else STARTER
    caption = reader.text() if _Has.CAPTION in flags else ""
    memory = Memory(model, geometry, cut, caption, seed, probe=probe)
    alpha = read_alpha(reader, geometry) if _Has.ALPHA in flags else ()
    return replace(memory, extras=Extras(alpha, reader.block() if _Has.SOUND in flags else b""))


def _longest_path(memory: Memory) -> limits.Limit:
    """More than any model's latent has values. A decoder's memory grows with a path's length."""
    width, height = memory.geometry.width, memory.geometry.height
    most = 3 * (width + 64) * (height + 64) * len(memory.spans[0])
    return limits.Limit("the length in bytes of a path", 1, most)


def _denominator(reader: Reader) -> int:
    return limits.RATE_TERM.check(reader.varint())


def _pack_segment(segment: Segment) -> bytes:
    vector, path = segment.layers.vector, segment.layers.path
    return (
        (layers.pack_vector(vector) if vector else b"")
        + (layers.pack_path(path) if path else b"")
        + layers.pack_digest(segment.digest)
    )


def _read_segment(reader: Reader, flags: _Has, longest: limits.Limit) -> Segment:
    trimmed = _Has.TRIM in flags
    vector = layers.read_vector(reader) if _Has.VECTOR in flags else None
    path = layers.read_path(reader, bool(vector), trimmed, longest) if _Has.PATH in flags else None
    return Segment(Layers(vector, path), layers.read_digest(reader, trimmed))
