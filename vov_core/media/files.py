"""Reading memories, and writing files whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import limits
from ..bitstream.container import pack, unpack
from ..errors import VovError
from ..memory import Memory


def load_memory(path: Path) -> Memory:
    limits.FILE_BYTES.check(path.stat().st_size)
    return unpack(path.read_bytes())


def save_memory(memory: Memory, path: Path) -> None:
    with writing(path) as draft:
        draft.write_bytes(pack(memory))


@contextmanager
def writing(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """A place to build a file or folder, which becomes `path` only if the block succeeds.

    Enter it before long work: a destination that cannot be written is refused at once.
    """
    _require_free(path, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".vov-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        _require_free(path, overwrite)
        draft.replace(path)


def _require_free(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise VovError(f"{path} is a folder that exists; choose another name")
    if os.path.lexists(path) and not overwrite:
        raise VovError(f"{path} exists; choose another name, or pass --force to overwrite it")
