"""The bytes of one segment: its vector, its path and its digest."""

import math
import struct
from itertools import accumulate, pairwise

from .. import limits
from ..memory import Digest, Path, Plan, Vector
from . import entropy
from .fields import Reader, block, damaged, nibbles, varint

REACH = 7
"""The largest magnitude of a vector's symbol."""
ERRORS = range(-30, 81)
ERROR_CHANGES = range(-4, 12)
TRUSTS = range(-24, 40)
PROJECTIONS = 12
DIGEST_BYTES = 1 + PROJECTIONS // 2
PROBE_PROJECTIONS = 8
_KEYED = 128
_VECTOR_HEAD = struct.Struct("<HBBeB")


def pack_vector(vector: Vector) -> bytes:
    counts = entropy.histogram(vector.symbols)
    kind = vector.rank + _KEYED * vector.keyed
    head = _VECTOR_HEAD.pack(
        vector.layout, kind, vector.recall_steps, vector.step, len(counts) // 2
    )
    return head + b"".join(map(varint, counts)) + block(entropy.encode(vector.symbols, counts))


def read_vector(reader: Reader) -> Vector:
    layout, kind, recall_steps, step, reach = _VECTOR_HEAD.unpack(reader.take(_VECTOR_HEAD.size))
    keyed, rank = divmod(kind, _KEYED)
    if reach > REACH or not math.isfinite(step):
        raise damaged("the vector's quantiser is impossible")
    counts = [reader.varint() for _ in range(2 * reach + 1)]
    reader.tally(limits.ALL_ENTRIES, limits.VECTOR_LENGTH.check(sum(counts)))
    limits.RANK.check(rank)
    limits.RECALL_STEPS.check(recall_steps)
    symbols = entropy.decode(reader.block(), counts)
    return Vector(layout, rank, recall_steps, step, symbols, bool(keyed))


def vector_capacity(room: int, reach: int) -> float:
    """The entropy, in bits, of symbols up to `reach` that are sure to pack into `room` bytes."""
    counts_and_length = (2 * reach + 2) * len(varint(8 * room))
    return 8 * (room - _VECTOR_HEAD.size - counts_and_length - entropy.TAIL) / entropy.EXCESS


def pack_path(path: Path) -> bytes:
    changes = [ERROR_CHANGES.index(b - a) for a, b in pairwise((0, *path.errors))]
    trust = b"" if path.trust is None else bytes([TRUSTS.index(path.trust)])
    planned_size = varint(path.plan.size) if path.trimmed_from else b""
    return trust + varint(path.plan.steps) + planned_size + block(path.choices) + nibbles(changes)


def read_path(reader: Reader, on_vector: bool, trimmed: bool, longest: limits.Limit) -> Path:
    trust = TRUSTS.start + reader.byte() if on_vector else None
    steps = reader.tally(limits.ALL_STEPS, limits.STEPS.check(reader.varint()))
    size = longest.check(reader.varint())
    plan, choices = Plan(steps, size), reader.block() if trimmed else reader.take(size)
    codes = reader.nibbles(plan.steps_in(len(choices)) if trimmed else steps)
    errors = tuple(accumulate(ERROR_CHANGES[code] for code in codes))
    if 4 * size < steps or not 0 < len(choices) <= size or not all(e in ERRORS for e in errors):
        raise damaged("the path's steps are impossible")
    if on_vector and trust not in TRUSTS:
        raise damaged("the path's trust in the vector is impossible")
    return Path(errors, choices, trust, plan if trimmed else None)


def path_capacity(room: int, steps: int, on_vector: bool) -> int:
    """The bytes of choices that a path of `steps` can hold within `room` bytes."""
    left = room - on_vector - len(varint(steps)) - (steps + 1) // 2
    return left - len(varint(left - 1))


def pack_digest(digest: Digest) -> bytes:
    return bytes([digest.quarter_db]) + nibbles(digest.projections)


def read_digest(reader: Reader, trimmed: bool) -> Digest:
    return Digest(reader.byte(), reader.nibbles(0 if trimmed else PROJECTIONS))
