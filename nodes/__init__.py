"""All that knows ComfyUI: thin nodes over `vov_core`, and MODEL, VAE and CLIP as a prior."""

from comfy_api.latest import ComfyExtension, io

from .decode import Decode
from .edit import PromptEdit
from .encode import Fit, Select
from .files import EntropyEncode, LoadMemory
from .lora import ApplyMemory, ExportLora
from .starter import LoadStarter


class VovExtension(ComfyExtension):
    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        return [
            LoadStarter,
            Fit,
            Select,
            EntropyEncode,
            LoadMemory,
            Decode,
            PromptEdit,
            ApplyMemory,
            ExportLora,
        ]
