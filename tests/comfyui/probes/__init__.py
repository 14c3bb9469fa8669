"""Nodes that only the tests install, to look inside the server."""

from comfy_api.latest import ComfyExtension

from .state import ModelState, NoConditioning


class Probes(ComfyExtension):
    async def get_node_list(self):
        return [ModelState, NoConditioning]


async def comfy_entrypoint():
    return Probes()
