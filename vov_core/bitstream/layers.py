"""The bytes of one segment: its vector, its path and its digest."""

import math
import struct
from itertools import accumulate, pairwise

from .. import limits
from ..memory import Digest, Path, Vector
from . import entropy
from .fields import Reader, block, damaged, nibbles, varint

REACH = 7
"""The largest magnitude of a vector's symbol."""
ERRORS = range(-30, 81)
ERROR_CHANGES = range(-4, 12)
TRUSTS = range(-24, 40)
PROJECTIONS = 12
DIGEST_BYTES = 1 + PROJECTIONS // 2
_VECTOR_HEAD = struct.Struct("<HBBeB")


def pack_vector(vector: Vector) -> bytes:
    counts = entropy.histogram(vector.symbols)
    head = _VECTOR_HEAD.pack(
        vector.layout, vector.rank, vector.recall_steps, vector.step, len(counts) // 2
    )
    return head + b"".join(map(varint, counts)) + block(entropy.encode(vector.symbols, counts))


def read_vector(reader: Reader) -> Vector:
    layout, rank, recall_steps, step, reach = _VECTOR_HEAD.unpack(reader.take(_VECTOR_HEAD.size))
    if reach > REACH or not math.isfinite(step):
        raise damaged("the vector's quantiser is impossible")
    counts = [reader.varint() for _ in range(2 * reach + 1)]
    limits.VECTOR_LENGTH.check(sum(counts))
    limits.RANK.check(rank)
    limits.RECALL_STEPS.check(recall_steps)
    return Vector(layout, rank, recall_steps, step, entropy.decode(reader.block(), counts))


def vector_capacity(room: int, reach: int) -> float:
    """The entropy, in bits, of symbols up to `reach` that are sure to pack into `room` bytes."""
    counts_and_length = (2 * reach + 2) * len(varint(8 * room))
    return 8 * (room - _VECTOR_HEAD.size - counts_and_length - entropy.TAIL) / entropy.EXCESS


def pack_path(path: Path) -> bytes:
    changes = [ERROR_CHANGES.index(b - a) for a, b in pairwise((0, *path.errors))]
    trust = b"" if path.trust is None else bytes([TRUSTS.index(path.trust)])
    return trust + varint(len(changes)) + nibbles(changes) + block(path.choices)


def read_path(reader: Reader, on_vector: bool) -> Path:
    trust = TRUSTS.start + reader.byte() if on_vector else None
    steps = limits.STEPS.check(reader.varint())
    errors = tuple(accumulate(ERROR_CHANGES[code] for code in reader.nibbles(steps)))
    choices = reader.block()
    if 4 * len(choices) < steps or not all(error in ERRORS for error in errors):
        raise damaged("the path's steps are impossible")
    if on_vector and trust not in TRUSTS:
        raise damaged("the path's trust in the vector is impossible")
    return Path(errors, choices, trust)


def path_capacity(room: int, steps: int, on_vector: bool) -> int:
    """The bytes of choices that a path of `steps` can hold within `room` bytes."""
    left = room - on_vector - len(varint(steps)) - (steps + 1) // 2
    return left - len(varint(left - 1))


def pack_digest(digest: Digest) -> bytes:
    return bytes([digest.quarter_db]) + nibbles(digest.projections)


def read_digest(reader: Reader) -> Digest:
    return Digest(reader.byte(), reader.nibbles(PROJECTIONS))
