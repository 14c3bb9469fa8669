"""All that knows ComfyUI: thin nodes over `vov_core`, and MODEL, VAE and CLIP as a prior."""

from comfy_api.latest import ComfyExtension, io
from server import PromptServer

from .compare import Compare
from .decode import Decode
from .edit import PromptEdit
from .encode import Fit, Select
from .load import LoadMemory, describe
from .lora import ApplyMemory, ExportLora
from .save import EntropyEncode
from .starter import LoadStarter


class VovExtension(ComfyExtension):
    async def on_load(self) -> None:
        PromptServer.instance.routes.post("/vov/describe")(describe)

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        return [
            LoadStarter,
            Fit,
            Select,
            EntropyEncode,
            LoadMemory,
            Decode,
            Compare,
            PromptEdit,
            ApplyMemory,
            ExportLora,
        ]
