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
    return unpack(read_bytes(path))


def read_bytes(path: Path) -> bytes:
    limits.FILE_BYTES.check(path.stat().st_size)
    with path.open("rb") as file:  # a pipe or a device has no size
        return file.read(limits.FILE_BYTES.most + 1)


def save_memory(memory: Memory, path: Path, *, overwrite: bool = False) -> None:
    with writing(path, overwrite=overwrite) as draft:
        draft.write_bytes(pack(memory))


@contextmanager
def writing(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """A place to build a file or folder, which becomes `path` only if the block succeeds."""
    with _scratch(path, overwrite) as folder:
        draft = Path(folder, path.name)
        yield draft
        if draft.is_file():
            with draft.open("r+b") as file:  # or a power cut could leave the name and no bytes
                os.fsync(file.fileno())
        _require_free(path, overwrite)
        draft.replace(path)


def require_writable(path: Path, *, overwrite: bool) -> None:
    """Refuses at once what `writing` would refuse after long work."""
    _scratch(path, overwrite).cleanup()


def _scratch(path: Path, overwrite: bool) -> "tempfile.TemporaryDirectory[str]":
    _require_free(path, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(prefix=".vov-", dir=path.parent)


def _require_free(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise VovError(f"{path} is a folder that exists; choose another name")
    if os.path.lexists(path) and not overwrite:
        raise VovError(f"{path} exists; choose another name, or pass --force to overwrite it")
