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
                io.String.Input(
                    "filename_prefix",
                    default="vov/memory",
                    tooltip="Where in the output folder to write. A counter is added.",
                ),
            ],
            outputs=_outputs(),
            is_output_node=True,
        )

    @classmethod
    def execute(cls, memory: Memory, filename_prefix: str) -> io.NodeOutput:
        output, geometry = folder_paths.get_output_directory(), memory.geometry
        folder, stem, counter, subfolder, _ = folder_paths.get_save_image_path(
            filename_prefix, output, geometry.width, geometry.height
        )
        path = Path(folder, f"{stem}_{counter:05}_.vov")
        save_memory(memory, path)
        return _read(path, files=[ui.SavedResult(path.name, subfolder, io.FolderType.output)])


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
