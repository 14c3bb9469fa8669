"""The nodes that write and read `.vov` files, inside ComfyUI's own folders only."""

import hashlib
from pathlib import Path

import folder_paths
from comfy_api.latest import io, ui

from ..vov_core.bitstream.container import pack
from ..vov_core.media.files import load_memory, save_memory
from ..vov_core.memory import Memory
from ..vov_core.summary import summarise
from .sockets import CATEGORY, MemorySocket


class EntropyEncode(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="VOVEntropyEncode",
            display_name="Entropy Encode",
            category=CATEGORY,
            description="Writes a memory to a .vov file in the output folder.",
            inputs=[
                MemorySocket.Input("memory", tooltip="The memory to save."),
                prefix_input("vov/memory"),
            ],
            outputs=_outputs(),
            is_output_node=True,
        )

    @classmethod
    def execute(cls, memory: Memory, filename_prefix: str) -> io.NodeOutput:
        path, saved = next_output(filename_prefix, ".vov", memory)
        save_memory(memory, path)
        return _read(path, files=[saved])


class LoadMemory(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        saved = [f"{name} [output]" for name in _memories(folder_paths.get_output_directory())]
        return io.Schema(
            node_id="VOVLoadMemory",
            display_name="Load Memory",
            category=CATEGORY,
            description="Reads a .vov file.",
            inputs=[
                io.Combo.Input(
                    "file",
                    options=_memories(folder_paths.get_input_directory()) + saved,
                    tooltip="A .vov file in ComfyUI's input or output folder.",
                )
            ],
            outputs=_outputs(),
        )

    @classmethod
    def validate_inputs(cls, file: str) -> bool | str:
        found = folder_paths.exists_annotated_filepath(file)
        return found or f"{file!r} is not a file in ComfyUI's input or output folder"

    @classmethod
    def fingerprint_inputs(cls, file: str) -> str:
        return hashlib.sha256(pack(load_memory(_resolve(file)))).hexdigest()

    @classmethod
    def execute(cls, file: str) -> io.NodeOutput:
        return _read(_resolve(file))


def prefix_input(default: str) -> io.Input:
    tooltip = "Where in the output folder to write. A counter is added."
    return io.String.Input("filename_prefix", default=default, tooltip=tooltip)


def next_output(prefix: str, suffix: str, memory: Memory) -> tuple[Path, ui.SavedResult]:
    """A free path in the output folder, and how the frontend refers to it."""
    folder, stem, counter, subfolder, _ = folder_paths.get_save_image_path(
        prefix, folder_paths.get_output_directory(), memory.geometry.width, memory.geometry.height
    )
    name = f"{stem}_{counter:05}_{suffix}"
    return Path(folder, name), ui.SavedResult(name, subfolder, io.FolderType.output)


def _outputs() -> list[io.Output]:
    return [
        MemorySocket.Output(display_name="memory", tooltip="The memory as read from the file."),
        io.String.Output(display_name="report", tooltip="Its model, bytes by part and bpp."),
    ]


def _read(path: Path, **shown: object) -> io.NodeOutput:
    memory = load_memory(path)
    report = str(summarise(memory))
    return io.NodeOutput(memory, report, ui={"text": [report], **shown})


def _resolve(file: str) -> Path:
    return Path(folder_paths.get_annotated_filepath(file))


def _memories(folder: str) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*.vov"))
